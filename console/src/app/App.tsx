import { useQuery } from "@tanstack/preact-query";
import { data } from "../api/client";
import { api } from "../api/queries";
import { Loading } from "../parts/States";
import { SessionContext } from "./context";
import { Offline } from "./Offline";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { key } from "./session";

export function App() {
  return key.value ? <SignedIn /> : <SignIn />;
}

function SignedIn() {
  const session = useQuery({
    queryKey: ["session"],
    async queryFn() {
      const [about, markets] = await Promise.all([data(api.GET("/v1/console")), data(api.GET("/v1/markets"))]);
      return { ...about, markets: markets.items, mayWrite: about.role !== "read" };
    },
  });
  if (session.data) {
    return (
      <SessionContext.Provider value={session.data}>
        <Shell />
      </SessionContext.Provider>
    );
  }
  if (session.error) return <Offline error={session.error} retry={session.refetch} />;
  return (
    <main class="lobby">
      <Loading />
    </main>
  );
}
