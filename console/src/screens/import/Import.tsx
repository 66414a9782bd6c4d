import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { multipart } from "../../api/client";
import { api } from "../../api/queries";
import { uploading } from "../../api/upload";
import { useMarket, useOptionalMarket } from "../../app/context";
import { go, here, link, parameter } from "../../app/route";
import { label } from "../../app/wording";
import { JobStatus, Progress, useJob } from "../../parts/Job";
import { Heading } from "../../parts/Layout";
import { Chooser } from "./Chooser";
import { type Draft, EMPTY, photoZip, tableFields } from "./draft";
import { NewMarket } from "./NewMarket";
import { type Imported, Outcome } from "./Outcome";
import { Preview, usePreview } from "./Preview";

/** By market. Chosen files and corrected columns outlast a visit to another screen. */
const drafts = signal(new Map<string, Draft>());

export function Import() {
  return useOptionalMarket() && !parameter("new") ? <IntoMarket /> : <NewMarket />;
}

function IntoMarket() {
  const { market, path, say } = useMarket();
  const draft = drafts.value.get(market.uid) ?? EMPTY;
  const setDraft = (changed: Draft) => {
    drafts.value = new Map(drafts.value).set(market.uid, changed);
  };
  const [sent, setSent] = useState(0);
  const upload = useRef(new AbortController());
  const preview = usePreview(draft);
  const job = useJob(async () => {
    setSent(0);
    upload.current = new AbortController();
    const body = { ...(draft.table && tableFields(draft, draft.table)), photos: await photoZip(draft.photos) };
    const fetch = uploading(multipart(body), setSent);
    return api.POST("/v1/markets/{market}/imports", { params: { path }, fetch, signal: upload.current.signal });
  });
  const imported = job.query.data?.state === "succeeded";
  const ready = draft.table
    ? preview.isSuccess && !preview.isFetching && !preview.data.problem
    : draft.photos.length > 0;
  useEffect(() => void (imported && job.start.isSuccess && setDraft(EMPTY)), [imported, job.start.isSuccess]);
  const again = () => go(here({ job: null }));
  function cancelUpload(): void {
    upload.current.abort();
    job.start.reset();
  }

  return (
    <>
      <Heading
        title={`Import into ${market.id}`}
        lead={`${label(say.price)}s in ${market.currency}, areas in ${say.areaUnit}.`}
      >
        <a class="button" href={link("import", { new: "yes" })}>
          New market
        </a>
      </Heading>
      {job.start.isPending ? (
        <div class="panel">
          <Progress doing="Sending the files" share={sent} onCancel={cancelUpload} />
        </div>
      ) : (
        <JobStatus job={job}>
          {(result: Imported) => <Outcome id={job.id ?? ""} result={result} onAgain={again} />}
        </JobStatus>
      )}
      {!job.busy && !imported && (
        <>
          <Chooser draft={draft} onChange={setDraft} />
          {draft.table && <Preview draft={draft} preview={preview} onChange={setDraft} />}
          <button
            type="button"
            class="button primary large"
            disabled={!ready}
            onClick={() => {
              scrollTo(0, 0);
              job.start.mutate();
            }}
          >
            Import
          </button>
        </>
      )}
    </>
  );
}
