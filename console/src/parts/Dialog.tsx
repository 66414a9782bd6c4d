import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The browser keeps the focus inside, and gives it back. */
export function Dialog({ title, wide, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const closed = useRef(false);
  // The page behind works again at once. The browser's own `close` event comes later, and must not act twice.
  function close(): void {
    if (closed.current) return;
    closed.current = true;
    dialog.current?.close();
    onClose();
  }
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => {
      closed.current = true;
      element?.close();
    };
  }, []);
  return (
    <dialog ref={dialog} class={wide ? "wide" : undefined} aria-labelledby={heading} onClose={close}>
      <div class="spread">
        <h2 id={heading}>{title}</h2>
        <button type="button" class="button quiet icon" aria-label="Close" onClick={close}>
          <X />
        </button>
      </div>
      {children}
    </dialog>
  );
}
