import { useQuery } from "@tanstack/preact-query";
import type { LatLngTuple } from "leaflet";
import { MapPin } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import { data, type Schemas } from "../api/client";
import { api } from "../api/queries";
import { useMarket } from "../app/context";
import { COLOURS } from "./Chart";
import { Dialog } from "./Dialog";
import { Choice } from "./Form";
import { type Draw, MapView } from "./MapView";
import { Empty, Loaded } from "./States";

type Near = Schemas["Near"];

const RADII = [0.5, 1, 2, 5, 10, 25, 50];
const HOMES_DRAWN = 600;
const OUTLYING_SHARE = 0.02;

interface Props {
  near: Near | undefined;
  /** A point alone, with no radius around it. */
  point?: boolean;
  onPick: (near: Near | undefined) => void;
}

/** A button that opens a map on which to choose a place. The market's homes draw the town, tiles or none. */
export function Area(props: Props) {
  const { say } = useMarket();
  const { near, point } = props;
  const [open, setOpen] = useState(false);
  const pick = (chosen: Near | undefined) => {
    setOpen(false);
    props.onPick(chosen);
  };
  const chosen = near && (point ? `${near.latitude}, ${near.longitude}` : `Within ${say.distance(near.radius_km)}`);
  return (
    <div class="field">
      <span aria-hidden="true">Location</span>
      <button type="button" class="button" onClick={() => setOpen(true)}>
        <MapPin /> <span class="unseen">Location:</span> {chosen ?? (point ? "Choose" : "Anywhere")}
      </button>
      {open && (
        <Dialog title="Location" onClose={() => setOpen(false)}>
          <Chooser {...props} onPick={pick} />
        </Dialog>
      )}
    </div>
  );
}

function Chooser({ near, point, onPick }: Props) {
  const { path, say } = useMarket();
  const radii = RADII.map((radius) => Number((radius * say.kmPerUnit).toFixed(3)));
  const [radius, setRadius] = useState(near?.radius_km ?? radii[2] ?? 1);
  const view = useRef<{ centre?: LatLngTuple; zoom?: number }>({ centre: near && [near.latitude, near.longitude] });
  const homes = useQuery({
    queryKey: ["points", path],
    async queryFn() {
      const params = { path, query: { limit: HOMES_DRAWN, has_location: true } };
      const { items } = await data(api.GET("/v1/markets/{market}/listings", { params }));
      return items.map(({ latitude, longitude }) => [latitude, longitude] as LatLngTuple);
    },
  });

  const draw: Draw = (map, L) => {
    const { centre, zoom } = view.current;
    map.fitBounds(mostOf(homes.data ?? []), { maxZoom: 15, animate: false });
    if (centre) map.setView(centre, zoom, { animate: false });
    const dot = { renderer: L.canvas(), interactive: false, stroke: false, fillColor: COLOURS.accent };
    for (const home of homes.data ?? []) L.circleMarker(home, { ...dot, radius: 3, fillOpacity: 0.45 }).addTo(map);
    const look = { interactive: false, color: COLOURS.warm, weight: 2 };
    const marks = [L.circleMarker(map.getCenter(), { ...look, radius: 5, fillOpacity: 1 })];
    if (!point) marks.push(L.circle(map.getCenter(), { ...look, radius: 1000 * radius, fillOpacity: 0.1 }));
    const follow = () => {
      const { lat, lng } = map.getCenter().wrap();
      view.current = { centre: [lat, lng], zoom: map.getZoom() };
      for (const mark of marks) mark.setLatLng(map.getCenter()).addTo(map);
    };
    map.on("move zoomend", follow).on("click", ({ latlng }) => map.panTo(latlng, { animate: false }));
    follow();
  };
  const confirm = () => {
    const [latitude = 0, longitude = 0] = (view.current.centre ?? []).map((degrees) => Number(degrees?.toFixed(5)));
    onPick({ latitude, longitude, radius_km: radius });
  };

  return (
    <Loaded query={homes}>
      {(points) =>
        points.length ? (
          <>
            <p class="muted">Tap a place, or move the map by dragging or with the arrow keys. The dots are homes.</p>
            <MapView name="Map of the market" content={String(radius)} draw={draw} />
            <div class="row baseline">
              {!point && (
                <Choice
                  label="Within"
                  value={String(radius)}
                  options={radii.map((km) => [String(km), say.distance(km)])}
                  onPick={(km) => setRadius(Number(km))}
                />
              )}
              <button type="button" class="button primary" onClick={confirm}>
                Use this place
              </button>
              <button type="button" class="button" onClick={() => onPick(undefined)}>
                Clear
              </button>
            </div>
          </>
        ) : (
          <Empty icon={MapPin} title="These homes have no coordinates">
            Use a postal code, or import a table with latitude and longitude.
          </Empty>
        )
      }
    </Loaded>
  );
}

/** Without the outermost homes, of which a few are often geocoded far away. */
function mostOf(points: LatLngTuple[]): LatLngTuple[] {
  const sorted = (axis: 0 | 1) => points.map((point) => point[axis]).sort((a, b) => a - b);
  const [latitudes, longitudes, cut] = [sorted(0), sorted(1), Math.floor(OUTLYING_SHARE * points.length)];
  return [cut, -1 - cut].map((place) => [latitudes.at(place) ?? 0, longitudes.at(place) ?? 0]);
}
