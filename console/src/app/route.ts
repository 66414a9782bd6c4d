// Where the user is: `#/screen?parameters`. A screen keeps its state there, so that links and Back work.
import { computed, signal } from "@preact/signals";

export type Parameters = Record<string, string | number | string[] | null | undefined>;

const hash = signal(location.hash);
addEventListener("hashchange", () => {
  hash.value = location.hash;
});

export const route = computed(() => {
  const [, screen = "", query] = hash.value.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return { screen, parameters: new URLSearchParams(query) };
});

export const parameter = (name: string) => route.value.parameters.get(name) ?? undefined;

function address(screen: string, base: URLSearchParams, changes: Parameters): string {
  const query = new URLSearchParams(base);
  for (const [name, values] of Object.entries(changes)) {
    query.delete(name);
    for (const value of [values ?? []].flat()) if (value !== "") query.append(name, String(value));
  }
  return `#/${screen}?${query}`;
}

/** The address of another screen, in the same market. */
export const link = (screen: string, parameters: Parameters = {}) =>
  address(screen, new URLSearchParams(), { market: parameter("market"), ...parameters });

/** The address of this screen, with some parameters changed. */
export const here = (changes: Parameters) => address(route.value.screen, route.value.parameters, changes);

export function go(to: string, how: "pushState" | "replaceState" = "pushState"): void {
  if (to !== location.hash) history[how](null, "", to);
  hash.value = location.hash;
}

/** The same for as long as the user stays on one screen, about one thing. */
export const currentPlace = () => JSON.stringify([route.value.screen, parameter("market"), parameter("id")]);
