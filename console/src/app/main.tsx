import { QueryClientProvider } from "@tanstack/preact-query";
import { render } from "preact";
import { queries } from "../api/queries";
import { App } from "./App";
import { signIn, takeOfferedKey } from "./session";

const offered = takeOfferedKey();
if (offered) await signIn(offered);
addEventListener("hashchange", () => {
  const another = takeOfferedKey();
  if (another) signIn(another).then(() => location.reload());
});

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
