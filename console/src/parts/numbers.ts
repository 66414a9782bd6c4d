// Numbers as people type them, which is often as the console shows them: 450,000 or 450.000 or €450 000.

const DECIMAL_MARK = (1.5).toLocaleString(undefined, { numberingSystem: "latn" }).charAt(1);
const GROUPED = /^-?[1-9]\d{0,2}(?:([.,])\d{2,3}(?:\1\d{2,3})*)?([.,])\d{3}$/;

/**
 * Undefined if it is no number. In 12.000 the point parts thousands, unless it is the reader's own decimal mark.
 * Money has no three decimals, so then it could be either, and is refused.
 */
export function readNumber(typed: string, money = false): number | undefined {
  const text = typed
    .replace(/[\s'’\p{Sc}]/gu, "")
    .replace(/^\+/, "")
    .replace("−", "-");
  const [, whole = text, fraction = ""] = text.match(/^(.*,\d{3})\.(\d+)$/) ?? text.match(/^(.*\.\d{3}),(\d+)$/) ?? [];
  const [, earlier, last] = whole.match(GROUPED) ?? [];
  const grouped = last && (earlier ? earlier === last : fraction || last !== DECIMAL_MARK);
  if (grouped) return Number(`${whole.replaceAll(last, "")}.${fraction || 0}`);
  if (!/^-?\d*[.,]?\d+$/.test(text) || (last && money)) return undefined;
  return Number(text.replace(",", "."));
}

export const writeNumber = (value: number | null | undefined) => String(value ?? "").replace(".", DECIMAL_MARK);

/** For numbers in the console's own form, as in the address. An empty text is unknown, not zero. */
export const optionalNumber = (text: string | undefined) =>
  text && Number.isFinite(Number(text)) ? Number(text) : undefined;
