/* Keeps the newsfeed for when the server cannot be reached, and the clicks made meanwhile.

   The network always comes first. The diary holds whose news this is, a CSRF token that is still
   good, and the clicks that are unsent or newer than a kept page. PATHS comes from the server. */

const CACHE = "aigents-1";
const DIARY = "/offline-diary";
const FRESH_FOR = 10 * 60 * 1000;
const PATIENCE = 30 * 1000;
const MOST_PAGES = 10;
const MOST_CLICKS = 1000;
const PARTS = /(?:href|src)="(\/(?:static|images)\/[^"]+)"/g;

const pathOf = (request) => new URL(request.url).pathname;
const isDown = (response) => !response || [502, 503, 504].includes(response.status);

/* A connection that stalls is as good as none. */
function tryFetch(...request) {
  const stalled = new Promise((resolve) => setTimeout(resolve, PATIENCE, null));
  return Promise.race([fetch(...request).catch(() => null), stalled]);
}

let turn = Promise.resolve();
/* One at a time, or two clicks would overwrite each other. */
function withDiary(work) {
  const result = turn.then(async () => {
    const stored = await caches.match(DIARY);
    const diary = stored ? await stored.json() : { clicks: [] };
    const answer = await work(diary);
    if (diary.user) await (await caches.open(CACHE)).put(DIARY, Response.json(diary));
    return answer;
  });
  turn = result.catch(() => {});
  return result;
}

async function wipe(diary) {
  await caches.delete(CACHE);
  Object.assign(diary, { user: null, token: "", keptAt: 0, clicks: [] });
}

/* In order, and no further than the first that does not get through. */
async function sendClicks(diary) {
  for (const click of diary.clicks.filter((each) => !each.sent)) {
    const { action, findings } = click;
    const response = await tryFetch(PATHS.act, {
      method: "POST",
      body: new URLSearchParams({ action, findings, csrfmiddlewaretoken: diary.token }),
      headers: { Accept: "application/json" },
      redirect: "manual",
    });
    if (![204, 400].includes(response?.status)) return false;
    click.sent = true;
  }
  return true;
}

async function takeClick(request) {
  const form = await request.clone().formData();
  return withDiary(async (diary) => {
    const response = (await sendClicks(diary)) ? await tryFetch(request) : null;
    const sent = response?.status === 204;
    if (!sent && !(isDown(response) && diary.user)) return response ?? Response.error();
    diary.clicks.push({ action: form.get("action"), findings: form.get("findings"), sent });
    diary.clicks = diary.clicks.filter((each, at, all) => !each.sent || all.length - at < MOST_CLICKS);
    if (!sent) registration.sync?.register("clicks").catch(() => {});
    return new Response(null, { status: 204 });
  });
}

async function keep(diary, url, response) {
  const cache = await caches.open(CACHE);
  const page = await response.text();
  const isFront = new URL(url, location).href === new URL(PATHS.feed, location).href;
  const parts = [...page.matchAll(PARTS)].map((found) => new URL(found[1], location).href);
  const kept = (await cache.keys()).filter((request) => pathOf(request) !== DIARY);
  // A new front page outdates all else, and shows the clicks that were sent.
  if (isFront) {
    await Promise.all(kept.filter(({ url }) => !parts.includes(url)).map((old) => cache.delete(old)));
    Object.assign(diary, { keptAt: Date.now(), clicks: diary.clicks.filter((each) => !each.sent) });
  } else if (kept.filter((request) => pathOf(request) === PATHS.feed).length >= MOST_PAGES) {
    return [];
  }
  const marked = page.replace("<html ", "<html data-offline ");
  const headers = [...response.headers].filter(([name]) => /^content-(type|security)/.test(name));
  await cache.put(url, new Response(marked, { headers }));
  return parts;
}

/* Outside the diary's turn: a slow image must not hold up a click. */
async function keepParts(parts) {
  const cache = await caches.open(CACHE);
  await Promise.allSettled(parts.map((part) => cache.add(part)));
}

async function openFeed(event) {
  await withDiary(sendClicks);
  const response = await tryFetch(event.request);
  if (isDown(response)) {
    const kept = (await caches.match(event.request)) ?? (await caches.match(PATHS.feed));
    return kept ?? response ?? Response.error();
  }
  if (response.ok) {
    const copy = response.clone();
    const keeping = withDiary((diary) => (diary.user ? keep(diary, event.request.url, copy) : []));
    event.waitUntil(keeping.then(keepParts));
  }
  return response;
}

async function openPart(request) {
  const response = await tryFetch(request);
  if (!isDown(response)) return response;
  return (await caches.match(request, { ignoreVary: true })) ?? response ?? Response.error();
}

/* A page says who is signed in, and learns of the clicks that it may not show yet. */
async function greet({ user, token, offline }, port) {
  const parts = await withDiary(async (diary) => {
    if (diary.user !== user) await wipe(diary);
    if (!offline) Object.assign(diary, { user, token });
    await sendClicks(diary);
    port.postMessage(diary.clicks.filter((each) => offline || !each.sent));
    if (offline || Date.now() - diary.keptAt < FRESH_FOR) return [];
    const response = await tryFetch(PATHS.feed, { redirect: "manual" });
    return response?.ok ? keep(diary, PATHS.feed, response) : [];
  });
  await keepParts(parts);
}

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("message", (event) => event.waitUntil(greet(event.data, event.ports[0])));
addEventListener("sync", (event) => {
  // A rejection makes the browser try again later.
  event.waitUntil(withDiary(sendClicks).then((done) => done || Promise.reject()));
});
addEventListener("fetch", (event) => {
  const { request } = event;
  const path = new URL(request.url).origin === location.origin ? pathOf(request) : "";
  const isPage = request.mode === "navigate";
  if (request.method === "POST") {
    if (path === PATHS.signOut) event.waitUntil(withDiary(wipe));
    else if (path === PATHS.act && !isPage) event.respondWith(takeClick(request));
  } else if (path === PATHS.feed && isPage) event.respondWith(openFeed(event));
  else if (/^\/(static|images)\//.test(path)) event.respondWith(openPart(request));
});
