import type { Schemas } from "../../api/client";
import { useMarket } from "../../app/context";
import { homeName, percent } from "../../app/wording";
import { Dialog } from "../../parts/Dialog";
import { Field, Form, NumberField, type Values } from "../../parts/Form";
import { optionalNumber } from "../../parts/numbers";
import { choose, readChoices } from "./choices";

/** The broker's own amounts and weight for one comparable. An empty field leaves it to the model. */
export function Adjust({ sale, onClose }: { sale: Schemas["CmaComparable"]; onClose: () => void }) {
  const { say, market } = useMarket();
  const id = sale.listing_id;
  // From the address, since `sale` may be older than the last choice.
  const { weight, amounts } = readChoices().get(id) ?? {};
  const own = new Map(amounts);
  const proposed = new Map(
    sale.adjustments.flatMap(({ name, model_amount }) => (model_amount == null ? [] : [[name, model_amount]])),
  );
  const names = [...new Set([...own.keys(), ...proposed.keys()])];

  function apply(values: Values): void {
    const given = new Map(names.flatMap((name, place) => (values[place] ? [[name, Number(values[place])]] : [])));
    const reason = values.reason || "other";
    if (values.amount) given.set(reason, (given.get(reason) ?? 0) + Number(values.amount));
    const share = optionalNumber(values.weight);
    choose(id, { amounts: [...given], weight: share == null ? undefined : share / 100 });
    onClose();
  }

  return (
    <Dialog title={`Adjust ${homeName(id, sale.facts.address)}`} onClose={onClose}>
      <Form class="stack" onSend={apply}>
        <p class="muted">
          Amounts in {market.currency} are added to its {say.price} of {say.money(sale.price)}: plus where the valued
          home is better. An empty field keeps the model’s amount.
        </p>
        <div class="fields">
          <Field label="A reason of your own" name="reason" placeholder="New roof" />
          <NumberField label="Its amount" name="amount" money signed />
          <NumberField
            label="Weight, %"
            name="weight"
            most={100}
            placeholder={percent(sale.weight)}
            value={weight && Number((100 * weight).toPrecision(6))}
          />
        </div>
        <hr />
        <div class="fields">
          {names.map((name, place) => (
            <NumberField
              key={name}
              label={say.adjustment(name)}
              name={String(place)}
              money
              signed
              placeholder={say.change(proposed.get(name) ?? 0)}
              value={own.get(name)}
            />
          ))}
        </div>
        <button type="submit" class="button primary">
          Apply
        </button>
      </Form>
    </Dialog>
  );
}
