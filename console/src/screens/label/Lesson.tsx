import { go, here } from "../../app/route";
import { count, fixed, label, number, percent, UNKNOWN } from "../../app/wording";
import { Section, Table, Terms } from "../../parts/Layout";

interface Stage {
  activated: boolean;
  reason: string;
  validation_photos: number;
  accuracy_before: number | null;
  accuracy: number | null;
  classes: Record<string, { photos: number; f1: number }>;
  confusion: Record<string, Record<string, number>>;
}

export type Lessons = Record<"room" | "scene", Stage>;

/** What retraining changed, on the labels that were held out of it. */
export function Lesson({ result: { room, scene } }: { result: Lessons }) {
  const close = (
    <button type="button" class="button quiet" onClick={() => go(here({ job: null }), "replaceState")}>
      Dismiss
    </button>
  );
  return (
    <Section title="What retraining changed" actions={close} panel>
      <div class="columns even">
        <Outcome title="Rooms" stage={room} />
        <Outcome title="Indoors, outdoors or a plan" stage={scene} />
      </div>
    </Section>
  );
}

function Outcome({ title, stage }: { title: string; stage: Stage }) {
  const mistakes = (name: string) =>
    Object.entries(stage.confusion[name] ?? {})
      .filter(([taken, times]) => taken !== name && times)
      .map(([taken, times]) => `${label(taken)} (${times})`);
  const held = `of ${count(stage.validation_photos, "held-out photo")}`;
  return (
    <div class="stack">
      <h3>
        {title} <span class={stage.activated ? "tag cool" : "tag"}>{stage.activated ? "Now in use" : "Unchanged"}</span>
      </h3>
      <p class="muted">{stage.reason}</p>
      {stage.accuracy != null && (
        <>
          <Terms
            look="tiles"
            terms={[
              ["Right before", percent(stage.accuracy_before), held],
              ["Right after", percent(stage.accuracy), held],
            ]}
          />
          <Table name={`${title}, by label`} head={["Label", "Photos", "F1", "Taken for"]}>
            {Object.entries(stage.classes).map(([name, { photos, f1 }]) => (
              <tr key={name}>
                <th scope="row">{label(name)}</th>
                <td>{number(photos)}</td>
                <td>{fixed(f1, 2)}</td>
                <td>{mistakes(name).join(", ") || UNKNOWN}</td>
              </tr>
            ))}
          </Table>
        </>
      )}
    </div>
  );
}
