import { useQuery } from "@tanstack/preact-query";
import { data, multipart, type Schemas } from "../../api/client";
import { api } from "../../api/queries";
import { useMarket } from "../../app/context";
import { count, label, number } from "../../app/wording";
import { Choice, Field, showing } from "../../parts/Form";
import { Section, Table } from "../../parts/Layout";
import { Fault, Loaded } from "../../parts/States";
import { type Draft, tableFields } from "./draft";
import { Doubts } from "./Outcome";

const ATTRIBUTES = "attributes";

const CHOICES: Record<string, [label: string, options: Record<string, string>]> = {
  date_order: ["Dates", { dmy: "Day first", mdy: "Month first", ymd: "Year first" }],
  decimal: ["Decimal mark", { ".": "Point", ",": "Comma" }],
  separator: ["Separator", { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar" }],
};
const TEXTS = { header_row: "Header row", sheet: "Sheet", encoding: "Encoding" };

export function usePreview(draft: Draft) {
  const { path } = useMarket();
  const { table, columns, options } = draft;
  const file = JSON.stringify([table?.name, table?.size, table?.lastModified]);
  return useQuery({
    queryKey: ["preview", file, path, columns, options],
    enabled: Boolean(table),
    staleTime: "static",
    gcTime: 0,
    placeholderData: (last: Schemas["ImportPreview"] | undefined, query) =>
      query?.queryKey[1] === file ? last : undefined,
    queryFn({ signal }) {
      const body = tableFields(draft, table as File);
      return data(
        api.POST("/v1/markets/{market}/imports/preview", { params: { path }, body, bodySerializer: multipart, signal }),
      );
    },
  });
}

interface Props {
  draft: Draft;
  preview: ReturnType<typeof usePreview>;
  onChange: (draft: Draft) => void;
}

export function Preview({ draft, preview, onChange }: Props) {
  const { rows = 0, accepted, problem } = preview.data ?? {};
  const lead = accepted != null && (
    <span role="status">{`${number(accepted)} of ${count(rows, "row")} will go in.`}</span>
  );
  return (
    <Section title="Check the columns" lead={lead} panel>
      <Fault error={problem} />
      <details open={Boolean(problem || preview.error || Object.keys(draft.options).length)}>
        <summary>How the file is read</summary>
        <Options draft={draft} onChange={onChange} />
      </details>
      <Loaded query={preview}>
        {(found) => (
          <div class="stack" aria-busy={preview.isPlaceholderData}>
            <Mapping found={found} draft={draft} onChange={onChange} />
            <Doubts {...found} />
          </div>
        )}
      </Loaded>
    </Section>
  );
}

function Mapping({
  found: { columns, fields },
  draft,
  onChange,
}: Omit<Props, "preview"> & { found: Schemas["ImportPreview"] }) {
  const chosen = new Map([
    ...columns.map(({ header, field }) => [header, field] as const),
    ...Object.entries(draft.columns),
  ]);
  function map(header: string, field: string | null): void {
    // A field has one column, so the one that had it becomes a plain fact.
    const displaced = [...chosen].filter(([, had]) => field && had === field).map(([other]) => [other, ATTRIBUTES]);
    onChange({
      ...draft,
      columns: { ...draft.columns, ...(field !== ATTRIBUTES && Object.fromEntries(displaced)), [header]: field },
    });
  }
  return (
    <Table name="The table’s columns" class="mapping" head={["Column", "Becomes", "First values"]}>
      {columns.map(({ header, cells }) => (
        <tr key={header}>
          <th scope="row">{header}</th>
          <td>
            <select
              aria-label={`${header} becomes`}
              value={chosen.get(header) ?? ""}
              onChange={({ currentTarget }) => map(header, currentTarget.value || null)}
            >
              <option value={ATTRIBUTES}>Another fact</option>
              <option value="">Left out</option>
              {fields.map((field) => (
                <option key={field} value={field}>
                  {label(field)}
                </option>
              ))}
            </select>
          </td>
          <td class="muted">{cells.filter(Boolean).join(" · ")}</td>
        </tr>
      ))}
    </Table>
  );
}

function Options({ draft, onChange }: Omit<Props, "preview">) {
  function set(name: string, value: string): void {
    const options = Object.fromEntries(
      Object.entries({ ...draft.options, [name]: value }).filter(([, given]) => given),
    );
    // The other options may change what the headers are.
    onChange({ ...draft, options, columns: name === "date_order" || name === "decimal" ? draft.columns : {} });
  }
  return (
    <div class="fields">
      {Object.entries(CHOICES).map(([name, [text, options]]) => (
        <Choice
          key={name}
          label={text}
          value={draft.options[name] ?? ""}
          options={[["", "Find out"], ...Object.entries(options)]}
          onPick={(value) => set(name, value)}
        />
      ))}
      {Object.entries(TEXTS).map(([name, text]) => (
        <Field
          key={name}
          label={text}
          placeholder="Find out"
          ref={showing(draft.options[name])}
          onChange={({ currentTarget }) => set(name, currentTarget.value.trim())}
        />
      ))}
    </div>
  );
}
