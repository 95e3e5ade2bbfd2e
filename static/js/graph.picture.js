/* Drawing the graph in SVG. Zooming moves the nodes apart; shapes and labels keep their size. */

import { scatter, step } from "./graph.layout.js";

export const SHAPES = {
  site: "M0-9 8-4.5V4.5L0 9-8 4.5V-4.5Z",
  page: "M-6-7H6V7H-6Z",
  finding: "M-6 0A6 6 0 1 0 6 0 6 6 0 1 0-6 0Z",
  topic: "M0-9 9 7H-9Z",
  value: "M0-7.5 7.5 0 0 7.5-7.5 0Z",
  user: "M-4-5A4 4 0 1 0 4-5 4 4 0 1 0-4-5M-8 8A8 8 0 0 1 8 8Z",
};
const LABEL_LENGTH = 26;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

function add(parent, name, attributes) {
  const element = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return parent.appendChild(element);
}

/* An event, such as a finding, has one time and stays in the picture from then on. */
function lifetime({ first_seen, last_seen }) {
  const ends = last_seen && last_seen !== first_seen;
  return { born: Date.parse(first_seen) || 0, died: ends ? Date.parse(last_seen) : Infinity };
}

export class Picture {
  nodes = new Map();
  edges = new Map();
  view = { x: 0, y: 0, scale: 1, stretch: 1 };
  hiddenKinds = new Set();
  moment = Infinity;
  chosen = null;
  heat = 0;
  fitting = true;

  constructor(svg) {
    this.svg = svg;
    new ResizeObserver(() => this.draw()).observe(svg);
  }

  get shown() {
    return [...this.nodes.values()].filter((node) => node.shown);
  }

  /* Takes in a subgraph, and says how many of its nodes were new. */
  merge(graph, around) {
    const fresh = graph.nodes.filter(({ id }) => !this.nodes.has(id)).map((n) => this.#addNode(n));
    scatter(fresh, around);
    for (const edge of graph.edges) this.#addEdge(edge);
    if (!around) for (const id of graph.seeds) this.nodes.get(id).seed = true;
    if (fresh.length) this.#settle(around ? 0.4 : 1, around && !calm.matches ? 0 : 600);
    this.filter();
    return fresh.length;
  }

  /* Works out what is there at this moment. A node with no time of its own goes by its edges. */
  filter() {
    const time = Math.min(this.moment, Number.MAX_SAFE_INTEGER);
    const alive = ({ born, died }) => born <= time && time < died;
    for (const node of this.nodes.values()) {
      const there = node.born ? alive(node) : node.seed || node.edges.some(alive);
      node.shown = there && !this.hiddenKinds.has(node.kind);
    }
    for (const edge of this.edges.values()) edge.shown = alive(edge) && edge.from.shown && edge.to.shown;
    const near = new Set(this.chosen?.edges.filter((e) => e.shown).flatMap((e) => [e.from, e.to]));
    const stop = this.chosen?.shown ? this.chosen : this.shown[0];
    for (const node of this.nodes.values()) {
      const { classList } = node.element;
      node.rank = (node === this.chosen) * 1e6 + near.has(node) * 1e5 + !!node.seed * 1e4 + node.degree;
      classList.toggle("absent", !node.shown);
      classList.toggle("seed", !!node.seed);
      classList.toggle("chosen", node === this.chosen);
      classList.toggle("far", near.size > 0 && !near.has(node));
      node.element.tabIndex = node === stop ? 0 : -1;
    }
    for (const edge of this.edges.values()) {
      edge.element.classList.toggle("absent", !edge.shown);
      edge.element.classList.toggle("near", [edge.from, edge.to].includes(this.chosen));
    }
    this.draw();
  }

  /* By a factor, keeping in place the point at (x, y) from the middle. */
  zoom(factor, x = 0, y = 0) {
    const { view } = this;
    const by = Math.min(Math.max(view.scale * factor, 0.03), 8) / view.scale;
    view.scale *= by;
    this.pan((x - view.x) * (1 - by), (y - view.y) * (1 - by));
  }

  pan(dx, dy) {
    this.fitting = false;
    this.view.x += dx;
    this.view.y += dy;
    this.draw();
  }

  fit() {
    this.fitting = true;
    this.draw();
  }

  reveal(node) {
    const { x, y, scale, stretch } = this.view;
    const beyond = (at, size) => at - Math.min(Math.max(at, 20 - size / 2), size / 2 - 20);
    const dx = beyond(node.x * scale + x, this.svg.clientWidth);
    const dy = beyond(node.y * scale * stretch + y, this.svg.clientHeight);
    if (dx || dy) this.pan(-dx, -dy);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.svg;
    if (!width || !this.nodes.size) return;
    if (this.fitting) this.#frame(width, height);
    const { x, y, scale, stretch } = this.view;
    const taken = [];
    const shown = this.shown.sort((a, b) => b.rank - a.rank);
    for (const node of shown) {
      node.left = node.x * scale + x + width / 2;
      node.top = node.y * scale * stretch + y + height / 2;
      node.element.setAttribute("transform", `translate(${node.left} ${node.top})`);
      taken.push([node.left, node.top - 1, 5]);
    }
    for (const node of shown) {
      const half = node.labelWidth / 2, top = node.top + 19;
      const clash = ([left, level, reach]) => Math.abs(level - top) < 13 && Math.abs(left - node.left) < reach + half;
      const cut = node.left < half || node.left > width - half;
      const fits = node === this.chosen || !(cut || taken.some(clash));
      if (fits) taken.push([node.left, top, half + 3]);
      node.element.classList.toggle("unlabelled", !fits);
    }
    for (const { from, to, element, shown } of this.edges.values()) {
      if (!shown) continue;
      const dx = to.left - from.left, dy = to.top - from.top;
      const short = 9 / (Math.hypot(dx, dy) || 1);
      element.x1.baseVal.value = from.left;
      element.y1.baseVal.value = from.top;
      element.x2.baseVal.value = to.left - dx * short;
      element.y2.baseVal.value = to.top - dy * short;
    }
  }

  #frame(width, height) {
    const [across, down] = ["x", "y"].map((axis) => {
      const places = [...this.nodes.values()].map((node) => node[axis]);
      const least = Math.min(...places), most = Math.max(...places);
      return { size: most - least || 1, middle: (least + most) / 2 };
    });
    const scale = Math.min((width * 0.84) / across.size, 2);
    const upright = Math.min((height - 70) / down.size, 2);
    this.view = { scale, stretch: upright / scale, x: -across.middle * scale, y: -down.middle * upright - 6 };
  }

