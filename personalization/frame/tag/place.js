// Puts the frame after the main text. Each place is tried before the browser paints, and kept
// only if nothing in view moves and nothing is covered or cut off.

import { align } from "./align.js";
import { findLink, paint } from "./colours.js";
import { frame, panel } from "./elements.js";
import { boxOf, extentOf, findText, html, shownParts, styleOf, withAncestors } from "./page.js";
import { preview } from "./visit.js";

const ownPlace = () => document.querySelector("[data-aigents-frame]");
const fixedAround = (element) =>
  withAncestors(element).find((holder) => styleOf(holder).position === "fixed");
export const isCorner = (look) => !ownPlace() && /left|right/.test(look.placement);

// Called now and then, since a page may change its content, its width or its colours.
export let keepUp;

export function place(look) {
  const top = scrollY;
  // Otherwise each trial could scroll the page.
  html.style.overflowAnchor = "none";
  frame.remove();
  frame.style.cssText = "";
  const view = document.scrollingElement || html;
  const own = ownPlace();
  const parts = shownParts();
  const before = parts.map(extentOf);
  const [block, sample] = findText(parts);
  const link = findLink(block, sample);
  const { clientWidth, scrollWidth, scrollHeight } = view;
  const placedAt = innerWidth;
  const repaint = () => paint(look, sample, link, isCorner(look));

  // A new scrollbar would narrow the page, so it waits until the page moves anyway.
  function keepWidth() {
    if (view.clientWidth < clientWidth && !preview) {
      html.style.scrollbarWidth = "none";
      addEventListener("scroll", () => (html.style.scrollbarWidth = ""), { once: true });
    }
  }

  function put(parent) {
    panel.style.cssText = "";
    parent.append(frame);
    repaint();
    keepWidth();
    if (!own && !isCorner(look)) align(block, parent, clientWidth, scrollWidth);
  }

  function fits(parent) {
    const holders = withAncestors(parent).slice(0, -2);
    const spill = (holder) => holder.scrollHeight - holder.clientHeight;
    const spilled = holders.map(spill);
    put(parent);
    const box = boxOf(panel);
    const isOutgrown = (holder, n) =>
      spill(holder) > spilled[n] + 2 && !/auto|scroll/.test(styleOf(holder).overflowY);
    const isDisturbed = (part, n) => {
      const now = extentOf(part);
      const then = before[n];
      const wasInView = then.bottom > 0 && then.top < innerHeight;
      const isMoved = Math.abs(now.left - then.left) + wasInView * Math.abs(now.top - then.top);
      const isCovered =
        now.top < box.bottom - 1 &&
        now.bottom > box.top + 1 &&
        now.left < box.right - 1 &&
        now.right > box.left + 1;
      return isMoved > 0.5 || (isCovered && !fixedAround(part.parentNode));
    };
    if (box.top >= boxOf(sample).top && !holders.some(isOutgrown) && !parts.some(isDisturbed)) {
      return true;
    }
    frame.remove();
  }

  panel.className = own ? "" : look.placement;
  const first = look.placement === "auto" ? block : document.body;
  if (own) put(own);
  else if (isCorner(look) || !withAncestors(first).some(fits)) {
    // Below everything. For a corner, this is room to scroll the page's end out from under it.
    frame.style.cssText = `position:absolute;inset:${scrollHeight}px 0 auto;max-height:none`;
    put(html);
    if (isCorner(look)) frame.style.height = `${panel.offsetHeight + 24}px`;
  }
  if (!own && boxOf(frame).bottom + scrollY > view.scrollHeight - 99) {
    // At the page's end, a bar or notice that is fixed to the screen's foot would lie over it.
    const heightAt = (x) =>
      fixedAround(document.elementFromPoint(x, innerHeight - 30))?.offsetHeight;
    const heights = [0.1, 0.5, 0.9].map((share) => heightAt(innerWidth * share) || 16);
    frame.style.paddingBottom = `${Math.min(Math.max(...heights), innerHeight / 2)}px`;
  }
  keepWidth();
  // The page was shorter for a moment.
  if (scrollY < top) scrollTo({ top, behavior: "instant" });
  html.style.overflowAnchor = "";

  const placedIn = view.scrollHeight;
  keepUp = () => {
    const isPassed = frame.style.top && view.scrollHeight !== placedIn;
    const isGone = !frame.isConnected || !sample.isConnected || ownPlace() !== own;
    if (isPassed || isGone || placedAt !== innerWidth) place(look);
    else repaint();
  };
}
