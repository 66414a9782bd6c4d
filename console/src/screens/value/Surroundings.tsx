import type { LatLngTuple, Point } from "leaflet";
import type { Schemas } from "../../api/client";
import { useMarket } from "../../app/context";
import { homeName } from "../../app/wording";
import { COLOURS } from "../../parts/Chart";
import { Section } from "../../parts/Layout";
import { type Draw, MapView, textElement } from "../../parts/MapView";

const RINGS = [0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 25, 50, 100];
const RINGS_DRAWN = 2;
const PIN_PIXELS = 22;

const pointOf = ({ latitude, longitude }: Schemas["Home"]["facts"]): LatLngTuple | undefined =>
  typeof latitude === "number" && typeof longitude === "number" ? [latitude, longitude] : undefined;

/** Rings of distance and each sale's price make the map useful without tiles. */
export function Surroundings({ cma: { subject, comparables }, titled }: { cma: Schemas["Cma"]; titled?: boolean }) {
  const { say } = useMarket();
  const centre = pointOf(subject.facts);
  const sales = comparables.flatMap((sale, place) => {
    const point = pointOf(sale.facts);
    return point ? { ...sale, point, number: place + 1 } : [];
  });
  if (!sales.length) return null;

  const draw: Draw = (map, L) => {
    const mark = (point: LatLngTuple, text: string, className: string, zIndexOffset = 0) => {
      const icon = L.divIcon({ html: textElement(text), className, iconSize: [0, 0] });
      return L.marker(point, { icon, keyboard: false, riseOnHover: true, zIndexOffset }).addTo(map);
    };
    const points = sales.map(({ point }) => point);
    map.fitBounds(centre ? [centre, ...points] : points, { padding: [48, 36], maxZoom: 18, animate: false });
    if (centre) {
      const furthest = Math.max(...points.map((point) => map.distance(centre, point))) / 1000;
      const radii = RINGS.map((ring) => ring * say.kmPerUnit);
      for (const km of radii.slice(0, radii.findIndex((ring) => ring >= furthest) + 1).slice(-RINGS_DRAWN)) {
        const look = { color: COLOURS.grey, weight: 1, dashArray: "4 4", fillOpacity: 0.05, interactive: false };
        const ring = L.circle(centre, { ...look, radius: 1000 * km }).addTo(map);
        const edge = map.getCenter().lat < centre[0] ? ring.getBounds().getSouth() : ring.getBounds().getNorth();
        mark([edge, centre[1]], say.distance(km), "map-label", -1000);
      }
      mark(centre, "This home", "map-pin subject", -500);
    }
    const pins = sales.map(({ point, number, listing_id, facts }) =>
      mark(point, String(number), "map-pin").bindTooltip(textElement(homeName(listing_id, facts.address)), {
        direction: "top",
        offset: [0, -12],
      }),
    );
    // Flats in one building share a point, so a pin that would hide another steps aside.
    function spread(): void {
      const taken: Point[] = [];
      for (const [place, point] of points.entries()) {
        const pixel = map.project(point);
        while (taken.some((other) => other.distanceTo(pixel) < PIN_PIXELS)) pixel.x += 2;
        taken.push(pixel);
        pins[place]?.setLatLng(map.unproject(pixel));
      }
    }
    map.on("zoomend", spread);
    spread();
  };
  const content = JSON.stringify([centre, sales.map(({ number, listing_id }) => [number, listing_id])]);
  const map = (
    <>
      <MapView name="Map of the comparables" content={content} draw={draw} />
      <ul class="row legend">
        {sales.map(({ number, price, distance_km }) => (
          <li key={number}>
            <span class="badge">{number}</span> {say.shortMoney(price)}
            {distance_km != null && <span class="muted"> · {say.distance(distance_km)}</span>}
          </li>
        ))}
      </ul>
    </>
  );
  return titled ? (
    <Section title="Where they are" lead="North is up.">
      {map}
    </Section>
  ) : (
    map
  );
}
