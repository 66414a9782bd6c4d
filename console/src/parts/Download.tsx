import { useMutation } from "@tanstack/preact-query";
import { Download as Icon } from "lucide-preact";
import { type Answer, data } from "../api/client";
import { download } from "./Files";
import { Fault } from "./States";

/** A file of the API, which a plain link cannot fetch, because it needs the key. */
export function Download({ name, get, children }: { name: string; get: () => Answer<Blob>; children: string }) {
  const file = useMutation({ mutationFn: async () => download(await data(get()), name) });
  return (
    <>
      <button type="button" class="button" aria-busy={file.isPending} onClick={() => file.mutate()}>
        <Icon /> {children}
      </button>
      <Fault error={file.error} />
    </>
  );
}
