// Reads that several screens share.
import { queryOptions, useQuery } from "@tanstack/preact-query";
import { data } from "./client";
import { api } from "./queries";

export const listingQuery = (market: string, listing_id: string) =>
  queryOptions({
    queryKey: ["listing", market, listing_id],
    queryFn: () =>
      data(api.GET("/v1/markets/{market}/listings/{listing_id}", { params: { path: { market, listing_id } } })),
  });

export const modelsQuery = (market: string) =>
  queryOptions({
    queryKey: ["models", market],
    queryFn: async () => (await data(api.GET("/v1/markets/{market}/models", { params: { path: { market } } }))).items,
  });

/** A market's valuation models, and the one that answers. */
export function useActiveModel(market: string) {
  const models = useQuery(modelsQuery(market));
  return { models, active: models.data?.find(({ active }) => active) };
}

export const reportQuery = (market: string, model_id: string) =>
  queryOptions({
    queryKey: ["report", market, model_id],
    staleTime: "static",
    queryFn: () =>
      data(api.GET("/v1/markets/{market}/models/{model_id}/report", { params: { path: { market, model_id } } })),
  });

/** The floor-plan models that may serve this market: its own, and those of no market. */
export const planModelsQuery = (market: string | undefined) =>
  queryOptions({
    queryKey: ["plan models", market],
    async queryFn() {
      const { items } = await data(api.GET("/v1/floorplans/models"));
      return items.filter((model) => model.market === null || model.market === market);
    },
  });
