import { keepPreviousData, useMutation, useQuery } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import { data, type Schemas } from "../../api/client";
import { api } from "../../api/queries";
import { useMarket } from "../../app/context";
import { go, here, link, parameter } from "../../app/route";
import { count, homeName } from "../../app/wording";
import { COVERAGE, Estimate } from "../../parts/Estimate";
import { Field, Form, type Values } from "../../parts/Form";
import { cover, keyFacts } from "../../parts/HomeCard";
import { Heading, Section } from "../../parts/Layout";
import { optionalNumber } from "../../parts/numbers";
import { Photo } from "../../parts/Photo";
import { Report } from "../../parts/Report";
import { Fault, Loaded, Notes } from "../../parts/States";
import { asRequest, choose, readChoices, withChoice } from "./choices";
import { Drivers } from "./Drivers";
import { Grid } from "./Grid";
import { Surroundings } from "./Surroundings";

type Request = Schemas["CmaRequest"];

const USUAL_COUNT = 5;

interface Props {
  model: { id: string; last_sale: string | null };
  subject: Pick<Request, "listing_id" | "property">;
}

export function Analysis({ model, subject }: Props) {
  const { path, say } = useMarket();
  const comparables = optionalNumber(parameter("count")) ?? USUAL_COUNT;
  const body = { model_id: model.id, ...subject, ...asRequest(readChoices()), comparables, coverage: COVERAGE };
  const analysis = useQuery({
    queryKey: ["analysis", path, body],
    placeholderData: keepPreviousData,
    queryFn: ({ signal }) => data(api.POST("/v1/markets/{market}/cma", { params: { path }, body, signal })),
  });
  const id = subject.listing_id;
  const facts = analysis.data?.subject.facts ?? subject.property ?? {};

  return (
    <>
      <Heading
        title={id ? homeName(id, facts.address) : String(facts.address ?? "The home you described")}
        lead={keyFacts(facts, say)}
      >
        {parameter("choices") && (
          <button type="button" class="button" onClick={() => go(here({ choices: null }))}>
            Undo my choices
          </button>
        )}
        <a class="button" href={id ? link("listing", { id }) : here({ edit: "yes" })}>
          {id ? "See the listing" : "Change the facts"}
        </a>
        <Printed request={body} />
      </Heading>
      <Loaded query={analysis}>
        {(cma) => (
          <div class="stack loose" aria-busy={analysis.isPlaceholderData}>
            <Summary cma={cma} dated={Boolean(model.last_sale)} />
            <Notes notes={cma.warnings} />
            <Comparables cma={cma} request={body} />
            {cma.subject.photos.length > 0 && <Surroundings cma={cma} titled />}
          </div>
        )}
      </Loaded>
    </>
  );
}

function Summary({ cma, dated }: { cma: Schemas["Cma"]; dated: boolean }) {
  const photo = cover(cma.subject.photos);
  return (
    <div class="columns even">
      <Section title="Estimate" panel>
        <Estimate valuation={cma.model_valuation} dated={dated} />
        {photo ? (
          <div class="banner">
            <Photo id={photo.id} alt="The home" size="image" />
          </div>
        ) : (
          <Surroundings cma={cma} />
        )}
      </Section>
      <Drivers contributions={cma.model_valuation.contributions ?? []} />
    </div>
  );
}

function Comparables({ cma, request }: { cma: Schemas["Cma"]; request: Request }) {
  const { path, say } = useMarket();
  // The server is asked first, so that a mistyped id does not take the analysis with it.
  const add = useMutation({
    async mutationFn(id: string) {
      const pinned = { pinned: true, excluded: false };
      await api.POST("/v1/markets/{market}/cma", {
        params: { path },
        body: { ...request, ...asRequest(withChoice(id, pinned)) },
      });
      choose(id, pinned);
    },
  });
  const lead = (
    <span role="status">
      After adjustment, {count(cma.comparables.length, say.deal)} point to <b>{say.about(cma.value)}</b>. Your choices
      move this figure, and not the estimate.
    </span>
  );
  const amount = (
    <select
      aria-label="How many comparables"
      value={request.comparables}
      onChange={({ currentTarget }) => go(here({ count: currentTarget.value }), "replaceState")}
    >
      {[3, 4, USUAL_COUNT, 6, 8, 10].map((option) => (
        <option key={option} value={option}>
          {count(option, say.deal)}
        </option>
      ))}
    </select>
  );
  return (
    <Section title="Comparables" lead={lead} actions={amount}>
      <Grid cma={cma} />
      <div class="row">
        {request.exclude?.map((id) => (
          <button key={id} type="button" class="button" onClick={() => choose(id, { excluded: false })}>
            Bring back {homeName(id)}
          </button>
        ))}
      </div>
      <Form class="row baseline" onSend={({ id = "" }, form) => add.mutate(id, { onSuccess: () => form.reset() })}>
        <Field label={`Add a ${say.deal} by its listing id`} name="id" required />
        <button type="submit" class="button">
          Add
        </button>
      </Form>
      <Fault error={add.error} />
    </Section>
  );
}

function Printed({ request }: { request: Request }) {
  const { path } = useMarket();
  const [wording, setWording] = useState<Values>({});
  const body = { ...request, ...Object.fromEntries(Object.entries(wording).filter(([, text]) => text)) };
  const get = () => api.POST("/v1/markets/{market}/cma/page", { params: { path }, body, parseAs: "text" });
  const field = (name: string, label: string) => (
    <Field
      label={label}
      name={name}
      defaultValue={wording[name] ?? ""}
      onChange={({ currentTarget }) => setWording({ ...wording, [name]: currentTarget.value.trim() })}
    />
  );
  return (
    <Report primary title="Report" get={get} version={JSON.stringify(body)}>
      <div class="fields">
        {field("prepared_for", "Prepared for")}
        {field("prepared_by", "Prepared by")}
        {field("remarks", "Remarks")}
      </div>
    </Report>
  );
}
