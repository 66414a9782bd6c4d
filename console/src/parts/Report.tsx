import { useQuery } from "@tanstack/preact-query";
import { Download, FileText, Printer } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { type Answer, data } from "../api/client";
import { Dialog } from "./Dialog";
import { download } from "./Files";
import { Loaded } from "./States";

interface Props {
  title: string;
  get: () => Answer<string>;
  /** The page is fetched again when this changes. */
  version?: string;
  /** Stands above the page. */
  children?: ComponentChildren;
}

/** A button that opens one of the API's printable pages. */
export function Report({ primary, ...props }: Props & { primary?: boolean }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={primary ? "button primary" : "button"} onClick={() => setOpen(true)}>
        <FileText /> {props.title}
      </button>
      {open && (
        <Dialog title={props.title} wide onClose={() => setOpen(false)}>
          <Page {...props} />
        </Dialog>
      )}
    </>
  );
}

function Page({ title, get, version, children }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  const page = useQuery({
    queryKey: ["page", useId(), version],
    gcTime: 0,
    staleTime: "static",
    queryFn: () => data(get()),
  });
  const [loaded, setLoaded] = useState<string>();
  // A press that follows typing must wait for the page that has those words.
  const [wanted, setWanted] = useState<"print" | "download">();
  const ready = page.data !== undefined && loaded === page.data;
  useEffect(() => {
    if (!ready && !page.error) return;
    setWanted(undefined);
    if (ready && wanted === "print") frame.current?.contentWindow?.print();
    if (ready && wanted === "download") download(new Blob([page.data], { type: "text/html" }), `${title}.html`);
  }, [ready, wanted, page.error]);

  function onLoad({ currentTarget }: { currentTarget: HTMLIFrameElement }): void {
    setLoaded(page.data);
    currentTarget.contentDocument?.addEventListener(
      "keydown",
      ({ key }) => key === "Escape" && currentTarget.closest("dialog")?.close(),
    );
  }

  return (
    <>
      {children}
      <div class="row">
        <button type="button" class="button primary" onClick={() => setWanted("print")}>
          <Printer /> Print
        </button>
        <button type="button" class="button" onClick={() => setWanted("download")}>
          <Download /> Download
        </button>
      </div>
      <Loaded query={page}>
        {(html) => (
          <iframe ref={frame} title={title} srcdoc={html} sandbox="allow-same-origin allow-modals" onLoad={onLoad} />
        )}
      </Loaded>
    </>
  );
}
