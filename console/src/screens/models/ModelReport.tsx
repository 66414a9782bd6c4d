import { useQuery } from "@tanstack/preact-query";
import type { Schemas } from "../../api/client";
import { api } from "../../api/queries";
import { reportQuery } from "../../api/reads";
import { useMarket } from "../../app/context";
import { label, percent } from "../../app/wording";
import { Bars } from "../../parts/Chart";
import { Section, Terms } from "../../parts/Layout";
import { Report } from "../../parts/Report";
import { Loaded, Notes } from "../../parts/States";
import { Fit, PriceIndex } from "./plots";

const MOST_IMPORTANT = 10;

export function ModelReport({ model }: { model: { id: string; version: number } }) {
  const { market, path } = useMarket();
  const report = useQuery(reportQuery(market.id, model.id));
  const params = { path: { ...path, model_id: model.id } };
  const page = () => api.GET("/v1/markets/{market}/models/{model_id}/report/page", { params, parseAs: "text" });
  return (
    <Section
      title={`How version ${model.version} performs`}
      lead={report.data?.test.description}
      actions={<Report title="Full report" get={page} />}
    >
      <Loaded query={report}>{(found) => <Findings report={found} />}</Loaded>
    </Section>
  );
}

function Findings({ report }: { report: Schemas["fanlight__valuation__training__report__Report"] }) {
  const { say } = useMarket();
  const { accuracy, importance, photos, notes, test } = report;
  return (
    <>
      <Terms
        look="tiles"
        terms={[
          ["Median error", percent(accuracy.mdape, 1)],
          ["Mean error", percent(accuracy.mape, 1)],
          [`Within 10% of the ${say.price}`, percent(accuracy.ppe10)],
          [`Inside the ${percent(test.coverage)} range`, percent(accuracy.coverage)],
        ]}
      />
      <Notes notes={[...(photos ? [whatPhotosAdd(photos.overall)] : []), ...notes]} />
      <div class="columns even">
        <Section title={`Estimate against ${say.price}`} lead="Each dot is a home that the model had not seen." panel>
          <Fit sales={report.sample} />
        </Section>
        <Section title="What matters most" lead="Each one’s share of the differences between homes." panel>
          <Bars
            title="What matters most"
            bars={importance
              .slice(0, MOST_IMPORTANT)
              .map(({ name, share }) => ({ name: label(name), value: share, text: percent(share) }))}
          />
        </Section>
      </div>
      <PriceIndex index={report.index} />
    </>
  );
}

function whatPhotosAdd({ verdict, baseline_mape, candidate_mape }: Schemas["PairedTest"]): string {
  const errors = `The mean error is ${percent(candidate_mape, 1)} with photos, and ${percent(baseline_mape, 1)} without.`;
  return verdict === "none" ? `${errors} That difference may be chance.` : errors;
}
