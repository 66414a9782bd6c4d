import { useEffect, useState } from "preact/hooks";

/** A large library is fetched when a screen first needs it. `load` must stay the same function. */
export function useLibrary<Library>(load: () => Promise<Library>): Library | undefined {
  const [state, setState] = useState<{ library?: Library; failed?: true }>({});
  useEffect(() => {
    load().then(
      (library) => setState({ library }),
      () => setState({ failed: true }),
    );
  }, [load]);
  if (state.failed) throw new Error("A part of the console could not be loaded. Reload the page.");
  return state.library;
}
