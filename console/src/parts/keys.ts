import { useLayoutEffect } from "preact/hooks";

/**
 * Shortcuts for the whole screen, by the key's name in lower case.
 * They keep out of fields and dialogs, and a key that is held down acts once.
 */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => void>): void {
  useLayoutEffect(() => {
    function press(event: KeyboardEvent): void {
      const key = event.key.toLowerCase();
      const taken = `input:not([type=checkbox]), select, textarea, dialog${key === "enter" ? ", a, button" : ""}`;
      if (event.repeat && key === "enter") event.preventDefault();
      if (event.altKey || event.ctrlKey || event.metaKey || (event.target as Element).closest(taken)) return;
      if (!Object.hasOwn(actions, key)) return;
      event.preventDefault();
      if (!event.repeat) actions[key]?.(event);
    }
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  });
}
