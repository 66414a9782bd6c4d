import { useQuery } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { type Answer, data, type Schemas } from "../api/client";
import { api, queries, refresh, useChange } from "../api/queries";
import { useSession } from "../app/context";
import { currentPlace, go, here, parameter } from "../app/route";
import { percent } from "../app/wording";
import { Fault, Loaded, Notes } from "./States";

export type Job = Schemas["Job"];

const POLL_MS = 600;

export const isActive = (job: Job | undefined) => job?.state === "queued" || job?.state === "running";

/** A job that the screen starts and follows. Its id is in the address, so it outlasts a reload. */
export function useJob<Input = void>(begin: (input: Input) => Answer<Job>) {
  const id = parameter("job");
  const start = useChange(async (input: Input) => {
    const from = currentPlace();
    const job = await data(begin(input));
    queries.setQueryData(["job", job.id], job);
    if (currentPlace() === from) go(here({ job: job.id }), "replaceState");
  });
  const query = useQuery({
    queryKey: ["job", id],
    enabled: Boolean(id),
    queryFn: () => data(api.GET("/v1/jobs/{job_id}", { params: { path: { job_id: id ?? "" } } })),
    refetchInterval: ({ state }) => isActive(state.data) && POLL_MS,
  });
  const ended = query.data && !isActive(query.data) && id;
  useEffect(() => void (ended && refresh()), [ended]);
  return { id, start, query, busy: start.isPending || isActive(query.data) };
}

interface StatusProps<Result> {
  job: Pick<ReturnType<typeof useJob>, "id" | "query"> & { start: { error: Error | null } };
  children?: (result: Result) => ComponentChildren;
}

/** Progress, then the cause of a failure, or what `children` make of the result. */
export function JobStatus<Result>({ job: { id, query, start }, children }: StatusProps<Result>) {
  if (start.error) return <Fault error={start.error} />;
  if (!id) return null;
  return (
    <Loaded query={query}>
      {(job) => {
        if (job.state === "succeeded") return children?.(job.result as Result);
        if (job.state === "failed") return <Fault error={job.error?.detail} />;
        if (job.state === "cancelled") return <Notes notes={["It was cancelled. What it had already stored stays."]} />;
        return (
          <div class="panel">
            <JobProgress job={job} />
          </div>
        );
      }}
    </Loaded>
  );
}

export function JobProgress({ job }: { job: Job }) {
  const { mayWrite } = useSession();
  const params = { path: { job_id: job.id } };
  const cancel = useChange(() => api.POST("/v1/jobs/{job_id}/cancel", { params }));
  const doing = job.message ?? (job.state === "queued" ? "Waiting its turn" : "Working");
  return (
    <>
      <Progress doing={doing} share={job.progress} onCancel={mayWrite ? () => cancel.mutate() : undefined} />
      <Fault error={cancel.error} />
    </>
  );
}

export function Progress({ doing, share, onCancel }: { doing: string; share: number; onCancel?: () => void }) {
  return (
    <div class="progress">
      <div>
        <div class="spread">
          <span role="status">{doing}</span>
          <span class="muted">{percent(share)}</span>
        </div>
        <progress aria-label={doing} value={share} />
      </div>
      {onCancel && (
        <button type="button" class="button" onClick={onCancel}>
          Cancel
        </button>
      )}
    </div>
  );
}
