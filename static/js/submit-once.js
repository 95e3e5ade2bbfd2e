/* Drops the second submit of a double click, on our pages and in the admin. The server acts on a
   repeated post only once anyway; this spares the request, which would also cancel a sign-in.
   No button is disabled, so none is left dead by Back, Stop or a download. */

const DOUBLE_CLICK = 2000;
let last = null;

// On the window, so after a page's own script has taken the form or a question has stopped it.
addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form.getAttribute("method")?.toLowerCase() !== "post") return;
  const isSame = last?.form === form && last.submitter === submitter;
  if (isSame && Date.now() - last.at < DOUBLE_CLICK) event.preventDefault();
  else last = { form, submitter, at: Date.now() };
});

for (const type of ["input", "pageshow"]) addEventListener(type, () => (last = null));
