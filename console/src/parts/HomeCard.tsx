import type { ComponentChildren } from "preact";
import type { Schemas } from "../api/client";
import { useMarket } from "../app/context";
import { link } from "../app/route";
import { homeName, label, number, type wording } from "../app/wording";
import { Photo } from "./Photo";

export type Summary = Partial<Schemas["ListingSummary"]>;

const COVER_ROOMS = ["facade", "living_room", "kitchen"];

export function cover<T extends { room: string | null }>(photos: T[]): T | undefined {
  return COVER_ROOMS.flatMap((room) => photos.filter((photo) => photo.room === room))[0] ?? photos[0];
}

export function keyFacts(home: Summary, say: ReturnType<typeof wording>): string {
  const facts = [
    home.bedrooms != null ? `${number(home.bedrooms)} bed` : home.rooms != null && `${number(home.rooms)} room`,
    home.bathrooms != null && `${number(home.bathrooms)} bath`,
    home.living_area != null && say.area(home.living_area),
  ];
  return facts.filter(Boolean).join(" · ");
}

interface Props {
  id: string;
  home: Summary;
  picture?: ComponentChildren;
  /** The room that the picture shows. */
  room?: string;
  /** False where its page cannot be opened. */
  linked?: boolean;
  children?: ComponentChildren;
}

export function HomeCard({ id, home, picture, room, linked = true, children }: Props) {
  const { say } = useMarket();
  const name = homeName(id, home.address);
  const price = home.price ?? home.list_price;
  return (
    <li class="card">
      {picture}
      {room && <span class="caption">{label(room)}</span>}
      <div class="card-text">
        <div class="spread">
          <p class="amount">{price == null ? `No ${say.price}` : say.money(price)}</p>
          {price != null && (
            <span class="tag">{home.status ? label(home.status) : home.price ? say.closed : "Asking"}</span>
          )}
        </div>
        <p>
          {linked ? <a href={link("listing", { id })}>{name}</a> : name}{" "}
          {home.postal_code && <small>{home.postal_code}</small>}
        </p>
        <p class="muted">{keyFacts(home, say)}</p>
      </div>
      {children}
    </li>
  );
}

/** A home that a search found, with the photo that matched. */
export function HitCard({
  hit: { listing_id, listing, photo_id, room },
  children,
}: {
  hit: Schemas["Hit"];
  children?: ComponentChildren;
}) {
  return (
    <HomeCard id={listing_id} home={listing} room={room} picture={<Photo id={photo_id} alt={label(room)} />}>
      {children}
    </HomeCard>
  );
}
