// An outline in metres, with +y up: its outer ring, then any holes.
import { wktToGeoJSON } from "betterknown";
import type { Schemas } from "../../api/client";

export interface Point {
  x: number;
  y: number;
}

export interface Corner extends Point {
  /** The wall from this corner to the next faces outdoors. */
  outer?: boolean;
}

export type Outline = Corner[][];
export type Place = { ring: number; corner: number };

export const METRES = { m: 1, cm: 0.01, mm: 0.001, ft: 0.3048, in: 0.0254 };
export type Unit = keyof typeof METRES;

export const EXAMPLE: Outline = [
  [
    { x: 0, y: 0, outer: true },
    { x: 11, y: 0, outer: true },
    { x: 11, y: 5 },
    { x: 7, y: 5 },
    { x: 7, y: 8 },
    { x: 0, y: 8 },
  ],
];

export const after = (ring: Corner[], corner: number) => ring[(corner + 1) % ring.length] as Corner;

export const middle = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

/** The outline with one corner replaced by none, one or several. */
export const replace = (outline: Outline, { ring, corner }: Place, ...corners: Corner[]): Outline =>
  outline.map((points, index) => (index === ring ? points.toSpliced(corner, 1, ...corners) : points));

export function bounds(points: Point[]) {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, bottom] = [Math.min(...xs), Math.min(...ys)];
  return { left, bottom, width: Math.max(...xs) - left, height: Math.max(...ys) - bottom };
}

export function asItem(outline: Outline): Schemas["Item-Input"] {
  const walls = outline.flat().map(({ outer }) => Boolean(outer));
  return {
    outline: outline.map((ring) => ring.map(({ x, y }) => [x, y])),
    // With none marked, the outer walls are unknown.
    outer_walls: walls.includes(true) ? walls : undefined,
  };
}

/** From WKT, GeoJSON, a list of points or rings, or an item of the API. */
export function readOutline(text: string, unit: Unit = "m"): Outline {
  let rings: unknown;
  try {
    rings = ringsOf(/^\s*[[{]/.test(text) ? JSON.parse(text) : text);
  } catch {
    rings = null;
  }
  const isPoint = (point: unknown) => Array.isArray(point) && Number.isFinite(point[0]) && Number.isFinite(point[1]);
  const isRing = (ring: unknown) => Array.isArray(ring) && ring.length >= 3 && ring.every(isPoint);
  if (!Array.isArray(rings) || !rings.length || !rings.every(isRing)) {
    throw new Error("This is not one outline. Give a DXF drawing, or one polygon as WKT, GeoJSON or a list of points.");
  }
  return (rings as [number, number][][]).map((ring) => {
    const open = String(ring[0]) === String(ring.at(-1)) ? ring.slice(0, -1) : ring;
    return open.map(([x, y]) => ({ x: x * METRES[unit], y: y * METRES[unit] }));
  });
}

function ringsOf(shape: unknown): unknown {
  if (typeof shape === "string") return ringsOf(wktToGeoJSON(shape));
  if (Array.isArray(shape)) return typeof shape[0][0] === "number" ? [shape] : shape;
  const { type, coordinates, features, geometry, outline } = shape as Record<string, unknown>;
  const one = (parts: unknown) => (Array.isArray(parts) && parts.length === 1 ? parts[0] : null);
  if (type === "Polygon") return coordinates;
  return type === "MultiPolygon" ? one(coordinates) : ringsOf(geometry ?? outline ?? one(features));
}
