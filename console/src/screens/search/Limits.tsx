import { SlidersHorizontal } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useMarket } from "../../app/context";
import { parameter } from "../../app/route";
import { Field, showing } from "../../parts/Form";

/** The fields that `readLimits` reads. Changing one sends its form. On a phone they fold away. */
export function Limits({ children }: { children?: ComponentChildren }) {
  const { say, market } = useMarket();
  const [open, setOpen] = useState(false);
  const set = ["min", "max", "beds", "postal", "near"].filter(parameter).length;
  const field = (name: string, label: string, kind: { type: "number"; min: 0 } | { type: "text" }) => (
    <Field
      {...kind}
      label={label}
      name={name}
      placeholder="Any"
      ref={showing(parameter(name))}
      onChange={({ currentTarget }) => currentTarget.form?.requestSubmit()}
    />
  );
  const amount = { type: "number", min: 0 } as const;
  return (
    <>
      <button type="button" class="button quiet unfold" aria-expanded={open} onClick={() => setOpen(!open)}>
        <SlidersHorizontal /> Budget and location {set > 0 && <span class="badge">{set}</span>}
      </button>
      <div class="fields">
        {field("min", `Lowest ${say.price}, ${market.currency}`, amount)}
        {field("max", `Highest ${say.price}, ${market.currency}`, amount)}
        {field("beds", "Bedrooms, at least", amount)}
        {field("postal", "Postal codes", { type: "text" })}
        {children}
      </div>
    </>
  );
}
