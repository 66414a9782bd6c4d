import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { ROOM_KEYS, SCENE_KEYS, shownAs } from "../../app/rooms";
import { link } from "../../app/route";
import { homeName, label, percent } from "../../app/wording";
import { useKeys } from "../../parts/keys";
import { Photo } from "../../parts/Photo";

const KEYS = Object.entries({ ...ROOM_KEYS, ...SCENE_KEYS });
const WORTH_SHOWING = 0.05;

interface Props {
  photo: Schemas["StoredPhotoLabels"];
  /** Without rooms, the photo is skipped. */
  onAnswer: (rooms?: string[]) => void;
  children: ComponentChildren;
}

/** One photo and its possible rooms. A key or a tap answers; with Shift, or “several rooms”, it adds to the answer. */
export function Question({ photo, onAnswer, children }: Props) {
  const [several, setSeveral] = useState(false);
  const [marks, setMarks] = useState({ of: "", rooms: [] as string[] });
  const marked = marks.of === photo.photo_id ? marks.rooms : [];
  const proposed = marked.length ? marked : [shownAs(photo)];

  function answer(rooms?: string[]): void {
    setSeveral(false);
    setMarks({ of: "", rooms: [] });
    onAnswer(rooms);
  }
  const pick = (room: string) => (event: KeyboardEvent | MouseEvent) => {
    if (room in SCENE_KEYS || !(several || event.shiftKey || marked.length)) return answer([room]);
    setMarks({
      of: photo.photo_id,
      rooms: marked.includes(room) ? marked.filter((it) => it !== room) : [...marked, room],
    });
  };
  useKeys({
    ...Object.fromEntries(KEYS.map(([room, key]) => [key, pick(room)])),
    enter: () => answer(proposed),
    s: () => answer(),
    arrowright: () => answer(),
  });

  return (
    <div class="columns labelling">
      <figure class="stage">
        <Photo key={photo.photo_id} id={photo.photo_id} alt="The photo to label" size="image" />
        <figcaption>
          <a href={link("listing", { id: photo.listing_id })}>{homeName(photo.listing_id)}</a>
        </figcaption>
      </figure>
      <div class="stack">
        <button type="button" class="button primary large" onClick={() => answer(proposed)}>
          <span role="status">Confirm: {proposed.map(label).join(" and ")}</span> <kbd>Enter</kbd>
        </button>
        <div class="answers">
          {KEYS.map(([room, key]) => {
            const chance = (room in SCENE_KEYS ? photo.scenes : photo.rooms)[room] ?? 0;
            return (
              <button
                key={room}
                type="button"
                class="button"
                aria-keyshortcuts={key}
                aria-pressed={marked.includes(room)}
                onClick={pick(room)}
              >
                <kbd>{key.toUpperCase()}</kbd> {label(room)}
                {chance >= WORTH_SHOWING && <b>{percent(chance)}</b>}
              </button>
            );
          })}
        </div>
        <div class="row">
          {children}
          <button type="button" class="button" onClick={() => answer()}>
            Skip <kbd>S</kbd>
          </button>
          <button type="button" class="button" aria-pressed={several} onClick={() => setSeveral(!several)}>
            Several rooms <kbd>Shift</kbd>
          </button>
        </div>
      </div>
    </div>
  );
}
