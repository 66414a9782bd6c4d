import type { Schemas } from "../../api/client";
import { api } from "../../api/queries";
import { useMarket } from "../../app/context";
import { link } from "../../app/route";
import { count, number } from "../../app/wording";
import { Download } from "../../parts/Download";
import { Section, Terms } from "../../parts/Layout";
import { Notes } from "../../parts/States";

type Doubtful = Pick<Schemas["ImportPreview"], "rejected" | "rejected_count" | "warnings"> & {
  rejected_photos?: { name: string; reason: string }[];
};

export type Imported = Doubtful & Record<"created" | "updated" | "unchanged" | "photos", number>;

const LISTED = 8;

export function Outcome({ id, result, onAgain }: { id: string; result: Imported; onAgain: () => void }) {
  const path = { ...useMarket().path, job_id: id };
  const { created, updated, unchanged, photos, rejected_count, rejected_photos = [] } = result;
  const rejected = () =>
    api.GET("/v1/markets/{market}/imports/{job_id}/rejected.csv", { params: { path }, parseAs: "blob" });
  return (
    <Section title="The import has finished" panel>
      <Terms
        look="tiles"
        terms={[
          ["New homes", number(created)],
          ["Updated", number(updated), `${number(unchanged)} unchanged`],
          ["Photos", number(photos), `${number(rejected_photos.length)} rejected`],
          ["Rejected rows", number(rejected_count)],
        ]}
      />
      <Doubts {...result} />
      <div class="row">
        <a class="button primary" href={link(photos ? "search" : "homes")}>
          See the homes
        </a>
        <a class="button" href={link("models")}>
          Train a model
        </a>
        {rejected_count > 0 && (
          <Download name="rejected.csv" get={rejected}>
            Download the rejected rows
          </Download>
        )}
        <button type="button" class="button" onClick={onAgain}>
          Import more
        </button>
      </div>
    </Section>
  );
}

export function Doubts({ rejected, rejected_count, warnings, rejected_photos = [] }: Doubtful) {
  const some = (lines: string[], all: number, noun: string) =>
    all > LISTED ? [...lines.slice(0, LISTED), `And ${count(all - LISTED, `more ${noun}`)}.`] : lines;
  const rows = rejected.slice(0, LISTED).map(({ row, reason }) => `Row ${row} is left out. ${reason}`);
  const photos = rejected_photos.slice(0, LISTED).map(({ name, reason }) => `${name} is left out. ${reason}`);
  const doubts = warnings.map(({ row, column, message }) => {
    const where = [row && `Row ${row}`, column].filter(Boolean).join(", ");
    return where ? `${where}: ${message}` : message;
  });
  return (
    <>
      <Notes notes={[...some(rows, rejected_count, "row"), ...some(photos, rejected_photos.length, "photo")]} />
      <Notes notes={doubts} />
    </>
  );
}
