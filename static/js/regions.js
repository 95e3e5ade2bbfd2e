/* The region editor: clicks in the preview become a path, and a typed path lights up there.
   No script runs inside the preview. This one reaches into it from outside. */

const form = document.querySelector("#region");
const frame = document.querySelector("#preview");
const path = form.elements.path;
const TYPING_PAUSE = 400;

let clicked = [];
let asking = null;
let timer = null;

function highlight() {
  const chosen = new Set(document.querySelector("#trial").dataset.elements.split(","));
  for (const element of frame.contentDocument.querySelectorAll("[data-n]")) {
    element.toggleAttribute("data-chosen", chosen.has(element.dataset.n));
  }
}

async function tryOut(examples = []) {
  clearTimeout(timer);
  asking?.abort();
  asking = new AbortController();
  const body = new FormData(form);
  body.set("clicked", examples.join(","));
  body.delete("first");
  body.delete("second");
  const trial = document.querySelector("#trial");
  try {
    const headers = { "X-Requested-With": "fetch" };
    const response = await fetch(location.href, { method: "POST", body, headers, signal: asking.signal });
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = answer.querySelector("#trial");
    for (const element of fresh.querySelectorAll("[data-js]")) element.hidden = false;
    if (examples.length && fresh.dataset.path) path.value = fresh.dataset.path;
    trial.dataset.elements = fresh.dataset.elements;
    trial.replaceChildren(...fresh.childNodes);
    highlight();
  } catch (error) {
    if (error.name !== "AbortError") trial.textContent = "The path could not be tried. Is the server running?";
  }
}

function pick(event) {
  event.preventDefault();
  const element = event.target.closest("[data-n]");
  if (!element) return;
  clicked = [...(clicked.length === 1 ? clicked : []), element.dataset.n];
  tryOut(clicked);
}

function attach() {
  frame.contentDocument.addEventListener("click", pick);
  frame.contentDocument.addEventListener("auxclick", (event) => event.preventDefault());
  frame.dataset.ready = "";
  if (path.value.trim()) tryOut();
}

form.addEventListener("input", ({ target }) => {
  if (target === path) clicked = [];
  if (!["path", "columns", "role"].includes(target.name) || !path.value.trim()) return;
  clearTimeout(timer);
  timer = setTimeout(() => tryOut(target.name === "role" ? clicked : []), TYPING_PAUSE);
});
frame.addEventListener("load", attach);
if (frame.contentDocument?.readyState === "complete" && frame.contentDocument.URL === frame.src) attach();
