// The latest recommendations, kept on this device with their photos until the user signs out.
import { useQuery } from "@tanstack/preact-query";
import { get, set } from "idb-keyval";
import type { Schemas } from "../../api/client";
import { queries } from "../../api/queries";
import { MarketContext } from "../../app/context";
import { key, shelf } from "../../app/session";
import { label, moment } from "../../app/wording";
import { HomeCard } from "../../parts/HomeCard";
import { Section } from "../../parts/Layout";
import { photoQuery } from "../../parts/Photo";
import { Picture } from "../../parts/Picture";

const LATEST = "recommendations";

interface Kept {
  market: Schemas["Market"];
  wish: string;
  at: string;
  hits: (Schemas["Hit"] & { photo: Blob | null })[];
}

let newest = 0;

export async function keep(market: Schemas["Market"], wish: string, found: Schemas["Hit"][]): Promise<void> {
  const [turn, owner] = [++newest, key.value];
  const photo = (id: string) => queries.fetchQuery(photoQuery({ market: market.id }, id)).catch(() => null);
  const hits = await Promise.all(found.map(async (hit) => ({ ...hit, photo: await photo(hit.photo_id) })));
  // While the photos came, the user may have searched again, or signed out.
  if (turn !== newest || owner !== key.value) return;
  // The connection has dropped, and the set that is kept is whole.
  if (hits.every(({ photo }) => !photo)) return;
  await set(LATEST, { market, wish, at: new Date().toISOString(), hits } satisfies Kept, shelf);
  await queries.invalidateQueries({ queryKey: [LATEST] });
}

export const useLatest = () =>
  useQuery({ queryKey: [LATEST], queryFn: async () => (await get<Kept>(LATEST, shelf)) ?? null });

export function Latest({ kept: { market, wish, at, hits }, offline }: { kept: Kept; offline?: boolean }) {
  return (
    <MarketContext.Provider value={market}>
      <Section title="Your latest recommendations" lead={`${wish} · ${moment(at)}`}>
        <ul class="cards">
          {hits.map(({ listing_id, listing, room, photo }) => (
            <HomeCard
              key={listing_id}
              id={listing_id}
              home={listing}
              room={room}
              linked={!offline}
              picture={<Picture blob={photo} alt={label(room)} />}
            />
          ))}
        </ul>
      </Section>
    </MarketContext.Provider>
  );
}
