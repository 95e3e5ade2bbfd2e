// Reads the host's page: what it shows, and where its main text is.

export const html = document.documentElement;
export const styleOf = (element) => getComputedStyle(element);
export const boxOf = (element) => element.getBoundingClientRect();
export const withAncestors = (element) =>
  element ? [element, ...withAncestors(element.parentElement)] : [];

const range = new Range();
export function extentOf(node) {
  range.selectNode(node);
  return boxOf(range);
}

const textLength = (node) => node.wholeText?.trim().length || 0;

// Its pieces of text, and its pictures and controls.
export const shownParts = () =>
  [...document.querySelectorAll("body,body *")]
    .flatMap((element) => [...element.childNodes])
    .filter(
      (node) =>
        (textLength(node) || node.matches?.("a,img,svg,input,iframe,video")) &&
        extentOf(node).width > 1 &&
        styleOf(node.parentNode).visibility === "visible",
    );

// The smallest block with nearly all the prose, and the element with its longest text.
export function findText(parts) {
  const weights = new Map();
  const weight = (element) => weights.get(element) || 0;
  const prose = (part) =>
    textLength(part) / (part.parentNode.closest("a,nav,footer,aside,pre") ? 20 : 1);
  for (const part of parts) {
    const own = prose(part);
    for (const holder of withAncestors(part.parentNode)) weights.set(holder, weight(holder) + own);
  }
  let block = document.querySelector("main,[role=main]");
  if (weight(block) * 3 <= weight(html)) block = document.body;
  for (;;) {
    const children = [...block.children].filter(weight);
    const inner = children.find((child) => weight(child) > weight(block) * 0.7);
    const goesOn = (later) =>
      later.matches("p,h2,h3,pre,ul,ol,dl,table,section") ||
      (later.className === inner.className && weight(later) > 50);
    if (!inner?.matches("div,main,article,section,form")) break;
    if (children.slice(children.indexOf(inner) + 1).some(goesOn)) break;
    block = inner;
  }
  let sample = block;
  let most = 0;
  for (const part of parts) {
    if (!block.contains(part) || prose(part) <= most) continue;
    most = prose(part);
    sample = part.parentNode;
  }
  return [block, sample];
}
