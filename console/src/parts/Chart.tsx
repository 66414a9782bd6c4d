import type { ChartConfiguration } from "chart.js";
import { useEffect, useRef } from "preact/hooks";
import { useLibrary } from "./library";

export const COLOURS = { accent: "#17566b", warm: "#b5651d", faint: "#17566b55", grey: "#8a969d" };

const load = () => import("./charting");

interface Props {
  /** What the chart shows, for those who cannot see it. */
  summary: string;
  config: ChartConfiguration<"bar"> | ChartConfiguration<"scatter">;
  height?: number;
}

export function Chart({ summary, config, height = 300 }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const library = useLibrary(load);
  const content = JSON.stringify(config);
  useEffect(() => {
    const chart = library && canvas.current && new library.Chart(canvas.current, config as ChartConfiguration);
    return () => chart?.destroy();
  }, [library, content]);
  return (
    <div class="chart" style={{ height: `${height}px` }} role="img" aria-label={summary} aria-busy={!library}>
      <canvas ref={canvas} />
    </div>
  );
}

const NAMES = { widest: 230, share: 0.42, pixelsPerLetter: 6.4 };

const DIGIT_PIXELS = 7.2;

export interface Bar {
  name: string;
  /** It follows the name, or stands under it where there is no room. */
  detail?: string;
  value: number;
  text: string;
}

/** Horizontal bars, each with its name on the left and its amount on the right. */
export function Bars({ title, bars }: { title: string; bars: Bar[] }) {
  const lines = bars.map(({ name, detail }) => (detail ? [name, detail] : [name]));
  const names = lines.map((parts) => parts.join(", "));
  const longest = Math.max(...names.map(({ length }) => length));
  // Left to itself, Chart.js gives the names a quarter of the width, and cuts off their beginnings.
  const room = (width: number) => Math.min(NAMES.widest, NAMES.share * width, (longest + 3) * NAMES.pixelsPerLetter);
  const side = { type: "category", grid: { display: false }, border: { display: false } } as const;
  const config: ChartConfiguration<"bar"> = {
    type: "bar",
    data: {
      labels: names,
      datasets: [
        {
          data: bars.map(({ value }) => value),
          backgroundColor: bars.map(({ value }) => (value < 0 ? COLOURS.warm : COLOURS.accent)),
          maxBarThickness: 16,
        },
      ],
    },
    options: {
      indexAxis: "y",
      events: [],
      scales: {
        x: { display: false, bounds: "data" },
        y: {
          ...side,
          afterFit(scale) {
            scale.width = room(scale.chart.width);
          },
          ticks: {
            autoSkip: false,
            callback(_, place) {
              const most = Math.round(room(this.chart.width) / NAMES.pixelsPerLetter) - 2;
              const whole = names[place] ?? "";
              if (whole.length <= most) return whole;
              return lines[place]?.map((line) => (line.length > most ? `${line.slice(0, most - 1)}…` : line));
            },
          },
        },
        amounts: {
          ...side,
          position: "right",
          offset: true,
          labels: bars.map(({ text }) => text),
          afterFit(scale) {
            scale.width = 14 + DIGIT_PIXELS * Math.max(...bars.map(({ text }) => text.length));
          },
        },
      },
    },
  };
  const summary = `${title}. ${bars.map(({ text }, place) => `${names[place]}: ${text}`).join("; ")}`;
  const rowHeight = bars.some(({ detail }) => detail) ? 32 : 28;
  return <Chart summary={summary} config={config} height={rowHeight * bars.length + 8} />;
}
