// The files of an import that has not been sent yet, and how its table is to be read.
import { downloadZip } from "client-zip";
import type { FileWithPath } from "file-selector";

export interface Draft {
  table?: File;
  /** One zip, or the photos themselves. */
  photos: FileWithPath[];
  columns: Record<string, string | null>;
  options: Record<string, string>;
}

export const EMPTY: Draft = { photos: [], columns: {}, options: {} };

const TABLE = /\.(csv|tsv|txt|xlsx|xlsm|xls|ods|parquet|jsonl|ndjson|json)$/i;
const HIDDEN = /^(\.|~\$)|^(thumbs\.db|desktop\.ini)$/i;

export const isZip = ({ name }: File) => /\.zip$/i.test(name);

/** Sorts files into the table and the photos. It throws rather than leave one out unnoticed. */
export function withFiles(draft: Draft, chosen: FileWithPath[]): Draft {
  const files = chosen.filter(({ name }) => !HIDDEN.test(name));
  const tables = files.filter(({ name }) => TABLE.test(name));
  const photos = files.filter((file) => !tables.includes(file));
  // Notes often lie beside the photos in a folder, so a table that was chosen itself comes first.
  const loose = tables.filter(({ path }) => !/^\.?\/?[^/.][^/]*\//.test(path));
  const [table, another] = loose.length || draft.table ? loose : tables;
  if (table && another) throw new Error(`An import takes one table, and here are ${table.name} and ${another.name}.`);
  const all = [...new Map([...draft.photos, ...photos].map((file) => [file.path, file])).values()];
  if (all.length > 1 && all.some(isZip))
    throw new Error("Give the photos as one zip, or as files and folders, not both.");
  return { ...(table ? { ...EMPTY, table } : draft), photos: all };
}

export const tableFields = ({ columns, options }: Draft, table: File) => ({
  table,
  columns: JSON.stringify(columns),
  options: JSON.stringify(options),
});

export async function photoZip(photos: FileWithPath[]): Promise<Blob | undefined> {
  if (photos.length < 2 && photos.every(isZip)) return photos[0];
  return downloadZip(photos.map((input) => ({ input, name: input.path.replace(/^\.?\//, "") }))).blob();
}
