// The broker's choices about the comparables. They are kept in the address, so a link repeats the analysis.
import type { Schemas } from "../../api/client";
import { go, here, parameter } from "../../app/route";

export type Choices = Required<Pick<Schemas["CmaRequest"], "pin" | "exclude" | "weights" | "adjustments">>;

export function readChoices(): Choices {
  return { pin: [], exclude: [], weights: {}, adjustments: {}, ...JSON.parse(parameter("choices") ?? "{}") };
}

interface Choice {
  as?: "pin" | "exclude";
  weight?: number;
  amounts?: Record<string, number>;
}

/** Replaces all that was chosen about one comparable. */
export function choose(id: string, { as, weight, amounts = {} }: Choice): void {
  const now = readChoices();
  const list = (name: "pin" | "exclude") => [
    ...now[name].filter((other) => other !== id),
    ...(as === name ? [id] : []),
  ];
  const next: Choices = {
    pin: list("pin"),
    exclude: list("exclude"),
    // JSON leaves out what is undefined.
    weights: { ...now.weights, [id]: weight as number },
    adjustments: { ...now.adjustments, [id]: (Object.keys(amounts).length ? amounts : undefined) as typeof amounts },
  };
  go(here({ choices: JSON.stringify(next) }), "replaceState");
}
