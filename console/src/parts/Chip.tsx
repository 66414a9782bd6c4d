import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";

/** Something that the user has chosen and can take out again, as an item of a list. */
export function Chip({ text, picture, onRemove }: { text: string; picture?: ComponentChildren; onRemove: () => void }) {
  return (
    <li class="chip">
      {picture} {text}
      <button type="button" class="button quiet icon" aria-label={`Remove: ${text}`} onClick={onRemove}>
        <X />
      </button>
    </li>
  );
}
