import { useQuery } from "@tanstack/preact-query";
import { Images } from "lucide-preact";
import { data } from "../../api/client";
import { api } from "../../api/queries";
import { useMarket } from "../../app/context";
import { here, link } from "../../app/route";
import { Section } from "../../parts/Layout";
import { Empty, Loaded, Notes } from "../../parts/States";
import { HomeCards } from "../homes/HomeCards";
import { Latest, useLatest } from "./Latest";
import { anySet, readListFilters, readNear } from "./wish";

const IDEAS = ["a modern kitchen with an island", "a living room with a fireplace", "a house with a green lawn"];

/** What shows before anything has been asked for. */
export function Start() {
  const { market, path } = useMarket();
  const latest = useLatest();
  const filters = readListFilters();
  const homes = useQuery({
    queryKey: ["pictured", path, filters],
    queryFn: ({ signal }) =>
      data(
        api.GET("/v1/markets/{market}/listings", {
          params: { path, query: { ...filters, has_photos: true, limit: 12 } },
          signal,
        }),
      ),
  });
  const kept = latest.data?.market.uid === market.uid && !anySet(filters) ? latest.data : undefined;
  if (homes.data?.total === 0 && !anySet(filters)) {
    return (
      <Empty icon={Images} title="This market has no photos" action={{ href: link("homes"), text: "Browse its homes" }}>
        Search compares photos. Import some to find homes by their look.
      </Empty>
    );
  }
  return (
    <>
      {readNear() && <Notes notes={["The location applies once you give a description or a photo."]} />}
      <ul class="row" aria-label="Ideas">
        {IDEAS.map((text) => (
          <li key={text}>
            <a class="button idea" href={here({ text })}>
              {text}
            </a>
          </li>
        ))}
      </ul>
      {kept && <Latest kept={kept} />}
      {!kept && !latest.isPending && (
        <Loaded query={homes} cards={12}>
          {({ items }) => (
            <Section title={items.length ? "Some of this market’s homes" : "No home matches"}>
              <HomeCards homes={items} />
            </Section>
          )}
        </Loaded>
      )}
    </>
  );
}
