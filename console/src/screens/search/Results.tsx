import { useInfiniteQuery } from "@tanstack/preact-query";
import { SearchX, ThumbsDown, ThumbsUp } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { ApiError, data, multipart, type Schemas } from "../../api/client";
import { api } from "../../api/queries";
import { useMarket } from "../../app/context";
import { go, here, parameter } from "../../app/route";
import { count, homeName, words } from "../../app/wording";
import { HitCard } from "../../parts/HomeCard";
import { Section } from "../../parts/Layout";
import { Empty, Loaded, ShowMore } from "../../parts/States";
import { keep, Latest, useLatest } from "./Latest";
import type { Wish } from "./wish";

export function Results({ wish }: { wish: Wish }) {
  const { market, path } = useMarket();
  const { photo, query } = wish;
  const latest = useLatest();
  const search = useInfiniteQuery({
    queryKey: ["search", path, query, photo && parameter("photo")],
    staleTime: 60_000,
    initialPageParam: 0,
    getNextPageParam: (page: Schemas["SearchResult"]) => page.next_offset,
    queryFn({ pageParam: offset, signal }) {
      const [request, body] = [
        { params: { path }, signal },
        { ...query, offset },
      ];
      if (!photo) return data(api.POST("/v1/markets/{market}/search", { ...request, body }));
      const form = { body: { file: photo, query: JSON.stringify(body) }, bodySerializer: multipart };
      return data(api.POST("/v1/markets/{market}/search/photo", { ...request, ...form }));
    },
  });
  const first = search.data?.pages[0];
  useEffect(() => void (first?.items.length && keep(market, describe(wish), first.items)), [first]);
  const unreachable = search.error instanceof ApiError && !search.error.status && !search.data;

  return (
    <>
      <Loaded query={search} cards={12}>
        {({ pages }) => {
          const hits = pages.flatMap((page) => page.items);
          if (!hits.length) {
            return (
              <Empty icon={SearchX} title="No home matches">
                Widen the budget or the location. Only homes with photos can be found by their look.
              </Empty>
            );
          }
          const rooms = first?.rooms?.length ? `, by their ${first.rooms.map(words).join(" or ")}` : "";
          return (
            <Section title="Closest matches" lead={<span role="status">{count(hits.length, "home") + rooms}</span>}>
              <ul class="cards">
                {hits.map((hit) => (
                  <Hit key={hit.listing_id} hit={hit} query={query} />
                ))}
              </ul>
              <ShowMore query={search} />
            </Section>
          );
        }}
      </Loaded>
      {unreachable && latest.data && <Latest kept={latest.data} offline />}
    </>
  );
}

function Hit({ hit, query }: { hit: Schemas["Hit"]; query: Wish["query"] }) {
  function steer(side: "like" | "unlike"): void {
    go(here({ [side]: [...query[side], hit.photo_id], home: null }));

    scrollTo(0, 0);
  }
  return (
    <HitCard hit={hit}>
      <div class="card-actions">
        <button type="button" onClick={() => steer("like")}>
          <ThumbsUp /> More like this
        </button>
        <button type="button" onClick={() => steer("unlike")}>
          <ThumbsDown /> Less like this
        </button>
      </div>
    </HitCard>
  );
}

function describe({ photo, query }: Wish): string {
  const parts = [
    query.text && `“${query.text}”`,
    photo && "your photo",
    query.listing_id && homeName(query.listing_id),
    query.like.length + query.unlike.length > 0 && "your taste",
  ];
  return `For ${parts.filter(Boolean).join(" and ")}`;
}
