/* Small enhancements, asked for by attributes. Every page works without them.

   data-confirm="Question"  on a form or its button: asks before submitting
   data-copy                on a button in .copy: copies the text beside it
   data-autosubmit          on a form: submits when a control changes
   data-dialog="id"         on a button: opens that dialog
   data-key="n"             on a link, button or field: the key clicks or focuses it ("g s": two keys)
   data-poll="URL"          on an element with an id: every data-every seconds (2), is replaced by the
                            element of that id at URL ("" is this page), until that has no data-poll
   data-holds               on a checkbox in that element: it is not replaced while this is ticked
   data-js, data-no-js      shown only with, or only without, JavaScript

   A page lists its own keys in base.html's block `shortcuts`, as dt and dd. */

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function enhance(root) {
  for (const element of all("[data-js]", root)) element.hidden = false;
  for (const element of all("[data-no-js]", root)) element.hidden = true;
}

async function copy(button) {
  const source = button.closest(".copy").querySelector("pre");
  getSelection().selectAllChildren(source);
  // The clipboard API is missing on plain HTTP, which is common on a home network.
  if (navigator.clipboard) await navigator.clipboard.writeText(source.textContent);
  else document.execCommand("copy");
  const label = button.querySelector("span");
  label.textContent = "Copied";
  setTimeout(() => (label.textContent = "Copy"), 1500);
}

function isInUse(element) {
  const selection = getSelection();
  return (
    element.querySelector(".menu[open], dialog[open], :is(input, select, textarea):focus") ||
    element.querySelector("[data-holds]:checked") ||
    (!selection.isCollapsed && element.contains(selection.anchorNode))
  );
}

function replace(element, fresh) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const position = all("a, button, summary", element).indexOf(focused);
  const opened = all("details", element).map((details) => details.open);
  all("details", fresh).forEach((details, index) => (details.open = opened[index] ?? details.open));
  enhance(fresh);
  element.replaceWith(fresh);
  all("a, button, summary", fresh)[position]?.focus({ preventScroll: true });
}

async function refreshed(element) {
  if (document.hidden || isInUse(element)) return element;
  const response = await fetch(element.dataset.poll || location.href).catch(() => null);
  if (!response || response.status >= 500) return element;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById(element.id);
  if (fresh && isInUse(element)) return element;
  if (fresh) replace(element, fresh);
  return fresh;
}

function poll(element) {
  if (!element?.matches("[data-poll]")) return;
  const again = () => refreshed(element).then(poll, () => poll(element));
  setTimeout(again, 1000 * (element.dataset.every ?? 2));
}

function closeMenus(except) {
  for (const menu of all(".menu[open]")) if (!menu.contains(except)) menu.open = false;
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target);
  if (target.matches("dialog") && target.id === "shortcuts") target.close();
  const opener = target.closest("[data-dialog]");
  if (opener) {
    closeMenus(null);
    document.getElementById(opener.dataset.dialog).showModal();
  }
  const copier = target.closest("[data-copy]");
  if (copier) copy(copier);
});

document.addEventListener(
  "submit",
  (event) => {
    const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
    if (question && !confirm(question)) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  { capture: true },
);

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches("[data-autosubmit]")) target.form.requestSubmit();
});

let previousKey = "";
// Capturing, so that the second key of "g s" never reaches a page's own handler for "s".
document.addEventListener(
  "keydown",
  (event) => {
    if (event.key === "Escape") {
      document.querySelector(".menu[open] > summary")?.focus();
      closeMenus(null);
    }
    const typing = event.target.matches("input, select, textarea, [contenteditable]");
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (typing || modified || document.querySelector("dialog[open]")) return;
    const keyed = (keys) => all("[data-key]").find((element) => element.dataset.key === keys);
    const element = keyed(`${previousKey} ${event.key}`) ?? keyed(event.key);
    previousKey = element ? "" : event.key;
    if (!element) return;
    event.preventDefault();
    event.stopPropagation();
    if (element.matches("input, select, textarea")) element.focus();
    else element.click();
  },
  { capture: true },
);

enhance(document);
all("[data-poll]").forEach(poll);
