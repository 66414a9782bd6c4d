import { useQuery } from "@tanstack/preact-query";
import { RefreshCw } from "lucide-preact";
import { data, type Schemas } from "../../api/client";
import { api, refresh, useChange } from "../../api/queries";
import { useSession } from "../../app/context";
import { parameter } from "../../app/route";
import { count, fixed, number } from "../../app/wording";
import { Heading, Terms } from "../../parts/Layout";
import { Fault, Loaded, Notes } from "../../parts/States";
import { Judges } from "./Judges";
import { Ranking } from "./Ranking";

const TARGET = 0.9;

export function Study() {
  const params = { path: { study_id: parameter("id") ?? "" } };
  const study = useQuery({
    queryKey: ["study", params],
    queryFn: () => data(api.GET("/v1/studies/{study_id}", { params })),
  });
  return (
    <>
      {!study.data && <Heading title="Study" />}
      <Loaded query={study}>{(found) => <Shown study={found} />}</Loaded>
    </>
  );
}

function Shown({ study }: { study: Schemas["Study"] }) {
  const { mayWrite } = useSession();
  const path = { study_id: study.id };
  const diagnostics = useQuery({
    queryKey: ["diagnostics", path],
    queryFn: () => data(api.GET("/v1/studies/{study_id}/diagnostics", { params: { path, query: { target: TARGET } } })),
  });
  const toggle = useChange(() =>
    api.PATCH("/v1/studies/{study_id}", { params: { path }, body: { open: !study.open } }),
  );
  return (
    <>
      <Heading title={study.name} lead={study.question}>
        <button type="button" class="button" aria-busy={diagnostics.isRefetching} onClick={refresh}>
          <RefreshCw /> Refresh
        </button>
        {mayWrite && (
          <button type="button" class="button" onClick={() => toggle.mutate()}>
            {study.open ? "Close the voting" : "Open the voting"}
          </button>
        )}
      </Heading>
      <Fault error={toggle.error} />
      <Loaded query={diagnostics}>
        {({ votes, reliability, split_half_reliability, votes_needed, components }) => (
          <>
            <Terms
              look="tiles"
              terms={[
                ["Votes counted", number(votes), `on ${count(study.item_count, "item")}`],
                ["Reliability", fixed(reliability, 2), "from 0, noise, to 1"],
                ["Split-half reliability", fixed(split_half_reliability, 2), "how well two halves agree"],
                ["Votes still needed", number(votes_needed), `for a reliability of ${fixed(TARGET, 1)}`],
              ]}
            />
            {components > 1 && (
              <Notes notes={[`No chain of votes joins the items yet: they fall into ${number(components)} groups.`]} />
            )}
          </>
        )}
      </Loaded>
      <Judges study={study} records={diagnostics.data?.judges ?? []} />
      <Ranking study={study} />
    </>
  );
}
