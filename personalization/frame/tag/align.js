// Lines the frame up with the outermost column around the text that is no band across the page.
// It stays on the screen even if that column is wider.

import { frame, panel } from "./elements.js";
import { boxOf, styleOf, withAncestors } from "./page.js";

const NARROWEST = 240;

export function align(block, parent, clientWidth, scrollWidth) {
  const isColumn = (holder) =>
    parent.contains(holder) && Math.abs(boxOf(holder).width - clientWidth) > 32;
  const column = withAncestors(block).findLast(isColumn) || block;
  const { paddingLeft, paddingRight } = styleOf(column);
  const left = Math.max(boxOf(column).left + scrollX + parseFloat(paddingLeft), 8);
  const right = boxOf(column).right + scrollX - parseFloat(paddingRight);
  const onScreen = clientWidth - 8 - left;
  const widest = onScreen < NARROWEST ? clientWidth - 16 : onScreen;
  const width = Math.min(Math.max(right - left, NARROWEST), widest);
  const room = boxOf(frame);
  const from = Math.min(left, scrollWidth - 8 - width) - scrollX;
  panel.style.marginLeft = `${from - room.left}px`;
  panel.style.marginRight = `${room.right - from - width}px`;
}
