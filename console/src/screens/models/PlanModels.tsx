import { useQuery } from "@tanstack/preact-query";
import { FileUp, PencilRuler } from "lucide-preact";
import { data, multipart } from "../../api/client";
import { api, useChange } from "../../api/queries";
import { planModelsQuery } from "../../api/reads";
import { useOptionalMarket, useSession } from "../../app/context";
import { count, fixed, number } from "../../app/wording";
import { Bars } from "../../parts/Chart";
import { FileButton } from "../../parts/Files";
import { JobStatus, useJob } from "../../parts/Job";
import { Heading, Section, Tabs } from "../../parts/Layout";
import { Report } from "../../parts/Report";
import { Empty, Fault, Loaded, Notes } from "../../parts/States";
import { targetName } from "../plan/targets";
import { chosen, MODEL_TABS, Versions } from "./Versions";

export function PlanModels() {
  const market = useOptionalMarket()?.id;
  const { mayWrite } = useSession();
  const models = useQuery(planModelsQuery(market));
  const training = useJob((files: File[]) =>
    api.POST("/v1/floorplans/models", { body: { files, market }, bodySerializer: multipart }),
  );
  const activate = useChange((model_id: string) =>
    api.POST("/v1/floorplans/models/{model_id}/activate", { params: { path: { model_id } } }),
  );
  return (
    <>
      <Heading
        title="Models"
        lead="The active version predicts layouts. A market’s own comes before one for all markets."
      >
        {mayWrite && (
          <FileButton class="primary" multiple disabled={training.busy} onFiles={training.start.mutate}>
            <FileUp /> Train on plans
          </FileButton>
        )}
      </Heading>
      <Tabs screens={MODEL_TABS} />
      <JobStatus job={training} />
      <Loaded query={models}>
        {(all) => {
          const model = chosen(all);
          return model ? (
            <>
              <Section title="Versions" panel>
                <Fault error={activate.error} />
                <Versions
                  models={all}
                  onActivate={activate.mutate}
                  columns={{
                    For: (one) => one.market ?? "All markets",
                    Plans: ({ plans, synthetic }) => number(plans) + (synthetic ? ", synthetic" : ""),
                  }}
                />
              </Section>
              <Skill model={model} />
            </>
          ) : (
            <Empty icon={PencilRuler} title="There is no floor-plan model yet">
              One learns from your plans, as JSON Lines, or from a download of Swiss Dwellings.
            </Empty>
          );
        }}
      </Loaded>
    </>
  );
}

function Skill({ model }: { model: { id: string; version: number } }) {
  const params = { path: { model_id: model.id } };
  const report = useQuery({
    queryKey: ["plan report", model.id],
    staleTime: "static",
    queryFn: () => data(api.GET("/v1/floorplans/models/{model_id}/report", { params })),
  });
  const page = () => api.GET("/v1/floorplans/models/{model_id}/report/page", { params, parseAs: "text" });
  return (
    <Section
      title={`How version ${model.version} performs`}
      lead="Skill on plans that it had not seen: 0 is no better than an average, and 1 is perfect."
      actions={<Report title="Full report" get={page} />}
      panel
    >
      <Loaded query={report}>
        {({ targets, notes, rejected_count }) => (
          <>
            <Bars
              title="Skill"
              bars={Object.entries(targets).map(([name, { skill }]) => ({
                name: targetName(name),
                value: skill,
                text: fixed(skill, 2),
              }))}
            />
            <Notes
              notes={[
                ...(rejected_count ? [`Left out: ${count(rejected_count, "plan")}. The full report says why.`] : []),
                ...notes,
              ]}
            />
          </>
        )}
      </Loaded>
    </Section>
  );
}
