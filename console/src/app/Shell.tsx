import { Compass, House } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { Empty, Fault, Loading } from "../parts/States";
import { MarketContext, useOptionalMarket, useSession } from "./context";
import { Navigation } from "./Navigation";
import { arrive, holdFocus, markVisited } from "./place";
import { currentPlace, go, here, link, parameter, route } from "./route";
import { sectionOf, WITHOUT_MARKET } from "./screens";
import { lastMarket, rememberMarket } from "./session";

export function Shell() {
  const { markets, mayWrite } = useSession();
  const main = useRef<HTMLElement>(null);
  const { screen } = route.value;
  const named = parameter("market");
  const market = markets.find(({ id }) => id === named);
  const usual = markets.find(({ id }) => id === lastMarket()) ?? markets[0];
  const incomplete = !screen || (!named && usual);

  // Before painting, or it could overtake a step that the user has taken since.
  useLayoutEffect(() => {
    const start = usual || !mayWrite ? "search" : "import";
    if (!screen) go(link(start, { market: named ?? usual?.id }), "replaceState");
    else if (incomplete) go(here({ market: usual?.id }), "replaceState");
    else if (market) rememberMarket(market.id);
  });

  const place = currentPlace();
  useLayoutEffect(() => void (main.current && arrive(main.current)), [place]);
  useLayoutEffect(() => void markVisited());
  useEffect(() => (main.current ? holdFocus(main.current) : undefined), []);

  return (
    <MarketContext.Provider value={market}>
      <div class="shell">
        <button type="button" class="button skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <Navigation />
        <main class="page" ref={main} tabIndex={-1}>
          {market?.synthetic && <p class="synthetic">Synthetic data. These homes, prices and pictures are invented.</p>}
          <Guarded key={place}>{incomplete ? <Loading /> : <Screen />}</Guarded>
        </main>
      </div>
    </MarketContext.Provider>
  );
}

function Screen() {
  const { mayWrite } = useSession();
  const market = useOptionalMarket();
  const { screen } = route.value;
  const section = sectionOf(screen);
  const Shown = section?.screens[screen];
  document.title = section ? `${section.title} · Fanlight` : "Fanlight";

  if (!Shown || (section.writes && !mayWrite)) {
    return (
      <Empty icon={Compass} title="There is no such screen" action={{ href: link("search"), text: "Go to search" }}>
        The link may be mistyped, or need a key that may write.
      </Empty>
    );
  }
  if (market || WITHOUT_MARKET.includes(screen)) return <Shown />;
  const named = parameter("market");
  return (
    <Empty
      icon={House}
      title={named ? `This key reaches no market “${named}”` : "There are no homes yet"}
      action={mayWrite && { href: link("import", { market: null }), text: "Import homes" }}
    >
      A market holds the homes of one place, with their photos and models.
    </Empty>
  );
}

/** A fault in one screen leaves the menu working. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary(console.error);
  return error ? <Fault error={error} retry={reset} /> : children;
}
