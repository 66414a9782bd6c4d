import { useInfiniteQuery } from "@tanstack/preact-query";
import { Activity } from "lucide-preact";
import { data } from "../../api/client";
import { api, BY_CURSOR } from "../../api/queries";
import { link } from "../../app/route";
import { label, moment } from "../../app/wording";
import { isActive, type Job, JobProgress } from "../../parts/Job";
import { Heading } from "../../parts/Layout";
import { Empty, Loaded, ShowMore } from "../../parts/States";

const POLL_MS = { active: 1000, idle: 5000 };
const LOOKS = { queued: "", running: "cool", succeeded: "cool", failed: "bad", cancelled: "warm" };

/** By a job's name: what it does, and the screen that shows its result. */
const KINDS: Record<string, [title: string, screen?: string]> = {
  "listings.import": ["Import", "import"],
  "listings.add_photos": ["Add photos"],
  "valuation.train": ["Train a valuation model", "models"],
  "valuation.portfolio": ["Value a portfolio"],
  "floorplans.train": ["Train a floor-plan model", "plan-models"],
  "rooms.train": ["Retrain the room labels", "label"],
  "rooms.cluster": ["Find styles", "styles"],
  "search.train": ["Train the search"],
  "duplicates.scan": ["Scan for duplicates"],
  "voting.import": ["Import votes"],
  "voting.train": ["Learn a score from votes"],
};

export function Jobs() {
  const jobs = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: ["jobs"],
    queryFn: ({ pageParam: cursor }) => data(api.GET("/v1/jobs", { params: { query: { cursor, limit: 25 } } })),
    refetchInterval: ({ state }) =>
      POLL_MS[state.data?.pages.some(({ items }) => items.some(isActive)) ? "active" : "idle"],
  });
  return (
    <>
      <Heading title="Jobs" lead="Slow work in all your markets, the newest first." />
      <Loaded query={jobs}>
        {({ pages }) => {
          // A new job pushes an older one onto the next page too.
          const all = new Map(pages.flatMap(({ items }) => items).map((job) => [job.id, job]));
          return all.size ? (
            <ul class="panel list">
              {[...all.values()].map((job) => (
                <Entry key={job.id} job={job} />
              ))}
            </ul>
          ) : (
            <Empty icon={Activity} title="Nothing has run yet">
              Imports and training show here while they run, and for 30 days after.
            </Empty>
          );
        }}
      </Loaded>
      <ShowMore query={jobs} />
    </>
  );
}

function Entry({ job }: { job: Job }) {
  const [title, screen] = KINDS[job.name] ?? [label(job.name.replace(".", ": "))];
  const market = job.market ? { market: job.market } : {};
  return (
    <li class="stack tight">
      <div class="spread">
        <div>
          {screen ? <a href={link(screen, { ...market, job: job.id })}>{title}</a> : <b>{title}</b>}
          <p class="muted">{[job.market, moment(job.created_at)].filter(Boolean).join(" · ")}</p>
        </div>
        <span class={`tag ${LOOKS[job.state]}`}>{label(job.state)}</span>
      </div>
      {isActive(job) && <JobProgress job={job} />}
      {job.error && <p>{job.error.detail}</p>}
    </li>
  );
}
