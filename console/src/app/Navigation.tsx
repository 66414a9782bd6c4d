import { BookOpen, LogOut, Menu } from "lucide-preact";
import { useState } from "preact/hooks";
import { Dialog } from "../parts/Dialog";
import { Brand } from "./Brand";
import { useOptionalMarket, useSession } from "./context";
import { go, link, route } from "./route";
import { SECTIONS } from "./screens";
import { signOut } from "./session";

const TABS_ON_A_PHONE = 4;

/** A sidebar on a wide screen. On a narrow one, a bar above, and tabs below whose last opens the rest. */
export function Navigation() {
  const { mayWrite } = useSession();
  const [more, setMore] = useState(false);
  const links = SECTIONS.filter(({ writes }) => mayWrite || !writes).map(({ title, icon: Icon, screens }) => (
    <a
      key={title}
      href={link(Object.keys(screens)[0] ?? "")}
      aria-current={Object.hasOwn(screens, route.value.screen) ? "page" : undefined}
      onClick={() => setMore(false)}
    >
      <Icon /> {title}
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
  const section = SECTIONS.find(({ screens }) => Object.hasOwn(screens, route.value.screen));
  const screen = Object.keys(section?.screens ?? {})[0] ?? "";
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
