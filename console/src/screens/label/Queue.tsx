import { useMutation, useQuery } from "@tanstack/preact-query";
import { CircleCheck } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { data, only, type Schemas } from "../../api/client";
import { api, queries } from "../../api/queries";
import { useMarket } from "../../app/context";
import { useKeys } from "../../parts/keys";
import { photoQuery } from "../../parts/Photo";
import { Empty, Fault, Loaded } from "../../parts/States";
import { Question } from "./Question";

type Queued = Schemas["StoredPhotoLabels"];
type Step = { photo: Queued; labelled: boolean };

const BATCH = 24;
const LONGEST_QUEUE = 500;

/** The screen moves on at once, and labels are stored behind it, in order. One that fails comes back. */
export function Queue({ onChange }: { onChange: () => void }) {
  const { path } = useMarket();
  const [steps, setSteps] = useState<Step[]>([]);
  const [returned, setReturned] = useState<Queued[]>([]);
  const [failure, setFailure] = useState<Error>();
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

  function bringBack(back: Queued): void {
    setSteps((all) => all.filter((step) => step.photo.photo_id !== back.photo_id));
    setReturned((all) => [back, ...all.filter(({ photo_id }) => photo_id !== back.photo_id)]);
  }

  const store = useMutation({
    scope: { id: "labels" },
    async mutationFn({ photo: { photo_id }, rooms }: { photo: Queued; rooms?: string[] }) {
      if (rooms)
        only(
          await data(
            api.POST("/v1/markets/{market}/rooms/labels", { params: { path }, body: { items: [{ photo_id, rooms }] } }),
          ),
        );
      else
        await api.DELETE("/v1/markets/{market}/rooms/labels/{photo_id}", { params: { path: { ...path, photo_id } } });
    },
    onSuccess: () => void onChange(),
    onError(error, change) {
      setFailure(error);
      if (change.rooms) bringBack(change.photo);
    },
  });

  const spent = Boolean(queue.data?.items.length) && !photo && !store.isPending;
  useEffect(() => void (spent && queue.refetch()), [spent]);
  useEffect(
    () => void (following && queries.prefetchQuery(photoQuery(path, following.photo_id, "image"))),
    [following],
  );

  function decide(rooms?: string[]): void {
    if (!photo) return;
    setFailure(undefined);
    setSteps([...steps, { photo, labelled: Boolean(rooms) }]);
    if (rooms) store.mutate({ photo, rooms });
  }
  const last = steps.at(-1);
  function undo(): void {
    if (!last) return;
    bringBack(last.photo);
    if (last.labelled) store.mutate({ photo: last.photo });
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
        <div class="stack" aria-busy={store.isPending || queue.isFetching}>
          <Fault error={failure && `The last change was not stored. ${failure.message}`} />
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
