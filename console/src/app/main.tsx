import { QueryClientProvider } from "@tanstack/preact-query";
import { render } from "preact";
import { queries } from "../api/queries";
import { App } from "./App";
import { key, signIn, takeOfferedKey } from "./session";

const offered = takeOfferedKey(location.href);
if (offered) await signIn(offered);
addEventListener("hashchange", ({ newURL }) => {
  const another = takeOfferedKey(newURL);
  if (another) signIn(another).then(() => location.reload());
});

addEventListener("beforeunload", (event) => key.value && queries.isMutating() && event.preventDefault());

// A file that misses its drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
  document.body,
);

// Browsers offer service workers only over HTTPS and on this machine.
navigator.serviceWorker?.register("worker.js");
