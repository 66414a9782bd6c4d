// The typed client of the public API. A call gives its answer, or throws an `ApiError`.
import createClient from "openapi-fetch";
import { label } from "../app/wording";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** A proxy may serve Fanlight under a path, so every address is relative to the page. */
export const ROOT = new URL(".", location.href).href;

function explain(status: number, problem?: Partial<Schemas["Problem"]> | null): string {
  const faults = problem?.errors?.map(({ field, message }) => `${label(field.split(".").at(-1) ?? "")}: ${message}.`);
  return (
    faults?.join(" ") ||
    problem?.detail ||
    (status ? `The server answered with status ${status}.` : "The server cannot be reached.")
  );
}

export class ApiError extends Error {
  /** A `status` of 0 means that no answer came. */
  constructor(
    readonly status = 0,
    readonly problem?: Partial<Schemas["Problem"]> | null,
  ) {
    super(explain(status, problem));
  }
}

export function connect(key: () => string | null) {
  // Nothing that a key unlocked may stay in the browser's cache after signing out.
  const client = createClient<paths>({ baseUrl: ROOT, cache: "no-store" });
  client.use({
    onRequest: ({ request }) => request.headers.set("Authorization", `Bearer ${key()}`),
    onError: () => new ApiError(),
    async onResponse({ response }) {
      if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
    },
  });
  return client;
}

export type Answer<T> = Promise<{ data?: T }>;

export const data = async <T>(answer: Answer<T>): Promise<T> => (await answer).data as T;

/** The `bodySerializer` of a route that takes files. */
export function multipart(body: object | undefined): FormData {
  const form = new FormData();
  for (const [name, values] of Object.entries(body ?? {})) {
    for (const value of [values].flat()) if (value != null) form.append(name, value);
  }
  return form;
}

/** The one entry of a batch, which may have failed alone. */
export function only<T extends object>({ items: [item] }: { items: T[] }): Exclude<T, { error: unknown }> {
  if (item && "error" in item) {
    const problem = item.error as Schemas["Problem"];
    throw new ApiError(problem.status, problem);
  }
  return item as Exclude<T, { error: unknown }>;
}
