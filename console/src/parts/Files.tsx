// Files in and out of the browser.
import { type FileWithPath, fromEvent } from "file-selector";
import type { ComponentChildren, ComponentProps } from "preact";
import { useRef, useState } from "preact/hooks";

export const PHOTO_TYPES = "image/*,.heic,.heif";

type Take = (files: FileWithPath[]) => void;

/** The files of a drop, a paste or a file input, with those in its folders. */
export async function takeFiles(event: Event, take: Take): Promise<void> {
  const files = (await fromEvent(event)).filter((file) => file instanceof File);
  if (files.length) take(files);
}

interface ButtonProps extends Pick<ComponentProps<"input">, "accept" | "multiple" | "capture" | "disabled"> {
  folder?: boolean;
  class?: string;
  onFiles: Take;
  children: ComponentChildren;
}

export function FileButton({ folder, class: look = "", onFiles, children, ...props }: ButtonProps) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" class={`button ${look}`} disabled={props.disabled} onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        {...props}
        {...{ webkitdirectory: folder }}
        ref={input}
        type="file"
        hidden
        onChange={async (event) => {
          const field = event.currentTarget;
          await takeFiles(event, onFiles);
          // So that the same file can be chosen again.
          field.value = "";
        }}
      />
    </>
  );
}

/** Always holds a `FileButton` too, for those who cannot drag. */
export function DropZone({ class: look, onFiles, children }: Pick<ButtonProps, "class" | "onFiles" | "children">) {
  const [over, setOver] = useState(false);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the button inside is the accessible way
    <div
      class={`${look} drop`}
      data-over={over}
      onDragOver={(event) => setOver(Boolean(event.dataTransfer?.types.includes("Files")))}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        setOver(false);
        takeFiles(event, onFiles);
      }}
    >
      {children}
    </div>
  );
}

export function download(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
