import { SlidersHorizontal } from "lucide-preact";
import type { ComponentChildren, ComponentProps } from "preact";
import { useState } from "preact/hooks";
import { useMarket } from "../../app/context";
import { parameter } from "../../app/route";
import { Field, NumberField, showing } from "../../parts/Form";
import { readLimits } from "./wish";

/** The fields that `readLimits` reads. Changing one sends its form. On a phone they fold away. */
export function Limits({ children }: { children?: ComponentChildren }) {
  const { say, market } = useMarket();
  const [open, setOpen] = useState(false);
  const set = ["min", "max", "beds", "postal", "near"].filter(parameter).length;
  const { min, max, beds } = readLimits();
  const common: Pick<ComponentProps<"input">, "placeholder" | "onChange"> = {
    placeholder: "Any",
    onChange: ({ currentTarget }) => currentTarget.form?.requestSubmit(),
  };
  return (
    <>
      <button type="button" class="button quiet unfold" aria-expanded={open} onClick={() => setOpen(!open)}>
        <SlidersHorizontal /> Budget and location {set > 0 && <span class="badge">{set}</span>}
      </button>
      <div class="fields">
        <NumberField {...common} label={`Lowest ${say.price}, ${market.currency}`} name="min" value={min} money />
        <NumberField {...common} label={`Highest ${say.price}, ${market.currency}`} name="max" value={max} money />
        <NumberField {...common} label="Bedrooms, at least" name="beds" value={beds} />
        <Field {...common} label="Postal codes" name="postal" ref={showing(parameter("postal"))} />
        {children}
      </div>
    </>
  );
}
