// The page behind a judge's link. It shares no key and no storage with the rest of the console.
import { render } from "preact";
import { Fault } from "../parts/States";
import { Ballot } from "./Ballot";
import { judging } from "./judging";

const LINK = "fanlight judge";

// The link carries the study and the key in its fragment, which a browser never sends.
if (location.hash) {
  sessionStorage.setItem(LINK, location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
}
addEventListener("hashchange", () => location.reload());

const { study, key } = Object.fromEntries(new URLSearchParams(sessionStorage.getItem(LINK) ?? ""));
if (study && key) {
  const judge = judging(study, key);
  render(<Ballot judge={judge} />, document.body);
  judge.start();
} else {
  render(
    <main class="lobby">
      <h1>Fanlight</h1>
      <Fault error="Open the link that you were sent." />
    </main>,
    document.body,
  );
}
