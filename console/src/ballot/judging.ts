// One judge's way through a study: the pair on show, the next one loaded ahead, and the votes so far.
import { signal } from "@preact/signals";
import { ApiError, connect, data, type Schemas } from "../api/client";

export type Winner = Schemas["VoteRequest"]["winner"];
/** An item's photo, or words in its place. */
type Face = Blob | string;
type Pair = { id: string; faces: [Face, Face] };

interface State {
  ballot?: Schemas["Ballot"];
  pair?: Pair;
  stop?: { message: string; finished?: boolean };
}

const NOTHING_TO_VOTE_ON = "urn:fanlight:problem:nothing-to-vote-on";

export function judging(study_id: string, key: string) {
  const api = connect(() => key);
  const params = { path: { study_id } };
  const state = signal<State>({});
  let ballot: Schemas["Ballot"];
  let ahead: Promise<Pair | null>[] = [];
  let shownAt = 0;
  let busy = false;

  async function face(id: string, photo_id: string | null): Promise<Face> {
    if (!photo_id) return id;
    const path = { study_id, photo_id, size: "image" } as const;
    try {
      return await data(
        api.GET("/v1/studies/{study_id}/photos/{photo_id}/{size}", { params: { path }, parseAs: "blob" }),
      );
    } catch (error) {
      if (error instanceof ApiError && error.status === 404) return "This photo has been deleted.";
      throw error;
    }
  }

  async function load(issued: Schemas["Pair"] | Promise<Schemas["Pair"]>): Promise<Pair> {
    const { pair_id, left, right, left_photo_id, right_photo_id } = await issued;
    return { id: pair_id, faces: await Promise.all([face(left, left_photo_id), face(right, right_photo_id)]) };
  }

  const issue = () => data(api.POST("/v1/studies/{study_id}/pairs", { params, body: {} }));

  // A pair that is fetched early may fail, or be the one on show again, as at the end of a quota. It is then asked for anew.
  const early = (issued: Parameters<typeof load>[0]) => load(issued).catch(() => null);

  async function next(): Promise<State> {
    let pair: Pair | null | undefined;
    while (ahead.length && (!pair || pair.id === ballot.last_pair_id)) pair = await ahead.shift();
    if (!pair || pair.id === ballot.last_pair_id) pair = await load(issue());
    if (!ahead.length && ballot.votes + 1 !== ballot.quota) ahead.push(early(issue()));
    shownAt = performance.now();
    return { pair };
  }

  /** One thing at a time: what is asked for meanwhile is dropped, since its pair may no longer be on show. */
  async function step(action: () => Promise<State>): Promise<void> {
    if (busy) return;
    busy = true;
    const outcome = await action().catch((error: ApiError) => {
      const message = error.status === 401 ? "This link is no longer valid. Ask for a new one." : error.message;
      return { stop: { message, finished: error.problem?.type === NOTHING_TO_VOTE_ON } };
    });
    busy = false;
    state.value = { ballot, ...outcome };
  }

  const start = () =>
    step(async () => {
      ballot = await data(api.GET("/v1/studies/{study_id}/ballot", { params }));
      ahead = ballot.pairs.map(early);
      return next();
    });

  const vote = (pair_id: string, winner: Winner) =>
    step(async () => {
      const body = { pair_id, winner, seconds: (performance.now() - shownAt) / 1000 };
      await api.POST("/v1/studies/{study_id}/votes", { params, body });
      ballot = { ...ballot, votes: ballot.votes + 1, last_pair_id: pair_id };
      return ballot.votes === ballot.quota ? { stop: { message: "That was the last one.", finished: true } } : next();
    });

  const undo = (pair_id: string) =>
    step(async () => {
      const again = await data(api.POST("/v1/studies/{study_id}/undo", { params, body: { pair_id } }));
      ballot = { ...ballot, votes: ballot.votes - 1, last_pair_id: null };
      ahead.unshift(early(again), Promise.resolve(state.value.pair ?? null));
      return next();
    });

  return { state, start, vote, undo };
}
