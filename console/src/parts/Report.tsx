import { useMutation } from "@tanstack/preact-query";
import { Download, FileText, Printer } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { type Answer, data } from "../api/client";
import { Dialog } from "./Dialog";
import { download } from "./Files";
import { Fault, Loading } from "./States";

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
  const { data: html, error, mutate } = useMutation({ mutationFn: () => data(get()) });
  useEffect(() => mutate(), [mutate, version]);
  const save = () => download(new Blob([html ?? ""], { type: "text/html" }), `${title}.html`);
  return (
    <>
      {children}
      <div class="row">
        <button
          type="button"
          class="button primary"
          disabled={!html}
          onClick={() => frame.current?.contentWindow?.print()}
        >
          <Printer /> Print
        </button>
        <button type="button" class="button" disabled={!html} onClick={save}>
          <Download /> Download
        </button>
      </div>
      <Fault error={error} retry={mutate} />
      {html ? (
        <iframe ref={frame} title={title} srcdoc={html} sandbox="allow-same-origin allow-modals" />
      ) : (
        !error && <Loading />
      )}
    </>
  );
}
