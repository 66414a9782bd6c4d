// Numbers, money, dates and names as a reader expects them.
import type { Schemas } from "../api/client";

export const UNKNOWN = "–";
const KM_PER_MILE = 1.609344;
export const AREAS = ["living_area", "plot_area"] as const;
const MONEY = ["price", "list_price", "monthly_fee"];

export const isArea = (name: string) => AREAS.some((area) => area === name);
export const isMoney = (name: string) => MONEY.includes(name);

type Amount = number | null | undefined;
export type Fact = string | boolean | Amount;

export const number = (value: Amount, options?: Intl.NumberFormatOptions) =>
  value == null ? UNKNOWN : value.toLocaleString(undefined, options).replace("-", "−");

export const fixed = (value: Amount, digits: number) =>
  number(value, { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const percent = (share: Amount, digits = 0) =>
  number(share, { style: "percent", minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = (amount: number, noun: string) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const day = (date: string | null | undefined) =>
  date ? new Date(date).toLocaleDateString(undefined, { dateStyle: "medium", timeZone: "UTC" }) : UNKNOWN;

export const month = (date: string | number) =>
  new Date(date).toLocaleDateString(undefined, { month: "short", year: "numeric", timeZone: "UTC" });

export const moment = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const words = (name: string) => name.replaceAll("_", " ").replace("outline.", "from the outline: ");

export const label = (name: string) => words(name).replace(/^./, (first) => first.toUpperCase());

export const homeName = (id: string, address?: Fact) => (address ? String(address) : `Home ${id}`);

export function wording({ currency, area_unit, kind }: Schemas["Market"]) {
  const cash = (amount: Amount, options: Intl.NumberFormatOptions) =>
    number(amount, { style: "currency", currency, ...options });
  const money = (amount: Amount) => cash(amount, { maximumFractionDigits: Math.abs(amount ?? 0) < 100 ? 2 : 0 });
  const areaUnit = area_unit === "m2" ? "m²" : "sq ft";
  const area = (amount: number) => `${number(amount, { maximumFractionDigits: amount < 100 ? 1 : 0 })}\xa0${areaUnit}`;
  const [distanceUnit, kmPerUnit] = area_unit === "m2" ? ["km", 1] : ["mi", KM_PER_MILE];
  return {
    areaUnit,
    area,
    kmPerUnit,
    money,
    deal: kind === "rent" ? "letting" : "sale",
    closed: kind === "rent" ? "Let" : "Sold",
    price: kind === "rent" ? "rent" : "price",
    adjustment: (name: string) => (name === "date" ? "Market change since then" : label(name)),
    /** An estimate, without the digits that no valuation can support. */
    about: (amount: number) => cash(amount, { maximumSignificantDigits: 3 }),
    shortMoney: (amount: number) => cash(amount, { notation: "compact", maximumSignificantDigits: 3 }),
    change: (amount: number) => cash(amount, { maximumFractionDigits: 0, signDisplay: "exceptZero" }),
    distance: (km: Amount) =>
      km == null ? UNKNOWN : `${number(km / kmPerUnit, { maximumSignificantDigits: 2 })}\xa0${distanceUnit}`,
    fact(name: string, value: Fact): string {
      if (typeof value === "boolean" || value === "true" || value === "false") {
        return String(value) === "true" ? "Yes" : "No";
      }
      if (typeof value !== "number") return value || UNKNOWN;
      if (isMoney(name)) return money(value);
      // Years and codes take no separator.
      return isArea(name) ? area(value) : number(value, { useGrouping: Math.abs(value) >= 100_000 });
    },
  };
}
