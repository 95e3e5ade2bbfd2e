// The visit, which lasts as long as the tab, and the calls to our server.

export const tag = document.currentScript;
export const base = tag?.src.replace(/[^/]*$/, "");
// On the owner's dashboard: the addresses of an imagined visit, the current one last.
export const preview = tag?.dataset.preview;

const IDLE = 30 * 60 * 1000;
const isPrivate = navigator.globalPrivacyControl || navigator.doNotTrack === "1";
export const isRecorded = !isPrivate && !preview;

export const state = {};
try {
  Object.assign(state, JSON.parse(sessionStorage.getItem(base)));
} catch {}

export function remember(changes) {
  Object.assign(state, changes);
  try {
    if (isRecorded) sessionStorage.setItem(base, JSON.stringify(state));
  } catch {}
}

export const ignore = () => {};
export const here = () => (preview ? preview.split(" ").pop() : location.href.split("#")[0]);

// At the origin of this script, which is the one that the host's policy allows.
export const ours = (url) => new URL(url.replace(/^\w+:\/\/[^/]+/, ""), base);

export async function post(route, fields) {
  const session = Date.now() - state.at < IDLE ? state.session : null;
  const response = await fetch(base + route, {
    method: "POST",
    body: JSON.stringify({ url: here(), session, private: isPrivate, preview, ...fields }),
    credentials: preview ? "same-origin" : "omit",
    keepalive: true,
  });
  if (response.status > 400) throw new Error(response.status);
  return response.json();
}
