import type { Schemas } from "../../api/client";
import { api, useChange } from "../../api/queries";
import { useSession } from "../../app/context";
import { go, link } from "../../app/route";
import { Choice, Field, Form, type Values } from "../../parts/Form";
import { Heading } from "../../parts/Layout";
import { Fault } from "../../parts/States";

export function NewMarket() {
  const { markets } = useSession();
  const create = useChange(async ({ name: market = "", ...body }: Values) => {
    if (markets.some(({ id }) => id === market)) throw new Error(`There is already a market named ${market}.`);
    await api.PUT("/v1/markets/{market}", { params: { path: { market } }, body: body as Schemas["MarketRequest"] });
  });
  const send = (values: Values) =>
    create.mutateAsync(values).then(
      () => go(link("import", { market: values.name })),
      () => {},
    );
  return (
    <>
      <Heading
        title={markets.length ? "New market" : "Welcome to Fanlight"}
        lead="First name a market: the homes of one place, in one currency. Then bring its table and photos."
      />
      <Form class="panel stack narrow" onSend={send}>
        <Field
          label="Name"
          name="name"
          placeholder="homes"
          pattern="[A-Za-z0-9][A-Za-z0-9_.\-]{0,63}"
          title="Letters a to z, digits, dots, hyphens and underscores, without spaces"
          autocapitalize="none"
          required
        />
        <div class="fields">
          <Field
            label="Currency"
            name="currency"
            placeholder="USD"
            pattern="[A-Za-z]{3}"
            title="Three letters, such as USD or EUR"
            required
          />
          <Choice
            label="Areas in"
            name="area_unit"
            options={[
              ["m2", "Square metres"],
              ["sqft", "Square feet"],
            ]}
          />
          <Choice
            label="Homes are"
            name="kind"
            options={[
              ["sale", "Sold"],
              ["rent", "Let"],
            ]}
          />
        </div>
        <p class="muted">These three cannot change once the market holds homes.</p>
        <Fault error={create.error} />
        <button type="submit" class="button primary" disabled={create.isPending}>
          Create the market
        </button>
      </Form>
    </>
  );
}
