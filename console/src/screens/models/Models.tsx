import { useQuery } from "@tanstack/preact-query";
import { ChartLine, GraduationCap, History } from "lucide-preact";
import { api, useChange } from "../../api/queries";
import { modelsQuery } from "../../api/reads";
import { useMarket, useSession } from "../../app/context";
import { label, number, percent } from "../../app/wording";
import { JobStatus, useJob } from "../../parts/Job";
import { Heading, Section, Tabs } from "../../parts/Layout";
import { Empty, Fault, Loaded } from "../../parts/States";
import { ModelReport } from "./ModelReport";
import { chosen, MODEL_TABS, Versions } from "./Versions";

export function Models() {
  const { market, path, say } = useMarket();
  const { mayWrite } = useSession();
  const models = useQuery(modelsQuery(market.id));
  const training = useJob(() => api.POST("/v1/markets/{market}/models", { params: { path }, body: {} }));
  const switching = useChange((model_id?: string) =>
    model_id
      ? api.POST("/v1/markets/{market}/models/{model_id}/activate", { params: { path: { ...path, model_id } } })
      : api.POST("/v1/markets/{market}/models/rollback", { params: { path } }),
  );
  const rollBack = mayWrite && (models.data?.length ?? 0) > 1 && (
    <button type="button" class="button" disabled={switching.isPending} onClick={() => switching.mutate(undefined)}>
      <History /> Roll back
    </button>
  );

  return (
    <>
      <Heading title="Models" lead="The active version answers valuations. A version never changes.">
        {mayWrite && (
          <button type="button" class="button primary" disabled={training.busy} onClick={() => training.start.mutate()}>
            <GraduationCap /> Train a model
          </button>
        )}
      </Heading>
      <Tabs screens={MODEL_TABS} />
      <JobStatus job={training} />
      <Loaded query={models}>
        {(all) => {
          const model = chosen(all);
          return model ? (
            <>
              <Section title="Versions" actions={rollBack} panel>
                <Fault error={switching.error} />
                <Versions
                  models={all}
                  onActivate={switching.mutate}
                  columns={{
                    "Median error": ({ accuracy }) => percent(accuracy.mdape, 1),
                    [label(`${say.deal}s`)]: ({ sales }) => number(sales),
                    Kind: ({ kind }) => label(kind),
                  }}
                />
              </Section>
              <ModelReport model={model} />
            </>
          ) : (
            <Empty icon={ChartLine} title="There is no valuation model yet">
              One learns from this market’s {say.deal}s, and from their photos. It needs at least 50.
            </Empty>
          );
        }}
      </Loaded>
    </>
  );
}
