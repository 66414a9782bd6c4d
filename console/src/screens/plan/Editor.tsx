// The drawing board. Positions on it are pixels, so that handles keep their size at any scale.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { number } from "../../app/wording";
import { after, bounds, type Corner, middle, type Outline, type Place, type Point, replace } from "./outline";

const SNAP = 0.1;
const SNAP_WHILE_DRAWING = 0.5;
const MARGIN = 44;
const SHORTEST_LABELLED_WALL = 48;
const EMPTY_BOARD = { left: 0, bottom: 0, width: 14, height: 10 };
const STEPS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

const snap = (value: number, step: number) => Number((Math.round(value / step) * step).toFixed(3));
const metres = (length: number) => `${number(length, { maximumFractionDigits: 1 })} m`;

interface Props {
  outline: Outline;
  /** The one ring is still open, and a tap adds a corner to it. */
  drawing: boolean;
  north: number | undefined;
  selected: Place | undefined;
  onSelect: (place: Place) => void;
  /** `continued` marks the later moves of one drag. */
  onChange: (outline: Outline, continued?: boolean) => void;
  onClose: () => void;
  onRemove: (place: Place) => void;
}

export function Editor({ outline, drawing, north, selected, onSelect, onChange, onClose, onRemove }: Props) {
  const board = useRef<SVGSVGElement>(null);
  const [size, setSize] = useState({ width: 600, height: 400 });
  useLayoutEffect(() => {
    const watcher = new ResizeObserver(
      ([entry]) => entry && setSize({ width: entry.contentRect.width, height: entry.contentRect.height }),
    );
    if (board.current) watcher.observe(board.current);
    return () => watcher.disconnect();
  }, []);

  // The view holds still during a drag, or the corner would run from the pointer.
  const [drag, setDrag] = useState<{ view: typeof EMPTY_BOARD; moved?: boolean }>();
  const view = drag?.view ?? (drawing ? EMPTY_BOARD : bounds(outline.flat()));
  const scale = Math.min(
    (size.width - 2 * MARGIN) / (view.width || 1),
    (size.height - 2 * MARGIN) / (view.height || 1),
  );
  const origin = {
    x: size.width / 2 - scale * (view.left + view.width / 2),
    y: size.height / 2 + scale * (view.bottom + view.height / 2),
  };
  const pixel = ({ x, y }: Point) => ({ x: origin.x + scale * x, y: origin.y - scale * y });
  function under({ clientX, clientY }: MouseEvent, step: number): Point {
    const { left = 0, top = 0 } = board.current?.getBoundingClientRect() ?? {};
    return { x: snap((clientX - left - origin.x) / scale, step), y: snap((origin.y - clientY + top) / scale, step) };
  }
  const path = outline.map(
    (ring) =>
      ring.map((point, index) => `${index ? "L" : "M"}${pixel(point).x} ${pixel(point).y}`).join("") +
      (drawing ? "" : "Z"),
  );
  const each = outline.flatMap((points, ring) =>
    points.map((point, corner) => ({ point, next: after(points, corner), place: { ring, corner } })),
  );

  function wall({ point, next, place }: (typeof each)[number], index: number) {
    const [from, to] = [pixel(point), pixel(next)];
    const length = Math.hypot(next.x - point.x, next.y - point.y);
    const toggle = () => onChange(replace(outline, place, { ...point, outer: !point.outer }));
    const angle = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    return (
      <g
        key={index}
        class="wall"
        role="switch"
        tabindex={0}
        aria-checked={Boolean(point.outer)}
        aria-label={`Wall ${index + 1}, ${metres(length)}, faces outdoors`}
        onClick={toggle}
        onKeyDown={(event) => {
          if (event.key !== " " && event.key !== "Enter") return;
          event.preventDefault();
          toggle();
        }}
      >
        <rect
          y={-14}
          width={length * scale}
          height={28}
          transform={`translate(${from.x} ${from.y}) rotate(${angle})`}
        />
        <line x1={from.x} y1={from.y} x2={to.x} y2={to.y} />
        {length * scale > SHORTEST_LABELLED_WALL && <text {...middle(from, to)}>{metres(length)}</text>}
      </g>
    );
  }

  function corner({ point, place }: (typeof each)[number], index: number) {
    const move = (to: Partial<Corner>, continued?: boolean) =>
      onChange(replace(outline, place, { ...point, ...to }), continued);
    const { x, y } = pixel(point);
    const chosen = selected?.ring === place.ring && selected.corner === place.corner;
    return (
      // biome-ignore lint/a11y/useSemanticElements: SVG has no button
      <g
        key={index}
        class={chosen ? "corner selected" : "corner"}
        role="button"
        tabindex={0}
        aria-label={`Corner ${index + 1}, at ${metres(point.x)} and ${metres(point.y)}`}
        transform={`translate(${x} ${y})`}
        onFocus={() => onSelect(place)}
        onClick={(event) => {
          event.stopPropagation();
          if (drawing && index === 0) onClose();
        }}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          onSelect(place);
          if (!drawing) setDrag({ view });
        }}
        onPointerMove={(event) => {
          if (!drag || !event.currentTarget.hasPointerCapture(event.pointerId)) return;
          move(under(event, SNAP), drag.moved);
          setDrag({ ...drag, moved: true });
        }}
        onLostPointerCapture={() => setDrag(undefined)}
        onKeyDown={(event) => {
          const [step, stride] = [STEPS[event.key], event.shiftKey ? 1 : SNAP];
          if (event.key === "Delete" || event.key === "Backspace") onRemove(place);
          if (!step) return;
          event.preventDefault();
          move(
            { x: snap(point.x + stride * step[0], 0.001), y: snap(point.y + stride * step[1], 0.001) },
            event.repeat,
          );
        }}
      >
        <circle r={20} />
        <circle r={7} />
      </g>
    );
  }

  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: by keyboard, one starts from the example and moves its corners
    // biome-ignore lint/a11y/useSemanticElements: SVG has no fieldset
    <svg
      ref={board}
      class={drawing ? "board drawing" : "board"}
      role="group"
      aria-label="The outline"
      onClick={(event) => drawing && onChange([[...(outline[0] ?? []), under(event, SNAP_WHILE_DRAWING)]])}
    >
      <pattern id="metre" patternUnits="userSpaceOnUse" {...origin} width={scale} height={scale}>
        <path class="rule" d={`M0 ${scale}V0H${scale}`} />
      </pattern>
      <rect width="100%" height="100%" fill={scale > 4 ? "url(#metre)" : "none"} />
      <path class="floor" d={path.join("")} />
      {!drawing && each.map(wall)}
      {each.map(corner)}
      {north != null && (
        <g class="north" transform={`translate(${size.width - 24} 26) rotate(${north})`}>
          <path d="M0 -18L6 -4H-6Z" />
          <text y={6}>N</text>
        </g>
      )}
    </svg>
  );
}
