// What every screen knows: what the key may do, and the market that is open.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Schemas } from "../api/client";
import { wording } from "./wording";

type Session = Schemas["ConsoleSession"] & { markets: Schemas["Market"][]; mayWrite: boolean };

export const SessionContext = createContext<Session>(null as never);
export const MarketContext = createContext<Schemas["Market"] | undefined>(undefined);

export const useSession = () => useContext(SessionContext);

/** For screens that also work before there is a market. */
export const useOptionalMarket = () => useContext(MarketContext);

export function useMarket() {
  const market = useOptionalMarket();
  if (!market) throw new Error("This screen needs a market.");
  return { market, path: { market: market.id }, say: wording(market) };
}
