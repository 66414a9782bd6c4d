import type { Schemas } from "../api/client";
import { useMarket } from "../app/context";
import { day, label, percent } from "../app/wording";

/** The share of prices that a range should hold. */
export const COVERAGE = 0.8;

interface Props {
  valuation: Schemas["Valuation"];
  /** Whether the model's sales have dates. Without them it says nothing of when a value holds. */
  dated: boolean;
}

export function Estimate({ valuation, dated }: Props) {
  const { say } = useMarket();
  const { value, low, high, confidence, date, own_sale_excluded } = valuation;
  return (
    <div class="estimate">
      <div class="spread">
        <p class="amount large">{say.about(value)}</p>
        <span class={`tag ${confidence === "low" ? "warm" : "cool"}`}>{label(confidence)} confidence</span>
      </div>
      <div class="range" aria-hidden="true">
        <span style={{ left: `${(100 * (value - low)) / (high - low || 1)}%` }} />
      </div>
      <p class="spread">
        <span>{say.about(low)}</span>
        <span class="unseen">to</span>
        <span>{say.about(high)}</span>
      </p>
      <p class="muted">
        About {percent(COVERAGE)} of such homes close in this range. {dated && `As of ${day(date)}. `}
        {own_sale_excluded && `Its own ${say.deal} was not used.`}
      </p>
    </div>
  );
}
