// Builds the frame from the server's answer.

import { isDark } from "./colours.js";
import { finder, make, panel } from "./elements.js";
import { watch } from "./exposure.js";
import { html } from "./page.js";
import { isCorner, place } from "./place.js";
import { base, ignore, isRecorded, ours, post, preview, remember, state } from "./visit.js";

function card(attributes, { title, text, price, image }) {
  const picture = image && make("img", { loading: "lazy", src: ours(image), alt: "" });
  if (picture) picture.onerror = () => (picture.style.visibility = "hidden");
  const lines = [make("b", {}, title), make("p", { class: "price" }, price), make("p", {}, text)];
  return make("a", attributes, make("div", {}, ...lines), picture);
}

function item(link) {
  const anchor = card({ href: link.url, part: "link" }, link);
  anchor.onclick = anchor.onauxclick = () => {
    if (isRecorded) post("click", { url: link.url }).catch(ignore);
  };
  return make("li", {}, anchor);
}

export async function openSearch(look) {
  finder.style.position = "absolute";
  finder.style.fontFamily = "var(--aigents-font,var(--font))";
  if (!finder.isConnected) html.append(finder);
  const { default: open } = await import(`${base}search.js`);
  open({ root: finder.shadowRoot, look, post, make, ours, isRecorded, isDark });
}

function searchButton(look) {
  const lens = make("path", { d: "M11 11l4 4M12 7A5 5 0 1 0 2 7a5 5 0 1 0 10 0" });
  const icon = make("svg", { viewBox: "0 0 16 16" }, lens);
  const button = make("button", { part: "search" }, icon, look.search);
  button.onclick = () => openSearch(look);
  return button;
}

function folded(heading, ...content) {
  const summary = make("summary", { part: "heading" }, heading);
  const details = make("details", {}, summary, ...content);
  // On a phone it would cover half of every page.
  details.open = preview || (Math.min(innerWidth, screen.width) >= 700 && state.open !== false);
  summary.onclick = () => remember({ open: !details.open });
  return details;
}

export function draw({ look, links, banner }) {
  const button = look.search && searchButton(look);
  const others = links.filter((link) => link.url !== banner?.card.url);
  const list = make("ul", {}, ...others.map(item));
  const attributes = { class: "banner", part: "banner", rel: "sponsored" };
  const advert = banner && card({ href: ours(banner.url), ...attributes }, banner.card);
  const heading = others.length && make("h2", { part: "heading" }, look.heading);
  panel.ariaLabel = look.heading;
  panel.hidden = !(heading || advert || button);
  panel.replaceChildren(
    isCorner(look)
      ? folded(look.heading, button, list, advert)
      : make("div", {}, make("header", {}, heading, button), list, advert),
  );
  place(look);
  if (banner && isRecorded) watch(advert, banner.id);
}
