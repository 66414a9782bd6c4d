// Labels are stored behind the screen, in order. One that fails waits here, even if the user has moved on.
import { signal } from "@preact/signals";
import { useMutation } from "@tanstack/preact-query";
import { ApiError, data, only } from "../../api/client";
import { api, queries } from "../../api/queries";
import { key } from "../../app/session";

interface Change {
  market: string;
  photo_id: string;
  /** Without them, the label is taken back. */
  rooms?: string[];
}

export const unstored = signal<{ change: Change; error: Error }[]>([]);

addEventListener("beforeunload", (event) => unstored.value.length && key.value && event.preventDefault());

async function store({ market, photo_id, rooms }: Change): Promise<void> {
  // This change replaces any earlier one of the same photo.
  unstored.value = unstored.value.filter(({ change }) => change.photo_id !== photo_id);
  if (rooms) {
    const body = { items: [{ photo_id, rooms }] };
    only(await data(api.POST("/v1/markets/{market}/rooms/labels", { params: { path: { market } }, body })));
    return;
  }
  const params = { path: { market, photo_id } };
  await api.DELETE("/v1/markets/{market}/rooms/labels/{photo_id}", { params }).catch((error) => {
    // The label that is taken back may never have been stored.
    if (!(error instanceof ApiError && error.status === 404)) throw error;
  });
}

export const useStoring = () =>
  useMutation({
    scope: { id: "labels" },
    mutationFn: store,
    onSuccess: () => void queries.invalidateQueries({ queryKey: ["labels"] }),
    onError(error, change) {
      unstored.value = [...unstored.value, { change, error }];
    },
  });
