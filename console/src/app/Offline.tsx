import { LogOut, WifiOff } from "lucide-preact";
import { ApiError } from "../api/client";
import { Empty, Fault } from "../parts/States";
import { Latest, useLatest } from "../screens/search/Latest";
import { Brand } from "./Brand";
import { signOut } from "./session";

/** All that there is while the server does not answer. */
export function Offline({ error, retry }: { error: Error; retry: () => void }) {
  const latest = useLatest();
  return (
    <>
      <header class="offline-bar spread">
        <Brand />
        <button type="button" class="button quiet" onClick={() => signOut()}>
          <LogOut /> Sign out
        </button>
      </header>
      <main class="page">
        <h1>{error instanceof ApiError && error.status ? "The server is not ready" : "Offline"}</h1>
        <Fault error={error} retry={retry} />
        {latest.data && <Latest kept={latest.data} offline />}
        {latest.data === null && (
          <Empty icon={WifiOff} title="Nothing is kept on this device">
            After a search, its recommendations can be seen here without a connection.
          </Empty>
        )}
      </main>
    </>
  );
}
