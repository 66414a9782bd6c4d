import type { Schemas } from "../../api/client";
import { useMarket } from "../../app/context";
import { label, words } from "../../app/wording";
import { Bars } from "../../parts/Chart";
import { Section } from "../../parts/Layout";

const NAMED = 10;

export const total = (lines: { amount: number }[]) => lines.reduce((sum, { amount }) => sum + amount, 0);

/** The first contribution is the typical home, and the others follow by size. */
export function Drivers({ contributions: [typical, ...lines] }: { contributions: Schemas["Contribution"][] }) {
  const { say } = useMarket();
  const named = lines.slice(0, NAMED).map(({ name, room, value, amount }) => ({
    name: label(name),
    detail: room ? words(room) : value == null ? undefined : say.fact(name, value),
    amount,
  }));
  if (lines.length > NAMED) named.push({ name: "All else", detail: undefined, amount: total(lines.slice(NAMED)) });
  return (
    <Section title="What drives it" lead={typical && `From a typical home at ${say.money(typical.amount)}.`} panel>
      <Bars
        title="What drives the estimate"
        bars={named.map(({ amount, ...names }) => ({ ...names, value: amount, text: say.change(amount) }))}
      />
    </Section>
  );
}
