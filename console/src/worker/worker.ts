// Keeps the console's own files, so that it opens offline. It never sees an answer of the API.
declare const self: ServiceWorkerGlobalScope;
declare const FILES: string[];
/** Each is of one script, and a reader needs few of them. So one is kept only once a page has asked for it. */
declare const RARE_FONTS: string[];
declare const VERSION: string;

const FAMILY = `fanlight ${self.registration.scope} `;
const CACHE = FAMILY + VERSION;
const paths = (files: string[]) => new Set(files.map((file) => new URL(file, self.registration.scope).pathname));
const [OWN, KEPT_ONCE_USED] = [paths([...FILES, ...RARE_FONTS]), paths(RARE_FONTS)];

async function forgetOlderVersions(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
}

// The network comes first, so that the console always matches the server that it talks to.
async function answer(request: Request): Promise<Response> {
  const fresh = await fetch(request).catch(() => Response.error());
  if (fresh.ok && KEPT_ONCE_USED.has(new URL(request.url).pathname)) {
    // A full disk must not cost the page its font.
    await caches
      .open(CACHE)
      .then((cache) => cache.put(request, fresh.clone()))
      .catch(() => {});
  }
  if (fresh.ok) return fresh;
  return (await caches.match(request, { cacheName: CACHE, ignoreSearch: true, ignoreVary: true })) ?? fresh;
}

self.addEventListener("install", (event) => event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(FILES))));
self.addEventListener("activate", (event) => event.waitUntil(forgetOlderVersions().then(() => self.clients.claim())));
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (origin === self.origin && OWN.has(pathname)) event.respondWith(answer(event.request));
});

export {};
