// What is on the drawing board. It stays for as long as the tab does, or until the user signs out.
import { computed, effect, signal } from "@preact/signals";
import type { Outline } from "./outline";

interface Sketch {
  outline: Outline;
  /** The one ring is still open. */
  drawing: boolean;
  north?: number;
  floor?: number;
}

const KEPT = "fanlight sketch";
const BLANK: Sketch = { outline: [[]], drawing: true };

const kept = sessionStorage.getItem(KEPT);
const steps = signal<Sketch[]>([kept ? JSON.parse(kept) : BLANK]);

export const sketch = computed(() => steps.value.at(-1) ?? BLANK);
export const mayUndo = computed(() => steps.value.length > 1);

effect(() =>
  sketch.value === BLANK ? sessionStorage.removeItem(KEPT) : sessionStorage.setItem(KEPT, JSON.stringify(sketch.value)),
);

/** A change that is `continued`, as in a drag, is undone with the one before it. */
export function revise(change: Partial<Sketch>, continued = false): void {
  steps.value = [...steps.value.slice(0, continued ? -1 : undefined), { ...sketch.value, ...change }];
}

export function undo(): void {
  steps.value = steps.value.slice(0, -1);
}
