// Gives the frame the font and colours of the host's text, unless the owner chose others.

import { finder, frame, make, panel } from "./elements.js";
import { styleOf, withAncestors } from "./page.js";

// A canvas reads every notation of a colour.
const pen = make("canvas").getContext("2d", { willReadFrequently: true });

function rgba(colour) {
  pen.clearRect(0, 0, 1, 1);
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  return pen.getImageData(0, 0, 1, 1).data;
}

function isLight(colour) {
  const [red, green, blue] = rgba(colour);
  return red * 3 + green * 6 + blue > 1400;
}

const groundOf = (element) =>
  withAncestors(element)
    .map((holder) => styleOf(holder).backgroundColor)
    .find((colour) => rgba(colour)[3] > 200);

// One on another ground is a button, whose colour would be unreadable here.
export const findLink = (block, sample) =>
  [...block.querySelectorAll("p a[href],li a[href]"), ...document.links].find(
    (link) =>
      link.text?.trim() &&
      styleOf(link).color !== styleOf(sample).color &&
      groundOf(link) === groundOf(sample),
  );

export let isDark;

export function paint({ theme, accent }, sample, link, isFloating) {
  const { color, fontFamily, fontSize } = styleOf(sample);
  const isHosts = theme === "auto";
  const ground = groundOf(sample);
  isDark = isHosts ? isLight(color) : theme === "dark";
  const isReadable = isHosts && ground && isLight(ground) !== isDark;
  const chosen = accent && isDark ? `color-mix(in srgb,${accent} 40%,#fff)` : accent;
  const values = {
    font: fontFamily,
    size: `clamp(14px,${fontSize},18px)`,
    text: isHosts ? color : isDark ? "#eee" : "#222",
    ground: isReadable ? ground : isDark ? "#222" : "#fff",
    accent: chosen || (isHosts && link ? styleOf(link).color : "var(--text)"),
  };
  for (const name in values) {
    for (const each of [frame, finder]) each.style.setProperty(`--${name}`, values[name]);
  }
  panel.classList.toggle("card", !isHosts || isFloating || groundOf(frame) !== ground);
}
