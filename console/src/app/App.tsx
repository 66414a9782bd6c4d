import { useQuery } from "@tanstack/preact-query";
import { ApiError, data } from "../api/client";
import { api } from "../api/queries";
import { Loading } from "../parts/States";
import { SessionContext } from "./context";
import { Offline } from "./Offline";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { key } from "./session";

const RETRY_MS = 5000;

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
    refetchInterval: ({ state }) => !state.data && RETRY_MS,
  });
  if (session.data) {
    return (
      <SessionContext.Provider value={session.data}>
        <Shell />
      </SessionContext.Provider>
    );
  }
  // Each new attempt clears the error, and what is kept must stay in view meanwhile.
  if (session.errorUpdateCount) return <Offline error={session.error ?? new ApiError()} retry={session.refetch} />;
  return (
    <main class="lobby">
      <Loading />
    </main>
  );
}
