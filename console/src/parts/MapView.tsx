import type * as Leaflet from "leaflet";
import { useEffect, useRef } from "preact/hooks";
import { useMarket, useSession } from "../app/context";
import { useLibrary } from "./library";

export type Draw = (map: Leaflet.Map, L: typeof Leaflet) => void;

const load = async () => (await import("leaflet")).default;

/** Leaflet takes a string as HTML, so text is handed to it in an element. */
export const textElement = (textContent: string) => Object.assign(document.createElement("span"), { textContent });

/** A map with a scale, and tiles if the server names some. It is drawn anew when `content` changes. */
export function MapView({ name, content, draw }: { name: string; content: string; draw: Draw }) {
  const { map_tiles, map_attribution } = useSession();
  const metric = useMarket().market.area_unit === "m2";
  const element = useRef<HTMLElement>(null);
  const L = useLibrary(load);
  useEffect(() => {
    if (!L || !element.current) return;
    // A zoom that is still moving when its map is removed throws.
    const options = { maxZoom: 19, zoomSnap: 0.25, zoomAnimation: false, scrollWheelZoom: false };
    const map = L.map(element.current, { ...options, attributionControl: Boolean(map_tiles) });
    if (map_tiles) {
      map.attributionControl.setPrefix(false);
      const attribution = textElement(map_attribution).innerHTML;
      // Tile servers ask to be told which site uses them.
      L.tileLayer(map_tiles, { attribution, maxZoom: options.maxZoom, referrerPolicy: "strict-origin" }).addTo(map);
    }
    L.control.scale({ metric, imperial: !metric }).addTo(map);
    draw(map, L);
    return () => void map.remove();
  }, [L, content]);
  return <section ref={element} class="map" aria-label={name} aria-busy={!L} />;
}
