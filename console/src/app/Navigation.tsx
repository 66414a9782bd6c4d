import { BookOpen, LogOut, Menu } from "lucide-preact";
import { useState } from "preact/hooks";
import { Dialog } from "../parts/Dialog";
import { Brand } from "./Brand";
import { useOptionalMarket, useSession } from "./context";
import { go, link, route } from "./route";
import { firstScreen, SECTIONS, sectionOf } from "./screens";
import { signOut } from "./session";

const TABS_ON_A_PHONE = 4;

/** A sidebar on a wide screen. On a narrow one, a bar above, and tabs below whose last opens the rest. */
export function Navigation() {
  const { mayWrite } = useSession();
  const [more, setMore] = useState(false);
  const links = SECTIONS.filter(({ writes }) => mayWrite || !writes).map((section) => (
    <a
      key={section.title}
      href={link(firstScreen(section))}
      aria-current={section === sectionOf(route.value.screen) ? "page" : undefined}
      onClick={() => setMore(false)}
    >
      <section.icon /> {section.title}
    </a>
  ));
  const rest = (
    <>
      {links.slice(TABS_ON_A_PHONE)}
      <hr />
      <a href="docs">
        <BookOpen /> API reference
      </a>
      <button type="button" onClick={() => signOut()}>
        <LogOut /> Sign out
      </button>
    </>
  );
  return (
    <header class="masthead">
      <Brand />
      <MarketChoice />
      <nav aria-label="Screens" class="menu">
        {links.slice(0, TABS_ON_A_PHONE)}
        <button type="button" class="more" aria-haspopup="dialog" onClick={() => setMore(true)}>
          <Menu /> More
        </button>
        <div class="menu rest">{rest}</div>
      </nav>
      {more && (
        <Dialog title="More" onClose={() => setMore(false)}>
          <div class="menu">{rest}</div>
        </Dialog>
      )}
    </header>
  );
}

function MarketChoice() {
  const { markets } = useSession();
  const market = useOptionalMarket();
  const screen = firstScreen(sectionOf(route.value.screen));
  if (!markets.length) return null;
  return (
    <select
      aria-label="Market"
      value={market?.id ?? ""}
      onChange={({ currentTarget }) => go(link(screen, { market: currentTarget.value }))}
    >
      {!market && <option value="">Choose a market</option>}
      {markets.map(({ id }) => (
        <option key={id}>{id}</option>
      ))}
    </select>
  );
}
