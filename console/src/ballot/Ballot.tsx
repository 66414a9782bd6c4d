import { CircleCheck, Undo2 } from "lucide-preact";
import { useKeys } from "../parts/keys";
import { Picture } from "../parts/Picture";
import { Empty, Fault, Loading } from "../parts/States";
import type { judging, Winner } from "./judging";

const SIDES = [
  { winner: "left", name: "first", shortcut: "ArrowLeft", arrow: "←" },
  { winner: "right", name: "second", shortcut: "ArrowRight", arrow: "→" },
] as const;

export function Ballot({ judge }: { judge: ReturnType<typeof judging> }) {
  const { ballot, pair, stop } = judge.state.value;
  // A double click must not vote on a pair that the judge has not seen.
  const vote = (winner: Winner) => (event: UIEvent) => pair && event.detail < 2 && judge.vote(pair.id, winner);
  const undo = () => ballot?.last_pair_id && judge.undo(ballot.last_pair_id);
  useKeys({ arrowleft: vote("left"), arrowright: vote("right"), arrowdown: vote("draw"), u: undo });

  return (
    <main class="ballot">
      <div>
        <h1>{ballot?.question ?? "Fanlight"}</h1>
        <p class="muted" role="status">
          {ballot && (ballot.quota ? `${ballot.votes} of ${ballot.quota}` : `${ballot.votes} voted`)}
        </p>
        {ballot?.quota && <progress aria-label="Your votes" max={ballot.quota} value={ballot.votes} />}
      </div>
      {pair ? (
        <div class="pair">
          {SIDES.map(({ winner, name, shortcut, arrow }, side) => {
            const face = pair.faces[side];
            return (
              <button key={winner} type="button" aria-keyshortcuts={shortcut} onClick={vote(winner)}>
                {face instanceof Blob ? <Picture blob={face} alt={`The ${name} photo`} /> : <span>{face}</span>}
                <kbd>{arrow}</kbd>
              </button>
            );
          })}
        </div>
      ) : (
        <div class="lobby">
          {stop?.finished && (
            <Empty icon={CircleCheck} title="Thank you">
              {stop.message}
            </Empty>
          )}
          {stop ? !stop.finished && <Fault error={stop.message} retry={judge.start} /> : <Loading />}
        </div>
      )}
      <div class="row">
        <button type="button" class="button" aria-keyshortcuts="U" disabled={!ballot?.last_pair_id} onClick={undo}>
          <Undo2 /> Undo <kbd>U</kbd>
        </button>
        {stop?.finished && ballot?.votes !== ballot?.quota ? (
          <button type="button" class="button" onClick={judge.start}>
            Look for more
          </button>
        ) : (
          <button type="button" class="button" aria-keyshortcuts="ArrowDown" disabled={!pair} onClick={vote("draw")}>
            About equal <kbd>↓</kbd>
          </button>
        )}
      </div>
    </main>
  );
}
