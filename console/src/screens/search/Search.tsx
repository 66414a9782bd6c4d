import { Camera, ImagePlus, Search as SearchIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { go, here, type Parameters, parameter } from "../../app/route";
import { homeName } from "../../app/wording";
import { Area } from "../../parts/Area";
import { Chip } from "../../parts/Chip";
import { DropZone, FileButton, PHOTO_TYPES, takeFiles } from "../../parts/Files";
import { Form } from "../../parts/Form";
import { Heading } from "../../parts/Layout";
import { Photo } from "../../parts/Photo";
import { Picture } from "../../parts/Picture";
import { SearchField } from "../../parts/SearchField";
import { Notes } from "../../parts/States";
import { Limits } from "./Limits";
import { Results } from "./Results";
import { Start } from "./Start";
import { holdPhoto, readWish, type Wish } from "./wish";

const searchByPhoto = ([file]: File[]) => file && go(here({ photo: holdPhoto(file), home: null }));

export function Search() {
  const wish = readWish();
  useEffect(() => {
    const paste = (event: ClipboardEvent) => takeFiles(event, searchByPhoto);
    document.addEventListener("paste", paste);
    return () => document.removeEventListener("paste", paste);
  }, []);

  return (
    <>
      <Heading title="Find a home by its look" lead="Describe a room, or show one: drop, paste or take a photo." />
      <DropZone class="panel" onFiles={searchByPhoto}>
        <Form
          class="stack"
          role="search"
          onSend={(values) => go(here({ ...values, home: values.text ? null : parameter("home") }))}
        >
          <div class="row ask">
            <SearchField label="Description" placeholder="A bright kitchen with an island" />
            <button type="submit" class="button primary">
              <SearchIcon /> Search
            </button>
            <FileButton accept={PHOTO_TYPES} onFiles={searchByPhoto}>
              <ImagePlus /> Photo
            </FileButton>
            <FileButton class="touch" accept="image/*" capture="environment" onFiles={searchByPhoto}>
              <Camera /> Camera
            </FileButton>
          </div>
          <Limits>
            <Area
              near={wish.query.filter.near}
              onPick={(near) => go(here({ near: near && [near.latitude, near.longitude, near.radius_km].join() }))}
            />
          </Limits>
        </Form>
      </DropZone>
      {parameter("photo") && !wish.photo && (
        <Notes notes={["This search had a photo, which is not kept. Add it again to search by it."]} />
      )}
      <Taste wish={wish} />
      {wish.asked ? <Results wish={wish} /> : <Start />}
    </>
  );
}

/** The photos that steer the search, each of which can be taken out again. */
function Taste({ wish: { photo, query } }: { wish: Wish }) {
  const chip = (key: string, text: string, without: Parameters, picture?: ComponentChildren) => (
    <Chip key={key} text={text} picture={picture} onRemove={() => go(here(without))} />
  );
  const steering = (side: "like" | "unlike", text: string) =>
    query[side].map((id) =>
      chip(id, text, { [side]: query[side].filter((other) => other !== id) }, <Photo id={id} alt="" />),
    );
  const chips = [
    photo && chip("photo", "Your photo", { photo: null }, <Picture blob={photo} alt="" />),
    query.listing_id && chip("home", `Like ${homeName(query.listing_id)}`, { home: null }),
    ...steering("like", "More like this"),
    ...steering("unlike", "Less like this"),
  ].filter(Boolean);
  return chips.length ? (
    <ul class="row" aria-label="What the search follows">
      {chips}
    </ul>
  ) : null;
}
