import { ImageOff } from "lucide-preact";
import type { Ref } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";

/** `blob` is undefined while it loads, and null if there is none. */
export function Picture({
  blob,
  alt,
  ref,
}: {
  blob: Blob | null | undefined;
  alt: string;
  ref?: Ref<HTMLSpanElement>;
}) {
  const url = useMemo(() => blob && URL.createObjectURL(blob), [blob]);
  useEffect(() => () => void (url && URL.revokeObjectURL(url)), [url]);
  // A photo that the user chose may be in a format, such as HEIC, that only the server reads.
  const [unreadable, setUnreadable] = useState<string>();
  const missing = url === null || (url && url === unreadable);
  return (
    <span class="photo" ref={ref}>
      {url && !missing ? (
        <img src={url} alt={alt} draggable={false} onError={() => setUnreadable(url)} />
      ) : (
        <span class="unseen">{alt}</span>
      )}
      {missing && <ImageOff />}
    </span>
  );
}
