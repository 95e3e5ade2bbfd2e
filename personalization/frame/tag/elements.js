// The frame lives in a shadow root, styled by a constructed sheet and built without HTML strings,
// so neither the host's styles nor its Content-Security-Policy touch it.

import { preview } from "./visit.js";

export function make(name, attributes, ...children) {
  const space = /^(svg|path)$/.test(name) ? "2000/svg" : "1999/xhtml";
  const element = document.createElementNS(`http://www.w3.org/${space}`, name);
  for (const key in attributes) element.setAttribute(key, attributes[key]);
  if (preview && name === "a") element.target = "_blank";
  element.append(...children.filter(Boolean));
  return element;
}

export const frame = make("aigents-frame");
export const panel = make("aside", { part: "frame" });
// Apart from the frame, so that moving the frame does not close the search.
export const finder = make("aigents-search");

const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLE); // style.css, which `make tag` puts here
frame.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
frame.shadowRoot.append(panel);
finder.attachShadow({ mode: "open" });
