// What the user is looking for, as the address holds it.
import type { Schemas } from "../../api/client";
import { parameter, route } from "../../app/route";
import { optionalNumber } from "../../parts/numbers";

const uploads = new Map<string, File>();

/** The address can name a photo but not hold it, so the photo lasts until the page is loaded again. */
export function holdPhoto(file: File): string {
  const name = Date.now().toString(36);
  uploads.set(name, file);
  return name;
}

export function readNear(): Schemas["Near"] | undefined {
  const [latitude, longitude, radius_km] = (parameter("near")?.split(",") ?? []).map(optionalNumber);
  return latitude != null && longitude != null && radius_km ? { latitude, longitude, radius_km } : undefined;
}

/** The filters that searching and browsing share. */
export function readLimits() {
  const [min, max, beds] = ["min", "max", "beds"].map((name) => optionalNumber(parameter(name)));
  const postal = (parameter("postal") ?? "").split(/[,;]/).flatMap((code) => code.trim() || []);
  return { min, max, beds, postal: postal.length ? postal : undefined };
}

/** Those limits, as the list of a market's homes takes them. */
export function readListFilters() {
  const { min, max, beds, postal } = readLimits();
  return { min_price: min, max_price: max, min_bedrooms: beds, postal_code: postal };
}

export const anySet = (filters: object) => Object.values(filters).some((value) => value != null);

export function readWish() {
  const { min, max, beds, postal } = readLimits();
  const photo = uploads.get(parameter("photo") ?? "");
  const query = {
    text: parameter("text"),
    like: route.value.parameters.getAll("like"),
    unlike: route.value.parameters.getAll("unlike"),
    listing_id: parameter("home"),
    filter: {
      price: (min ?? max) == null ? undefined : { min, max },
      bedrooms: beds ? { min: beds } : undefined,
      postal_code: postal,
      near: readNear(),
    },
  } satisfies Schemas["SearchQuery"];
  const asked = Boolean(photo || query.text || query.listing_id || query.like.length || query.unlike.length);
  return { photo, query, asked };
}

export type Wish = ReturnType<typeof readWish>;
