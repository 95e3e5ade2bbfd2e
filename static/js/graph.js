/* The graph page's controls: pointer, keyboard, legend, time slider, and fetching neighbours. */

import { towards } from "./graph.layout.js";
import { Picture, SHAPES } from "./graph.picture.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_KEYS = { "+": 1.4, "=": 1.4, "-": 0.7, 0: 0 };
const NEIGHBOURS_AT_ONCE = 20;
const MOST_NODES = 1000;

const root = document.getElementById("picture");
const one = (selector) => root.querySelector(selector);
const part = (name) => one(`[data-part="${name}"]`);
const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

function queryFrom(node, more) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries({ seed: node.id, ...more })) query.set(name, value);
  return query;
}

function describe(node, note) {
  const facts = [node.kind[0].toUpperCase() + node.kind.slice(1)];
  if (node.born) facts.push(`first seen ${when(node.born)}`);
  if (node.died < Infinity) facts.push(`gone since ${when(node.died)}`);
  part("label").textContent = node.label;
  part("about").textContent = [...facts, note].filter(Boolean).join(" · ");
  const links = {
    open: /^https?:\/\//i.test(node.url) && node.url,
    versions: node.kind === "page" && root.dataset.versions.replace("/0/", `/${node.id.slice(5)}/`),
    centre: `?${queryFrom(node)}`,
  };
  for (const [name, href] of Object.entries(links)) Object.assign(part(name), { hidden: !href, href });
}

function choose(picture, node) {
  picture.chosen = node;
  picture.filter();
  if (node) describe(node);
}

/* Each time, some more of its neighbours. */
async function expand(picture, node) {
  choose(picture, node);
  if (picture.nodes.size >= MOST_NODES) return describe(node, "the picture is full");
  node.asked = Math.min(Math.max(node.asked ?? 0, node.degree) + NEIGHBOURS_AT_ONCE, MOST_NODES);
  let note;
  try {
    const response = await fetch(`${root.dataset.source}?${queryFrom(node, { hops: 1, max_nodes: node.asked })}`);
    const graph = await response.json();
    if (!response.ok) throw new Error(graph.detail);
    const added = picture.merge(graph, node);
    root.dispatchEvent(new Event("grown"));
    note = `${added} new neighbour${added === 1 ? "" : "s"}${graph.truncated ? ", click for more" : ""}`;
  } catch {
    note = "its neighbours could not be loaded: try again, or reload the page";
  }
  if (picture.chosen === node) describe(node, note);
}

function followPointers(picture) {
  const { svg } = picture;
  const pointers = new Map();
  let grabbed, travelled;
  const place = ({ clientX, clientY }) => {
    const box = svg.getBoundingClientRect();
    return [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
  };
  svg.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, place(event));
    svg.setPointerCapture(event.pointerId);
    grabbed = pointers.size === 1 ? event.target.closest(".node")?.node : null;
    travelled = pointers.size === 1 ? 0 : Infinity;
  });
  svg.addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId)) return;
    const [x0, y0] = pointers.get(event.pointerId), [x, y] = place(event);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - x0, y - y0);
    if (travelled < 6) return;
    if (other) {
      const apart = (left, top) => Math.hypot(left - other[0], top - other[1]) || 1;
      picture.zoom(apart(x, y) / apart(x0, y0), ...other);
    } else if (grabbed) {
      grabbed.pinned = true;
      grabbed.x += (x - x0) / picture.view.scale;
      grabbed.y += (y - y0) / picture.view.scale / picture.view.stretch;
      picture.pan(0, 0);
    } else picture.pan(x - x0, y - y0);
  });
  svg.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  svg.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || travelled >= 6) return;
    if (grabbed) expand(picture, grabbed);
    else choose(picture, null);
  });
  // Screen readers click without a pointer.
  svg.addEventListener("click", (event) => {
    const node = event.target.closest(".node")?.node;
    if (node && !event.detail) expand(picture, node);
  });
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    picture.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), ...place(event));
  }, { passive: false });
}

function followKeys(picture) {
  const zoom = (factor) => (factor ? picture.zoom(factor) : picture.fit());
  for (const button of root.querySelectorAll("[data-zoom]")) {
    button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
  }
  root.addEventListener("focusin", ({ target }) => {
    if (!target.node || !target.matches(":focus-visible")) return;
    choose(picture, target.node);
    picture.reveal(target.node);
  });
  root.addEventListener("keydown", (event) => {
    const { key, target: { node } } = event;
    if (!node || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS && event.shiftKey) picture.pan(...ARROWS[key].map((way) => -60 * way));
    else if (key in ARROWS) towards(picture.shown, node, ARROWS[key])?.element.focus({ preventScroll: true });
    else if (key in ZOOM_KEYS) zoom(ZOOM_KEYS[key]);
    else if (key === "Enter" || key === " ") expand(picture, node);
    else if (key === "Escape") choose(picture, null);
    else return;
    event.preventDefault();
  });
}

function followLegend(picture) {
  for (const button of root.querySelectorAll("[data-kind]")) {
    const { kind } = button.dataset;
    button.querySelector("path").setAttribute("d", SHAPES[kind]);
    button.addEventListener("click", () => {
      if (!picture.hiddenKinds.delete(kind)) picture.hiddenKinds.add(kind);
      button.setAttribute("aria-pressed", !picture.hiddenKinds.has(kind));
      picture.filter();
    });
  }
}

/* The slider stops at each moment at which something came or went, so every step shows a change. */
function followTime(picture) {
  const slider = one("#moment"), play = one("[data-play]");
  let moments, timer, following = true;
  const show = () => {
    const moment = moments[slider.value], latest = slider.value === slider.max;
    picture.moment = moment ?? Infinity;
    following = latest;
    picture.filter();
    one("output").textContent = moment ? when(moment) : "";
    slider.setAttribute("aria-valuetext", one("output").textContent);
  };
  const pause = () => {
    clearInterval(timer);
    play.setAttribute("aria-pressed", "false");
  };
  const measure = () => {
    const until = new URLSearchParams(location.search).get("until") ?? "";
    const end = Date.parse(until.includes("T") ? until : `${until}T23:59:59.999`) || Number.MAX_VALUE;
    const times = [...picture.nodes.values(), ...picture.edges.values()].flatMap(({ born, died }) => [born, died]);
    moments = [...new Set(times)].filter((time) => time && time <= end).sort((a, b) => a - b);
    slider.max = Math.max(moments.length - 1, 0);
    slider.value = following ? slider.max : moments.findLastIndex((time) => time <= picture.moment);
    slider.disabled = play.disabled = moments.length < 2;
    show();
  };
  slider.addEventListener("input", () => {
    pause();
    show();
  });
  play.addEventListener("click", () => {
    if (play.getAttribute("aria-pressed") === "true") return pause();
    play.setAttribute("aria-pressed", "true");
    if (slider.value === slider.max) slider.value = 0;
    show();
    timer = setInterval(() => {
      slider.valueAsNumber += Math.ceil(moments.length / 80);
      show();
      if (slider.value === slider.max) pause();
    }, Math.min(Math.max(8000 / moments.length, 100), 700));
  });
  root.addEventListener("grown", measure);
  measure();
}

if (root) {
  root.hidden = false;
  document.getElementById("listing").open = false;
  const picture = new Picture(one(".graph-canvas"));
  picture.merge(JSON.parse(document.getElementById("graph-data").textContent));
  for (const follow of [followPointers, followKeys, followLegend, followTime]) follow(picture);
}
