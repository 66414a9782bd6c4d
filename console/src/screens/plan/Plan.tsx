import { useMutation } from "@tanstack/preact-query";
import { FileUp, Pencil, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { data, multipart } from "../../api/client";
import { api } from "../../api/queries";
import { DropZone, FileButton } from "../../parts/Files";
import { Choice, Field, showing } from "../../parts/Form";
import { Heading, Section } from "../../parts/Layout";
import { optionalNumber } from "../../parts/numbers";
import { Fault, Notes } from "../../parts/States";
import { Editor } from "./Editor";
import {
  after,
  asItem,
  EXAMPLE,
  METRES,
  middle,
  type Outline,
  type Place,
  readOutline,
  replace,
  type Unit,
} from "./outline";
import { Predictions } from "./Predictions";
import { mayUndo, revise, sketch, undo } from "./sketch";

const FEWEST_CORNERS = 3;
const LARGEST_FILE = 32 * 2 ** 20;
const NORTHS = ["Up", "Up and right", "Right", "Down and right", "Down", "Down and left", "Left", "Up and left"];

const isDxf = ({ name }: File) => /\.dxf$/i.test(name);
const change = (outline: Outline, drawing: boolean, continued = false) => revise({ outline, drawing }, continued);

interface Source {
  file: File;
  unit?: Unit;
  layer?: string;
}

/** Gives the number of outlines in the file, and puts the first on the board. */
async function open({ file, unit, layer }: Source): Promise<number> {
  if (file.size > LARGEST_FILE) throw new Error(`${file.name} is over 32 MB, which is too large for an outline.`);
  if (!isDxf(file)) {
    change(readOutline(await file.text(), unit), false);
    return 1;
  }
  const { items } = await data(
    api.POST("/v1/floorplans/outlines", { body: { file, unit, layer }, bodySerializer: multipart }),
  );
  change(readOutline(items[0]?.outline ?? ""), false);
  return items.length;
}

export function Plan() {
  const { outline, drawing, north, floor } = sketch.value;
  const [selected, setSelected] = useState<Place>();

  const opening = useMutation({ mutationFn: open });
  const openFile = ([file]: File[]) => file && opening.mutate({ file });
  const corners = outline[0]?.length ?? 0;
  const ring = (selected && outline[selected.ring]) ?? [];
  const corner = selected && ring[selected.corner];

  const close = () => corners >= FEWEST_CORNERS && change(outline, false);
  const remove = (place: Place) =>
    (outline[place.ring]?.length ?? 0) > FEWEST_CORNERS && change(replace(outline, place), drawing);
  const split = () =>
    corner &&
    change(replace(outline, selected, corner, { ...corner, ...middle(corner, after(ring, selected.corner)) }), drawing);
  const button = (text: string, onClick: () => void, enabled: unknown) => (
    <button type="button" class="button" disabled={!enabled} onClick={onClick}>
      {text}
    </button>
  );

  return (
    <>
      <Heading title="Floor plan" lead="A flat’s outline says much about the rooms inside it.">
        <button type="button" class="button" disabled={!mayUndo.value} onClick={undo}>
          <Undo2 /> Undo
        </button>
        <button type="button" class="button" disabled={!corners} onClick={() => change([[]], true)}>
          <Pencil /> Draw anew
        </button>
        <FileButton accept=".dxf,.wkt,.txt,.json,.geojson" onFiles={openFile}>
          <FileUp /> Open a file
        </FileButton>
      </Heading>
      <div class="columns">
        <DropZone class="panel stack" onFiles={openFile}>
          <Fault error={opening.error} />
          {(opening.data ?? 0) > 1 && (
            <Notes notes={[`The drawing holds ${opening.data} outlines. This is the first.`]} />
          )}
          <p class="muted">
            {drawing
              ? "Tap each corner in turn, and the first again to close. Or drop a DXF, WKT or GeoJSON file. A square is one metre."
              : "Drag a corner, or move it with the arrow keys. Tap a wall to mark that it faces outdoors."}
          </p>
          <Editor
            {...{ outline, drawing, north, selected }}
            onSelect={setSelected}
            onChange={(changed, continued) => change(changed, drawing, continued)}
            onClose={close}
            onRemove={remove}
          />
          <div class="row">
            {drawing ? (
              <>
                {button("Close the outline", close, corners >= FEWEST_CORNERS)}
                {button("Start from an example", () => change(EXAMPLE, false), true)}
              </>
            ) : (
              <>
                {button("Add a corner after it", split, corner)}
                {button(
                  "Remove the corner",
                  () => selected && remove(selected),
                  corner && ring.length > FEWEST_CORNERS,
                )}
              </>
            )}
          </div>
          <div class="fields">
            <Choice
              label="North is"
              value={String(north ?? "")}
              options={[["", "Unknown"], ...NORTHS.map((text, eighth) => [String(45 * eighth), text] as const)]}
              onPick={(degrees) => revise({ north: optionalNumber(degrees) })}
            />
            <Field
              label="Floor"
              type="number"
              placeholder="Unknown"
              step="any"
              ref={showing(String(floor ?? ""))}
              onChange={({ currentTarget }) => revise({ floor: optionalNumber(currentTarget.value) })}
            />
            {opening.variables && <Reading source={opening.variables} onChange={opening.mutate} />}
          </div>
        </DropZone>
        <Section title="Predictions" panel>
          {drawing ? (
            <p class="muted">They appear once the outline is closed.</p>
          ) : (
            <Predictions item={{ ...asItem(outline), north, floor }} />
          )}
        </Section>
      </div>
    </>
  );
}

/** Settles what a file leaves open. */
function Reading({ source, onChange }: { source: Source; onChange: (source: Source) => void }) {
  const dxf = isDxf(source.file);
  return (
    <>
      <Choice
        label="The file’s unit"
        value={source.unit ?? ""}
        options={[["", dxf ? "As it states" : "Metres"], ...Object.keys(METRES).map((unit) => [unit, unit] as const)]}
        onPick={(unit) => onChange({ ...source, unit: (unit as Unit) || undefined })}
      />
      {dxf && (
        <Field
          label="Its layer"
          onChange={({ currentTarget }) => onChange({ ...source, layer: currentTarget.value || undefined })}
        />
      )}
    </>
  );
}
