import type { Schemas } from "../../api/client";
import { shownAs } from "../../app/rooms";
import { label, words } from "../../app/wording";
import { Score, Section } from "../../parts/Layout";
import type { Slide } from "../../parts/lightbox";
import { Thumbnail } from "../../parts/Thumbnail";

interface Props {
  home: Schemas["Listing"];
  rooms: Schemas["ListingRooms"];
}

const HERO_PHOTOS = 5;
const MAIN_QUALITIES = ["overall", "modernity", "condition", "light", "space"];

/** In the order of a tour, then those that it leaves out: of earlier sales, or not yet labelled. */
function tour({ home, rooms }: Props): Slide[] {
  const photos = new Map(home.photos.map((photo) => [photo.id, photo]));
  return [...new Set([...rooms.gallery, ...photos.keys()])].map((id) => {
    const photo = photos.get(id);
    return { id, caption: label(shownAs(photo ?? {})) + (photo?.current === false ? ", at an earlier sale" : "") };
  });
}

export function Hero({ home, rooms }: Pick<Props, "home"> & Partial<Props>) {
  const slides = rooms ? tour({ home, rooms }) : [];
  return (
    <div class="hero" data-photos={Math.min(HERO_PHOTOS, home.photos.length)} aria-busy={!rooms}>
      {slides.slice(0, HERO_PHOTOS).map(({ id }, place) => (
        <Thumbnail key={id} id={id} slides={slides} large={place === 0} />
      ))}
    </div>
  );
}

export function Rooms(props: Props) {
  const { rooms, missing } = props.rooms;
  const slides = tour(props);
  const placed = new Set(Object.values(rooms).flatMap(({ photo_ids }) => photo_ids));
  const others = slides.filter(({ id }) => !placed.has(id)).map(({ id }) => id);
  const strip = (ids: string[]) => (
    <div class="strip">
      {ids.map((id) => (
        <Thumbnail key={id} id={id} slides={slides} />
      ))}
    </div>
  );
  return (
    <Section title="Room by room" lead={missing.length > 0 && `No photo shows: ${missing.map(words).join(", ")}.`}>
      <ul class="cards">
        {Object.entries(rooms).map(([room, summary]) => (
          <li key={room} class="card">
            {strip(summary.photo_ids)}
            <div class="card-text stack tight">
              <h3>{label(room)}</h3>
              <Qualities summary={summary} />
            </div>
          </li>
        ))}
        {others.length > 0 && (
          <li class="card">
            {strip(others)}
            <h3 class="card-text">Other photos</h3>
          </li>
        )}
      </ul>
    </Section>
  );
}

function Qualities({ summary: { qualities, features } }: { summary: Schemas["RoomSummary"] }) {
  const scores = (names: string[]) =>
    names.map((name) => {
      const share = qualities[name] ?? 0;
      return <Score key={name} name={label(name)} share={share} text={String(Math.round(100 * share))} />;
    });
  const rest = Object.keys(qualities).filter((name) => !MAIN_QUALITIES.includes(name));
  return (
    <>
      {scores(MAIN_QUALITIES.filter((name) => name in qualities))}
      {rest.length > 0 && (
        <details>
          <summary>More scores, of 100</summary>
          <div class="stack tight">{scores(rest)}</div>
        </details>
      )}
      {features.length > 0 && (
        <ul class="row tight" aria-label="Features">
          {features.map((feature) => (
            <li key={feature} class="tag cool">
              {label(feature)}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
