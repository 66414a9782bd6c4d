// The loading, empty and error states that every screen shares.
import type { UseInfiniteQueryResult, UseQueryResult } from "@tanstack/preact-query";
import { CircleAlert, Info, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";

/** The same request would get the same answer. */
const HOPELESS = [400, 403, 404, 413, 422];

/** The API's messages put names of fields in backticks. */
const marked = (text: string) =>
  text.split(/`(\w+)`/).map((part, place) => (place % 2 ? <code key={place}>{part}</code> : part));

export function Loading({ cards = 0 }: { cards?: number }) {
  return (
    <div role="status" aria-busy="true" class={cards ? "cards" : "loading"}>
      <span class="unseen">Loading</span>
      {Array.from({ length: cards }, (_, place) => (
        <div key={place} class="card skeleton" />
      ))}
    </div>
  );
}

export function Fault({ error, retry }: { error: Error | string | null | undefined; retry?: () => void }) {
  if (!error) return null;
  return (
    <div role="alert" class="notice fault">
      <CircleAlert />
      <p>{marked(typeof error === "string" ? error : error.message)}</p>
      {retry && !(error instanceof ApiError && HOPELESS.includes(error.status)) && (
        <button type="button" class="button" onClick={() => retry()}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  if (!notes.length) return null;
  return (
    <div class="notice">
      <Info />
      <ul>
        {notes.map((note) => (
          <li key={note}>{marked(note)}</li>
        ))}
      </ul>
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: { href: string; text: string } | false;
  children: ComponentChildren;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps) {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      <p>{children}</p>
      {action && (
        <a class="button primary" href={action.href}>
          {action.text}
        </a>
      )}
    </div>
  );
}

interface LoadedProps<T> {
  query: UseQueryResult<T> | UseInfiniteQueryResult<T>;
  /** How many cards to sketch while it loads. */
  cards?: number;
  children: (answer: T) => ComponentChildren;
}

/** An answer that is there stays in view when a later attempt to refresh it fails. */
export function Loaded<T>({ query, cards, children }: LoadedProps<T>) {
  return (
    <>
      <Fault error={query.error} retry={query.refetch} />
      {query.data !== undefined ? children(query.data) : !query.error && <Loading cards={cards} />}
    </>
  );
}

export function ShowMore({ query }: { query: UseInfiniteQueryResult }) {
  if (!query.hasNextPage) return null;
  return (
    <button
      type="button"
      class="button centred"
      aria-busy={query.isFetchingNextPage}
      onClick={() => query.fetchNextPage({ cancelRefetch: false })}
    >
      Show more
    </button>
  );
}