  /* Cools the layout: out of sight for up to so many milliseconds, then frame by frame. */
  #settle(heat, unseen) {
    const running = this.heat > 0;
    const aspect = this.svg.clientWidth / this.svg.clientHeight || 1;
    const cool = (milliseconds, most) => {
      const nodes = [...this.nodes.values()], edges = [...this.edges.values()];
      const end = performance.now() + milliseconds;
      while (this.heat && most-- && performance.now() < end) {
        step(nodes, edges, this.heat, aspect);
        this.heat = this.heat > 0.005 ? this.heat * 0.975 : 0;
      }
    };
    const frame = () => {
      cool(30, 6);
      this.draw();
      if (this.heat) requestAnimationFrame(frame);
    };
    this.heat = heat;
    cool(unseen, Infinity);
    if (!running) requestAnimationFrame(frame);
  }

  #addNode(record) {
    const name = `${record.kind}: ${record.label}`;
    const element = add(this.svg.querySelector(".nodes"), "g", { class: "node", role: "button", "aria-label": name });
    const letters = [...record.label.replace(/^https?:\/\//, "")];
    const label = letters.slice(0, LABEL_LENGTH).join("") + (letters.length > LABEL_LENGTH ? "…" : "");
    add(element, "circle", { r: 14 });
    add(element, "path", { d: SHAPES[record.kind], class: `kind-${record.kind}` });
    add(element, "text", { y: 23 }).textContent = label;
    const wide = label.match(/[\u2e80-\ud7ff]/g)?.length ?? 0;
    const node = { ...record, ...lifetime(record), element, edges: [], degree: 0, labelWidth: 6.2 * (label.length + wide) };
    element.node = node;
    this.nodes.set(node.id, node);
    return node;
  }

  #addEdge(record) {
    const key = JSON.stringify([record.type, record.source, record.target, record.first_seen]);
    if (this.edges.has(key)) return;
    const element = add(this.svg.querySelector(".edges"), "line", { class: record.type });
    const edge = { ...lifetime(record), element, from: this.nodes.get(record.source), to: this.nodes.get(record.target) };
    for (const end of [edge.from, edge.to]) end.degree = end.edges.push(edge);
    this.edges.set(key, edge);
  }
}
