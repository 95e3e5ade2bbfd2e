/* The topic editor: previews matches as one types, and filters a long list of sites. */

const TYPING_PAUSE = 250;
const form = document.getElementById("topic-form");
const preview = document.getElementById("preview");
const status = document.getElementById("preview-status");
let timer;
let running = false;
let stale = false;

async function fetchPreview() {
  const body = new URLSearchParams(new FormData(form));
  body.set("preview", "fragment");
  const headers = { "X-Requested-With": "fetch" };
  const response = await fetch(location.pathname, { method: "POST", body, headers }).catch(() => null);
  if (response?.ok && !response.redirected) return response.text();
  return '<p class="notice warning" data-summary>No preview: the server did not answer, or you are signed out.</p>';
}

// One request at a time: aborting one would not stop the server's work on it.
async function refresh() {
  stale = running;
  if (running) return;
  running = true;
  preview.ariaBusy = "true";
  const html = await fetchPreview();
  running = false;
  if (stale) return refresh();
  preview.innerHTML = html;
  preview.ariaBusy = "false";
  status.textContent = preview.querySelector("[data-summary]").textContent;
}

form.addEventListener("input", ({ target }) => {
  if (!["pattern", "domains", "word_forms", "surroundings", "scope", "sites"].includes(target.name)) return;
  for (const errors of form.querySelectorAll(".errorlist")) errors.remove();
  target.removeAttribute("aria-invalid");
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_PAUSE);
});

const filter = document.getElementById("site-filter");
const choices = [...form.querySelectorAll(".choices label")];
filter.hidden = choices.length < 10;
filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
filter.addEventListener("input", () => {
  const wanted = filter.value.trim().toLowerCase();
  for (const choice of choices) choice.hidden = !choice.textContent.toLowerCase().includes(wanted);
});
