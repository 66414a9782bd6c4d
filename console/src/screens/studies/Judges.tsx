import { useInfiniteQuery } from "@tanstack/preact-query";
import { data, type Schemas } from "../../api/client";
import { api, BY_CURSOR, useChange } from "../../api/queries";
import { useSession } from "../../app/context";
import { fixed, number, percent, UNKNOWN } from "../../app/wording";
import { Dialog } from "../../parts/Dialog";
import { Field, Form } from "../../parts/Form";
import { Section, Table } from "../../parts/Layout";
import { Fault, Loaded, ShowMore } from "../../parts/States";

type JudgeRecord = Schemas["JudgeDiagnostics"];

const ERRATIC_INFIT = 1.3;
const ONE_SIDED_Z = 3;
const VOTES_TO_JUDGE_BY = 20;

export function Judges({ study, records }: { study: Schemas["Study"]; records: JudgeRecord[] }) {
  const { mayWrite } = useSession();
  const path = { study_id: study.id };
  const judges = useInfiniteQuery({
    ...BY_CURSOR,
    queryKey: ["judges", path],
    queryFn: ({ pageParam: cursor }) =>
      data(api.GET("/v1/studies/{study_id}/judges", { params: { path, query: { cursor, limit: 20 } } })),
  });
  const invite = useChange(async (name: string) => {
    // A second link would end the first, perhaps in the middle of the voting.
    const all = await data(api.GET("/v1/studies/{study_id}/judges", { params: { path, query: { limit: 10_000 } } }));
    if (all.items.some((judge) => judge.name === name && judge.has_link))
      throw new Error(`${name} already has a link. Revoke it first, or choose another name.`);
    return data(api.POST("/v1/studies/{study_id}/judges", { params: { path }, body: { name } }));
  });
  const exclude = useChange(({ name, excluded }: Schemas["Judge"]) =>
    api.PATCH("/v1/studies/{study_id}/judges/{name}", {
      params: { path: { ...path, name } },
      body: { excluded: !excluded },
    }),
  );
  const revoke = useChange((name: string) =>
    api.DELETE("/v1/studies/{study_id}/judges/{name}/link", { params: { path: { ...path, name } } }),
  );
  const byName = new Map(records.map((record) => [record.name, record]));

  const row = (judge: Schemas["Judge"]) => (
    <tr key={judge.name}>
      <th scope="row">
        {judge.name} {judge.excluded && <span class="tag">Left out</span>}
      </th>
      <td>{number(judge.votes)}</td>
      <Habits record={byName.get(judge.name)} />
      <td>
        {mayWrite && (
          <div class="row tight">
            <button type="button" class="button quiet" onClick={() => exclude.mutate(judge)}>
              {judge.excluded ? "Count again" : "Leave out"}
            </button>
            <button
              type="button"
              class="button quiet"
              onClick={() => (judge.has_link ? revoke : invite).mutate(judge.name)}
            >
              {judge.has_link ? "Revoke link" : "Make link"}
            </button>
          </div>
        )}
      </td>
    </tr>
  );

  return (
    <Section title="Judges" lead="Infit is about 1 or less for a steady judge. Seconds are for a typical vote." panel>
      <Loaded query={judges}>
        {({ pages }) =>
          pages[0]?.total ? (
            <Table name="The judges’ records" head={["Judge", "Votes", "Infit", "Left bias", "Seconds", ""]}>
              {pages.flatMap(({ items }) => items).map(row)}
            </Table>
          ) : (
            <p class="muted">No judge has been invited.</p>
          )
        }
      </Loaded>
      <ShowMore query={judges} />
      <Fault error={invite.error ?? exclude.error ?? revoke.error} />
      {mayWrite && (
        <Form
          class="row baseline"
          onSend={({ name = "" }, form) => invite.mutate(name, { onSuccess: () => form.reset() })}
        >
          <Field label="A judge’s name" name="name" required />
          <button type="submit" class="button primary">
            Invite
          </button>
        </Form>
      )}
      {invite.data && <Invitation invitation={invite.data} onClose={invite.reset} />}
    </Section>
  );
}

function Habits({ record }: { record?: JudgeRecord }) {
  const flag = (raised: boolean, text: string) =>
    raised && (record?.votes ?? 0) >= VOTES_TO_JUDGE_BY && <span class="tag warm">{text}</span>;
  return (
    <>
      <td>
        {fixed(record?.infit, 2)} {flag((record?.infit ?? 0) > ERRATIC_INFIT, "Erratic")}
      </td>
      <td>
        {record ? percent(record.side_bias) : UNKNOWN}{" "}
        {flag(Math.abs(record?.side_bias_z ?? 0) > ONE_SIDED_Z, "One-sided")}
      </td>
      <td>{fixed(record?.median_seconds, 1)}</td>
    </>
  );
}

function Invitation({
  invitation: { name, link },
  onClose,
}: {
  invitation: Schemas["Invitation"];
  onClose: () => void;
}) {
  return (
    <Dialog title={`The link for ${name}`} onClose={onClose}>
      <p class="muted">It is shown only now. It allows voting in this study, and nothing else.</p>
      <Field label="Link" value={link} readOnly onFocus={({ currentTarget }) => currentTarget.select()} />
      <div class="row">
        {navigator.clipboard && (
          <button
            type="button"
            class="button primary"
            onClick={() => navigator.clipboard.writeText(link).then(onClose)}
          >
            Copy and close
          </button>
        )}
        <a class="button" href={link} target="_blank" rel="noreferrer">
          Open it
        </a>
      </div>
    </Dialog>
  );
}
