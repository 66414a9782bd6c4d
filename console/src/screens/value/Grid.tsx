// The subject and its comparables side by side: room by room, then adjustment by adjustment.
import { Ban, Pin, SlidersHorizontal } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { useMarket } from "../../app/context";
import { link } from "../../app/route";
import { day, homeName, label, percent } from "../../app/wording";
import { Table } from "../../parts/Layout";
import { Thumbnail } from "../../parts/Thumbnail";
import { Adjust } from "./Adjust";
import { choose, isAdjusted, readChoices } from "./choices";
import { total } from "./Drivers";

type Sale = Schemas["CmaComparable"];

const NAMED_ADJUSTMENTS = 8;
const MAIN_ROOMS = ["facade", "living_room", "kitchen", "bedroom", "bathroom"];

export function Grid({ cma: { subject, comparables: sales } }: { cma: Schemas["Cma"] }) {
  const { say } = useMarket();
  const [adjusted, setAdjusted] = useState<Sale>();
  const row = (name: string, own: ComponentChildren, cell: (sale: Sale) => ComponentChildren, look?: string) => (
    <tr key={name} class={look}>
      <th scope="row">{name}</th>
      <td class="subject">{own}</td>
      {sales.map((sale) => (
        <td key={sale.listing_id}>{cell(sale)}</td>
      ))}
    </tr>
  );
  const homes = [subject, ...sales];
  const seen = new Set(sales.flatMap(({ photos }) => photos.map(({ room }) => room)));
  const rooms = [...new Set([...MAIN_ROOMS, ...subject.photos.map(({ room }) => room)])].filter((room) =>
    seen.has(room),
  );
  const names = largestAdjustments(sales);
  const rest = (sale: Sale) => sale.adjustments.filter(({ name }) => !names.includes(name));
  const fact = (name: string, facts: Sale["facts"]) => Object.hasOwn(facts, name) && say.fact(name, facts[name]);

  function photoRow(room: string) {
    const shown = homes.map(({ photos }) => photos.find((photo) => photo.room === room)?.id);
    const slides = shown.flatMap((id, place) =>
      id ? { id, caption: `${label(room)} of ${place ? `comparable ${place}` : "this home"}` } : [],
    );
    const cell = (id?: string) => (id ? <Thumbnail id={id} slides={slides} /> : <small>No photo</small>);
    return row(label(room), cell(shown[0]), (sale) => cell(shown[sales.indexOf(sale) + 1]));
  }

  function adjustmentRow(name: string) {
    return row(say.adjustment(name), fact(name, subject.facts), (sale) => {
      const { amount = 0, overridden } = sale.adjustments.find((line) => line.name === name) ?? {};
      return (
        <>
          {fact(name, sale.facts)}
          {(Math.round(amount) !== 0 || overridden) && <Change amount={amount} own={overridden} />}
        </>
      );
    });
  }

  return (
    <>
      <Table name="Comparables side by side" class="grid">
        <thead>
          <tr>
            <td />
            <th scope="col" class="subject">
              This home
            </th>
            {sales.map(({ listing_id, facts }, place) => (
              <th key={listing_id} scope="col">
                <span class="badge">{place + 1}</span>{" "}
                <a href={link("listing", { id: listing_id })}>{homeName(listing_id, facts.address)}</a>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {row("Your choice", null, (sale) => (
            <Actions sale={sale} onAdjust={() => setAdjusted(sale)} />
          ))}
          {rooms.map(photoRow)}
          {row(label(say.price), null, (sale) => say.money(sale.price), "total")}
          {sales.some(({ date }) => date) && row(say.closed, null, (sale) => day(sale.date))}
          {sales.some(({ distance_km }) => distance_km != null) &&
            row("Distance", null, (sale) => say.distance(sale.distance_km))}
          {names.map(adjustmentRow)}
          {sales.some((sale) => rest(sale).length) &&
            row("All else", null, (sale) => <Change amount={total(rest(sale))} />)}
          {row(`Adjusted ${say.price}`, null, (sale) => say.money(sale.adjusted_price), "total")}
          {row("Weight", null, (sale) => percent(sale.weight))}
        </tbody>
      </Table>
      {adjusted && <Adjust sale={adjusted} onClose={() => setAdjusted(undefined)} />}
    </>
  );
}

function Change({ amount, own }: { amount: number; own?: boolean }) {
  const { say } = useMarket();
  return (
    <span class={amount < 0 ? "change down" : "change"}>
      {say.change(amount)} {own && <span class="tag">Yours</span>}
    </span>
  );
}

function Actions({ sale: { listing_id: id, pinned, facts }, onAdjust }: { sale: Sale; onAdjust: () => void }) {
  const button = (text: string) =>
    ({ class: "button icon", title: text, "aria-label": `${text} ${homeName(id, facts.address)}` }) as const;
  return (
    <div class="row tight">
      <button
        type="button"
        {...button("Pin")}
        aria-pressed={pinned}
        // A sale that has been adjusted stays for as long as that.
        disabled={isAdjusted(readChoices().get(id))}
        onClick={() => choose(id, { pinned: !pinned })}
      >
        <Pin />
      </button>
      <button type="button" {...button("Adjust")} onClick={onAdjust}>
        <SlidersHorizontal />
      </button>
      <button type="button" {...button("Exclude")} onClick={() => choose(id, { excluded: true })}>
        <Ban />
      </button>
    </div>
  );
}

/** The names of the largest adjustments, and of all the broker's own. */
function largestAdjustments(sales: Sale[]): string[] {
  const lines = sales.flatMap(({ adjustments }) => adjustments);
  const sizes = new Map<string, number>();
  for (const { name, amount } of lines) sizes.set(name, (sizes.get(name) ?? 0) + Math.abs(amount));
  const own = new Set(lines.filter(({ overridden }) => overridden).map(({ name }) => name));
  const ranked = [...sizes].sort(([, a], [, b]) => b - a).map(([name]) => name);
  return ranked.filter((name, rank) => rank < NAMED_ADJUSTMENTS || own.has(name));
}
