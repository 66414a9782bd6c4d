import { useQuery } from "@tanstack/preact-query";
import { data, only } from "../../api/client";
import { api } from "../../api/queries";
import { useActiveModel } from "../../api/reads";
import { useMarket } from "../../app/context";
import { link } from "../../app/route";
import { COVERAGE, Estimate } from "../../parts/Estimate";
import { Section } from "../../parts/Layout";
import { Loaded } from "../../parts/States";

export function useValuation(listing_id: string) {
  const { market, path } = useMarket();
  const { models, active } = useActiveModel(market.id);
  const model_id = active?.id;
  const body = { items: [{ listing_id }], model_id, coverage: COVERAGE, comparables: 4 };
  const valuation = useQuery({
    queryKey: ["valuation", path, body],
    enabled: Boolean(model_id),
    queryFn: async () => only(await data(api.POST("/v1/markets/{market}/valuations", { params: { path }, body }))),
  });
  return { models, active, valuation };
}

export function Worth({ id }: { id: string }) {
  const { models, active, valuation } = useValuation(id);
  const estimate = (
    <Loaded query={valuation}>
      {(answer) => (
        <>
          <Estimate valuation={answer} dated={Boolean(active?.last_sale)} />
          <a class="button primary" href={link("value", { id })}>
            See why, and the comparables
          </a>
        </>
      )}
    </Loaded>
  );
  const untrained = (
    <p class="muted">
      This market has no valuation model yet. <a href={link("models")}>Train one</a>.
    </p>
  );
  return (
    <Section title="Estimate" panel>
      <Loaded query={models}>{() => (active ? estimate : untrained)}</Loaded>
    </Section>
  );
}
