import type { ChartDataset } from "chart.js";
import { useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { useMarket } from "../../app/context";
import { fixed, label, month } from "../../app/wording";
import { Chart, COLOURS } from "../../parts/Chart";
import { Section } from "../../parts/Layout";

export function Fit({ sales }: { sales: Schemas["TestedSale"][] }) {
  const { say } = useMarket();
  const amounts = sales.flatMap(({ price, value }) => [price, value]);
  const [min, max] = [0.9 * Math.min(...amounts), 1.1 * Math.max(...amounts)];
  // The same round amounts on both axes: 1, 2 and 5 of each power of ten, or all nine in a narrow range.
  const steps = max > 8 * min ? [1, 2, 5] : [1, 2, 3, 4, 5, 6, 7, 8, 9];
  const ticks = Array.from({ length: 13 }, (_, power) => steps.map((step) => step * 10 ** power))
    .flat()
    .filter((amount) => amount >= min && amount <= max);
  const axis = (text: string) => ({
    type: "logarithmic" as const,
    min,
    max,
    title: { display: true, text },
    afterBuildTicks(scale: { ticks: { value: number }[] }) {
      if (ticks.length > 1) scale.ticks = ticks.map((value) => ({ value }));
    },
    ticks: {
      maxRotation: 0,
      autoSkipPadding: 10,
      callback: (amount: string | number) => say.shortMoney(Number(amount)),
    },
  });
  const datasets: ChartDataset<"scatter">[] = [
    {
      data: [min, max].map((x) => ({ x, y: x })),
      showLine: true,
      pointRadius: 0,
      borderColor: COLOURS.warm,
      borderWidth: 1.5,
    },
    {
      data: sales.map(({ price, value }) => ({ x: price, y: value })),
      backgroundColor: COLOURS.faint,
      pointRadius: 2,
      borderWidth: 0,
    },
  ];
  const scales = { x: axis(label(say.price)), y: axis("Estimate") };
  return (
    <Chart
      summary={`Estimates against the ${say.price}s of ${sales.length} homes`}
      config={{ type: "scatter", data: { datasets }, options: { events: [], scales } }}
    />
  );
}

export function PriceIndex({ index: { source, series } }: { index: Schemas["PriceIndex"] }) {
  const [region, setRegion] = useState("");
  const shown = series.filter((one) => !one.region || one.region === region);
  const whole = shown[0]?.points ?? [];
  if (source === "flat" || !whole.length) {
    return <Section title="Price index" lead="This model does not adjust for time, so it has no index." panel />;
  }
  const datasets = shown.map(({ region: name, points }): ChartDataset<"scatter"> => {
    const colour = name ? COLOURS.warm : COLOURS.accent;
    return {
      label: name ?? "The whole market",
      data: points.map(({ date, value }) => ({ x: Date.parse(date), y: value })),
      showLine: true,
      pointRadius: 0,
      borderWidth: 2,
      borderColor: colour,
      backgroundColor: colour,
      segment: { borderDash: ({ p1DataIndex }) => (points[p1DataIndex]?.projected ? [5, 4] : undefined) },
    };
  });
  const regions = series.flatMap((one) => one.region ?? []);
  const choice = regions.length > 0 && (
    <select aria-label="Region" onChange={({ currentTarget }) => setRegion(currentTarget.value)}>
      <option value="">Compare a region</option>
      {regions.map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
  const ends = [whole[0], whole.at(-1)].map((point) => `${fixed(point?.value, 1)} in ${month(point?.date ?? 0)}`);
  return (
    <Section title="Price index" lead="The dashed part is projected past the last known date." actions={choice} panel>
      <Chart
        summary={`The price index goes from ${ends.join(" to ")}`}
        config={{
          type: "scatter",
          data: { datasets },
          options: {
            interaction: { mode: "nearest", axis: "x", intersect: false },
            plugins: {
              legend: { display: shown.length > 1, labels: { boxHeight: 2 } },
              tooltip: { callbacks: { label: ({ parsed }) => `${month(parsed.x ?? 0)}: ${fixed(parsed.y, 1)}` } },
            },
            scales: {
              x: {
                bounds: "data",
                grid: { display: false },
                afterBuildTicks(scale) {
                  scale.ticks = whole.map(({ date }) => ({ value: Date.parse(date) }));
                },
                ticks: {
                  maxTicksLimit: 8,
                  maxRotation: 0,
                  autoSkipPadding: 16,
                  callback: (time) => month(Number(time)),
                },
              },
            },
          },
        }}
      />
    </Section>
  );
}
