// The broker's choices about the comparables. They are in the address, so a link repeats them and Back undoes one.
import { go, here, parameter } from "../../app/route";

export interface Choice {
  pinned?: boolean;
  excluded?: boolean;
  weight?: number;
  amounts?: [name: string, amount: number][];
}

/** By listing id. */
export const readChoices = () => new Map<string, Choice>(JSON.parse(parameter("choices") ?? "[]"));

export const isAdjusted = ({ weight, amounts }: Choice = {}) => weight != null || Boolean(amounts?.length);

export const withChoice = (id: string, change: Choice) =>
  readChoices().set(id, { ...readChoices().get(id), ...change });

export const choose = (id: string, change: Choice) =>
  go(here({ choices: JSON.stringify([...withChoice(id, change)]) }));

/** What was chosen about an excluded sale waits for its return. */
export function asRequest(choices: Map<string, Choice>) {
  const used = [...choices].filter(([, { excluded }]) => !excluded);
  return {
    exclude: [...choices].flatMap(([id, { excluded }]) => (excluded ? id : [])),
    pin: used.flatMap(([id, { pinned }]) => (pinned ? id : [])),
    weights: Object.fromEntries(used.flatMap(([id, { weight }]) => (weight == null ? [] : [[id, weight]]))),
    adjustments: Object.fromEntries(
      used.flatMap(([id, { amounts }]) => (amounts?.length ? [[id, Object.fromEntries(amounts)]] : [])),
    ),
  };
}
