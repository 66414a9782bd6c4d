import { useQuery } from "@tanstack/preact-query";
import { useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { reportQuery } from "../../api/reads";
import { useMarket } from "../../app/context";
import { go, link, parameter } from "../../app/route";
import { AREAS, type Fact, isArea, isMoney, label } from "../../app/wording";
import { Area } from "../../parts/Area";
import { Field, Form, NumberField, type Values } from "../../parts/Form";
import { Section } from "../../parts/Layout";
import { optionalNumber, readNumber, writeNumber } from "../../parts/numbers";
import { SearchField } from "../../parts/SearchField";
import { Loaded } from "../../parts/States";

type Property = Schemas["Property"];

const NUMBERS = [...AREAS, "rooms", "bedrooms", "bathrooms", "year_built", "floor", "monthly_fee"] as const;
const TEXTS = ["property_type", "postal_code", "address"] as const;
const ATTRIBUTE = "attributes.";
const DERIVED = /^(outline|photos)\.|^(latitude|longitude|list_price|status)$/;

export function Describe({ modelId }: { modelId: string }) {
  const { market } = useMarket();
  const report = useQuery(reportQuery(market.id, modelId));
  return (
    <>
      <Section title="A home in this market" lead="A stored home is valued with its photos too." panel>
        <Form class="row ask" role="search" onSend={({ text }) => go(link("homes", { text }))}>
          <SearchField label="Address or id" placeholder="Part of an address or an id" />
          <button type="submit" class="button">
            Find
          </button>
        </Form>
      </Section>
      <Section title="Or any home" lead="Give what you know. The rest is estimated, and widens the range." panel>
        <Loaded query={report}>{({ data }) => <Facts columns={data.columns} />}</Loaded>
      </Section>
    </>
  );
}

/** Asks for the facts that the model learned from. */
function Facts({ columns }: { columns: string[] }) {
  const { say } = useMarket();
  const before: Property = JSON.parse(parameter("facts") ?? "{}");
  const { latitude, longitude } = before;
  const [near, setNear] = useState(
    latitude != null && longitude != null ? { latitude, longitude, radius_km: 1 } : undefined,
  );
  const own = new Set<string>([...NUMBERS, ...TEXTS]);
  const attributes = columns
    .filter((name) => !own.has(name) && !DERIVED.test(name))
    .map((name) => name.replace(ATTRIBUTE, ""));

  function send(values: Values): void {
    const facts: Property = {
      ...Object.fromEntries(NUMBERS.map((name) => [name, optionalNumber(values[name])])),
      ...Object.fromEntries(TEXTS.map((name) => [name, values[name] || undefined])),
      latitude: near?.latitude,
      longitude: near?.longitude,
      attributes: Object.fromEntries(
        attributes.flatMap((name) => (values[ATTRIBUTE + name] ? [[name, typed(values[ATTRIBUTE + name] ?? "")]] : [])),
      ),
    };
    go(link("value", { facts: JSON.stringify(facts) }));
  }

  return (
    <Form class="stack" onSend={send}>
      <div class="fields">
        {NUMBERS.filter((name) => columns.includes(name)).map((name) => (
          <NumberField
            key={name}
            label={label(name) + (isArea(name) ? `, ${say.areaUnit}` : "")}
            name={name}
            money={isMoney(name)}
            signed={name === "floor"}
            value={before[name]}
          />
        ))}
        {TEXTS.filter((name) => name !== "property_type" || columns.includes(name)).map((name) => (
          <Field key={name} label={label(name)} name={name} defaultValue={before[name] ?? ""} />
        ))}
        <Area point near={near} onPick={setNear} />
      </div>
      {attributes.length > 0 && (
        <details>
          <summary>More facts</summary>
          <div class="fields">
            {attributes.map((name) => (
              <Field
                key={name}
                label={label(name)}
                name={ATTRIBUTE + name}
                defaultValue={written(before.attributes?.[name])}
              />
            ))}
          </div>
        </details>
      )}
      <button type="submit" class="button primary">
        Value this home
      </button>
    </Form>
  );
}

/** As an import would read the cell. A leading zero marks a code. */
function typed(text: string): boolean | number | string {
  if (/^(yes|true|no|false)$/i.test(text)) return /^(yes|true)$/i.test(text);
  return /^0\d/.test(text) ? text : (readNumber(text) ?? text);
}

const written = (value: Fact) => (typeof value === "number" ? writeNumber(value) : String(value ?? ""));
