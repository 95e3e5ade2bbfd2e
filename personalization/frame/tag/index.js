// The script of the tag: tells the server of each page that is visited, and draws its answer.

import { draw, openSearch } from "./draw.js";
import { frame } from "./elements.js";
import { stopWatching } from "./exposure.js";
import { keepUp } from "./place.js";
import { here, ignore, post, remember, tag } from "./visit.js";

// The look is null while our server does not answer.
let look, shownFor, hurry;

// Until then styles and pictures may still change the layout, and scripts take the page over.
const loaded = new Promise((resolve) => {
  addEventListener("load", (hurry = resolve));
  setTimeout(resolve, document.readyState === "complete" ? 0 : 3000);
});

async function visit() {
  if (here() === shownFor) return look && keepUp();
  shownFor = here();
  stopWatching();
  try {
    const answer = await post("visit", { banner: "seen" });
    if (answer.session) remember({ session: answer.session, at: Date.now() });
    await loaded;
    draw(answer);
    look = answer.look;
  } catch {
    look = null;
    frame.remove();
  }
}

function start() {
  let queue = Promise.resolve();
  // One after another, so that the first answer's session is there for the second.
  const refresh = () => {
    queue = queue.then(visit).catch(ignore);
  };
  window.navigation?.addEventListener("currententrychange", refresh);
  matchMedia("(prefers-color-scheme:dark)").onchange = refresh;
  addEventListener("resize", refresh);
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    shownFor = "";
    refresh();
  });
  addEventListener("click", (event) => {
    if (look === null || !event.target.closest?.("[data-aigents-search]")) return;
    event.preventDefault();
    hurry();
    queue.then(() => look.search && openSearch(look)).catch(ignore);
  });
  // For browsers without the Navigation API, and for routers that replace the body.
  setInterval(refresh, 1000);
  refresh();
}

if (tag && !window.aigentsFrame) {
  window.aigentsFrame = true;
  // A page that is only prerendered has not been visited.
  const awaited = document.prerendering
    ? "prerenderingchange"
    : document.readyState === "loading" && "DOMContentLoaded";
  if (awaited) document.addEventListener(awaited, start, { once: true });
  else start();
}
