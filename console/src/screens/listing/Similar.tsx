import { useQuery } from "@tanstack/preact-query";
import { data } from "../../api/client";
import { api } from "../../api/queries";
import { useMarket } from "../../app/context";
import { link } from "../../app/route";
import { label } from "../../app/wording";
import { cover, HitCard, HomeCard } from "../../parts/HomeCard";
import { Section } from "../../parts/Layout";
import { Photo } from "../../parts/Photo";
import { Loaded } from "../../parts/States";
import { useValuation } from "./Worth";

export function LookAlikes({ id }: { id: string }) {
  const { path } = useMarket();
  const body = { listing_id: id, limit: 4 };
  const search = useQuery({
    queryKey: ["look-alikes", path, id],
    queryFn: ({ signal }) => data(api.POST("/v1/markets/{market}/search", { params: { path }, body, signal })),
  });
  const more = (
    <a class="button" href={link("search", { home: id })}>
      See more
    </a>
  );
  return (
    <Section title="Similar homes" lead="Matched room by room, on their photos." actions={more}>
      <Loaded query={search} cards={4}>
        {({ items }) =>
          items.length ? (
            <ul class="cards">
              {items.map((hit) => (
                <HitCard key={hit.listing_id} hit={hit} />
              ))}
            </ul>
          ) : (
            <p class="muted">No other home has photos of these rooms.</p>
          )
        }
      </Loaded>
    </Section>
  );
}

/** For a home without photos, the valuation's comparables. */
export function SimilarSales({ id }: { id: string }) {
  const comparables = useValuation(id).valuation.data?.comparables;
  if (!comparables?.length) return null;
  return (
    <Section title="Similar homes" lead="Matched on place and facts, since this home has no photos.">
      <ul class="cards">
        {comparables.map(({ listing_id, facts, price, photos }) => {
          const photo = cover(photos);
          const picture = photo && <Photo id={photo.id} alt={label(photo.room)} />;
          return <HomeCard key={listing_id} id={listing_id} home={{ ...facts, price }} picture={picture} />;
        })}
      </ul>
    </Section>
  );
}
