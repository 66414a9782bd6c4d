// The key, and all else that this browser keeps for the user who holds it.
import { signal } from "@preact/signals";
import { clear, createStore } from "idb-keyval";
import { ROOT } from "../api/client";

const KEY = `fanlight key ${ROOT}`;
const MARKET = `fanlight market ${ROOT}`;
const FAREWELL = "fanlight farewell";

export const key = signal(localStorage.getItem(KEY));
export const shelf = createStore(`fanlight ${ROOT}`, "shelf");

/** Why the user was signed out, if it was not by choice. */
export const farewell = sessionStorage.getItem(FAREWELL);
sessionStorage.removeItem(FAREWELL);

export const lastMarket = () => localStorage.getItem(MARKET);
export const rememberMarket = (id: string) => localStorage.setItem(MARKET, id);

async function forget(): Promise<void> {
  key.value = null;
  localStorage.removeItem(KEY);
  localStorage.removeItem(MARKET);
  sessionStorage.clear();
  await clear(shelf);
}

export async function signIn(secret: string): Promise<void> {
  if (secret === key.value) return;
  await forget();
  localStorage.setItem(KEY, secret);
  key.value = secret;
}

export async function signOut(reason?: string): Promise<void> {
  if (!key.value) return;
  await forget();
  if (reason) sessionStorage.setItem(FAREWELL, reason);
  else history.replaceState(null, "", ROOT);
  // Loading the page anew drops the photos and answers that are in memory.
  location.reload();
}

/** The link that the server prints has the key in its fragment, which a browser never sends. */
export function takeOfferedKey(url: string): string | null {
  const { hash } = new URL(url);
  const offered = new URLSearchParams(hash.slice(1)).get("key");
  if (hash.startsWith("#/") || !offered) return null;
  history.replaceState(null, "", location.pathname);
  return offered;
}

// Another tab has signed in or out.
addEventListener("storage", (event) => event.key === KEY && location.reload());
