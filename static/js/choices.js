/* The paste box looks at what is pasted. On the page that adds a site, every step but the last
   happens in place, and the preview follows the choice. */

const TYPING_PAUSE = 300;
const ADDRESS = /^\s*(https?:\/\/\S+|[\w-]+(\.[\w-]+)+(\/\S*)?)\s*$/i;

const adding = () => document.querySelector("#adding");
const say = (text) => (document.querySelector(".paste-status").textContent = text);
let asking = null;
let timer = null;

async function ask(form, body) {
  clearTimeout(timer);
  asking?.abort();
  asking = new AbortController();
  const headers = { "X-Requested-With": "fetch" };
  const response = await fetch(form.action, { method: "POST", body, headers, signal: asking.signal });
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function settle() {
  for (const element of adding().querySelectorAll("[data-no-js]")) element.hidden = true;
  const { url } = adding().dataset;
  if (!url) return;
  // So that reloading looks again, and posts nothing.
  history.replaceState(null, "", `?${new URLSearchParams({ url })}`);
  const field = adding().querySelector(".choice:has(:checked) > input");
  (field ?? adding().querySelector(".sight h2"))?.focus({ preventScroll: true });
}

async function step(form, submitter) {
  adding().ariaBusy = "true";
  try {
    const fresh = (await ask(form, new FormData(form, submitter))).querySelector("#adding");
    if (!fresh) throw new Error("Not the page that was asked for");
    adding().replaceWith(fresh);
    settle();
  } catch (error) {
    if (error.name === "AbortError") return;
    adding().ariaBusy = null;
    say("Aigents did not answer. Reload this page.");
  }
}

async function preview(form) {
  const outlook = document.querySelector("#outlook");
  if (outlook.hidden || adding().ariaBusy) return;
  const body = new FormData(form);
  body.set("step", "preview");
  outlook.ariaBusy = "true";
  try {
    outlook.replaceChildren(...(await ask(form, body)).querySelector("#outlook").childNodes);
  } catch (error) {
    if (error.name === "AbortError") return;
    outlook.textContent = "No preview could be made.";
  }
  outlook.ariaBusy = null;
}

function choose(field) {
  const radio = field.closest(".choice")?.querySelector("[type=radio]");
  const isNew = radio && !radio.checked;
  if (isNew) radio.checked = true;
  return isNew;
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const isLook = form.id === "paste";
  if (isLook) say("Looking at the page…");
  const isStep = form.id === "choose" && (submitter?.name === "pick" || submitter?.value === "picks");
  if (adding() && (isLook || isStep)) {
    event.preventDefault();
    step(form, submitter);
  } else clearTimeout(timer);
});

document.addEventListener("input", ({ target, inputType }) => {
  const { form } = target;
  if (form?.id === "paste") {
    // With those fields open, a proxy may still have to be typed.
    const isReady = target.name === "url" && !form.querySelector("details[open]");
    if (isReady && inputType === "insertFromPaste" && ADDRESS.test(target.value)) form.requestSubmit();
  } else if (form?.id === "choose") {
    choose(target);
    clearTimeout(timer);
    timer = setTimeout(() => preview(form), target.type === "text" ? TYPING_PAUSE : 0);
  }
});

document.addEventListener("click", ({ target, detail }) => {
  if (target.matches(".choice > input") && choose(target)) preview(target.form);
  // Arrow keys click a radio button too, and must go on moving among them.
  const label = detail > 0 && target.closest(".choice label");
  if (label) setTimeout(() => label.parentNode.querySelector(":scope > input")?.focus());
});

document.addEventListener("error", ({ target }) => target.matches(".sight > img") && target.remove(), true);
window.addEventListener("pageshow", ({ persisted }) => persisted && say(""));
if (adding()) settle();
document.querySelector("#paste[data-at-once]")?.requestSubmit();
