import { useQuery } from "@tanstack/preact-query";
import { CircleCheck } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { data, type Schemas } from "../../api/client";
import { api, queries } from "../../api/queries";
import { useMarket } from "../../app/context";
import { count } from "../../app/wording";
import { useKeys } from "../../parts/keys";
import { photoQuery } from "../../parts/Photo";
import { Empty, Fault, Loaded } from "../../parts/States";
import { Question } from "./Question";
import { unstored, useStoring } from "./storing";

type Queued = Schemas["StoredPhotoLabels"];
type Step = { photo: Queued; labelled: boolean };

const BATCH = 24;
const LONGEST_QUEUE = 500;

/** After a click, Enter should confirm the next photo, and not press that button again. */
const releaseFocus = ({ detail }: MouseEvent) =>
  detail && document.querySelector("main")?.focus({ preventScroll: true });

export function Queue() {
  const { path } = useMarket();
  const [steps, setSteps] = useState<Step[]>([]);
  const [returned, setReturned] = useState<Queued[]>([]);
  const store = useStoring();
  const failed = unstored.value;
  const done = new Set(steps.map(({ photo }) => photo.photo_id));
  const queue = useQuery({
    queryKey: ["queue", path],
    // The photo on show must not change under the user's finger, so only running out fetches more.
    staleTime: "static",
    gcTime: 0,
    queryFn() {
      const limit = Math.min(LONGEST_QUEUE, BATCH + steps.filter(({ labelled }) => !labelled).length);
      return data(api.GET("/v1/markets/{market}/rooms/queue", { params: { path, query: { limit } } }));
    },
  });
  const waiting = [...returned, ...(queue.data?.items ?? [])].filter(({ photo_id }) => !done.has(photo_id));
  const [photo, following] = waiting;

  const spent = Boolean(queue.data?.items.length) && !photo && !store.isPending;
  useEffect(() => void (spent && queue.refetch()), [spent]);
  useEffect(
    () => void (following && queries.prefetchQuery(photoQuery(path, following.photo_id, "image"))),
    [following],
  );

  function decide(rooms?: string[]): void {
    if (!photo) return;

    setSteps([...steps, { photo, labelled: Boolean(rooms) }]);
    if (rooms) store.mutate({ ...path, photo_id: photo.photo_id, rooms });
  }
  const last = steps.at(-1);
  function undo(): void {
    if (!last) return;
    setSteps(steps.slice(0, -1));
    setReturned([last.photo, ...returned.filter((other) => other !== last.photo)]);
    if (last.labelled) store.mutate({ ...path, photo_id: last.photo.photo_id });
  }
  useKeys({ arrowleft: undo, u: undo });
  const undoButton = (
    <button type="button" class="button" disabled={!last} onClick={undo}>
      Undo <kbd>U</kbd>
    </button>
  );

  return (
    <Loaded query={queue}>
      {() => (
        <div class="stack" aria-busy={store.isPending || queue.isFetching} onClickCapture={releaseFocus}>
          <Fault
            error={failed[0] && `Not stored yet: ${count(failed.length, "change")}. ${failed[0].error.message}`}
            retry={() => {
              for (const { change } of failed) store.mutate(change);
            }}
          />
          {photo ? (
            <Question photo={photo} onAnswer={decide}>
              {undoButton}
            </Question>
          ) : (
            !(store.isPending || queue.isFetching) && (
              <>
                <Empty icon={CircleCheck} title="The queue is empty">
                  Every photo in this market has a label, or was skipped, or there are no photos yet.
                </Empty>
                {last && undoButton}
              </>
            )
          )}
        </div>
      )}
    </Loaded>
  );
}
