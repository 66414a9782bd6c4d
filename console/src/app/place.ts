// Keeping the user's place, as loading a page would: the scroll position on going back, and the keyboard's focus.
import { route } from "./route";

const positions = new Map<string, number>();
const entry = () => `${route.value.screen}?${route.value.parameters}`;

history.scrollRestoration = "manual";
addEventListener("scroll", () => positions.set(entry(), scrollY), { passive: true });

/** To be called when a screen has been drawn anew. Only an entry of the history that was shown before has a state. */
export function arrive(main: HTMLElement): void {
  scrollTo(0, history.state ? (positions.get(entry()) ?? 0) : 0);
  main.focus({ preventScroll: true });
}

export const markVisited = () => history.state ?? history.replaceState("visited", "");

/** When the control that has the focus is removed, the nearest thing around it that is left takes over. */
export function holdFocus(main: HTMLElement): () => void {
  let around: EventTarget[] = [];
  const remember = (event: Event) => {
    around = event.composedPath();
  };
  const watcher = new MutationObserver(() => {
    if (document.activeElement !== document.body || (around[0] as Node | undefined)?.isConnected) return;
    const heir = around.find((target): target is HTMLElement => target instanceof HTMLElement && target.isConnected);
    if (heir && !heir.hasAttribute("tabindex")) heir.tabIndex = -1;
    heir?.focus({ preventScroll: true });
  });
  main.addEventListener("focusin", remember);
  watcher.observe(main, { childList: true, subtree: true });
  return () => {
    main.removeEventListener("focusin", remember);
    watcher.disconnect();
  };
}
