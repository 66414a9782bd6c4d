import type { Schemas } from "../../api/client";
import { useMarket } from "../../app/context";
import { homeName, label, percent } from "../../app/wording";
import { Dialog } from "../../parts/Dialog";
import { Field, Form, optionalNumber, type Values } from "../../parts/Form";
import { choose, readChoices } from "./choices";

/** The broker's own amounts and weight for one comparable. An empty field leaves it to the model. */
export function Adjust({ sale, onClose }: { sale: Schemas["CmaComparable"]; onClose: () => void }) {
  const { say, market } = useMarket();
  const id = sale.listing_id;
  const weight = new Map(Object.entries(readChoices().weights)).get(id);

  function apply(values: Values): void {
    const lines = [
      ...sale.adjustments.map(({ name }, place) => [name, values[place]]),
      [values.reason || "other", values.amount],
    ];
    const amounts = Object.fromEntries(lines.flatMap(([name, text]) => (text ? [[name, Number(text)]] : [])));
    const share = optionalNumber(values.weight);
    choose(id, { as: "pin", amounts, weight: share == null ? undefined : share / 100 });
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
          <Field label="Its amount" name="amount" type="number" />
          <Field
            label="Weight, %"
            name="weight"
            type="number"
            min={0}
            max={100}
            placeholder={percent(sale.weight)}
            defaultValue={weight == null ? "" : String(Number((100 * weight).toPrecision(6)))}
          />
        </div>
        <hr />
        <div class="fields">
          {sale.adjustments.map(({ name, amount, model_amount, overridden }, place) => (
            <Field
              key={name}
              label={label(name)}
              name={String(place)}
              type="number"
              placeholder={say.change(model_amount ?? 0)}
              defaultValue={overridden ? String(amount) : ""}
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
