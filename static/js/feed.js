/* The newsfeed without reloads: instant clicks, keys, and findings that arrive by themselves. */

const FEEDBACK = { check: "1", remove: "-1", undo: "0" };
const READING = { read: "1", unread: "0" };

const list = document.getElementById("findings");
const error = document.getElementById("feed-error");
const findings = () => [...(list?.children ?? [])];
const control = (finding, does) => finding?.querySelector(`[data-does="${does}"]`);
const undoable = [];
let current = null;
let sending = Promise.resolve();
let touched = false;

/* Every click leaves through here. It sets a state, so sending it twice does no harm. */
async function send(form, action) {
  const body = new URLSearchParams(new FormData(form));
  body.set("action", action);
  const response = await fetch(form.getAttribute("action"), {
    method: "POST",
    body,
    headers: { Accept: "application/json" },
    // Browsers refuse to keep more than 64 kB alive.
    keepalive: body.toString().length < 30_000,
  });
  if (response.status !== 204) throw new Error(`The server answered ${response.status}.`);
}

function show(finding, { feedback, read }) {
  if (feedback !== finding.dataset.feedback) {
    finding.classList.toggle("folded", feedback === "-1");
    control(finding, "undo").value = finding.dataset.feedback === "1" ? "check" : "undo";
  }
  Object.assign(finding.dataset, { feedback, read });
  const check = control(finding, "check");
  check.setAttribute("aria-pressed", feedback === "1");
  check.value = feedback === "1" ? "undo" : "check";
  const mark = control(finding, "read");
  mark.value = read === "1" ? "unread" : "read";
  mark.textContent = `Mark as ${mark.value}`;
}

function showAction(finding, action) {
  const { feedback, read } = finding.dataset;
  show(finding, { feedback: FEEDBACK[action] ?? feedback, read: READING[action] ?? read });
}

function complain() {
  error.textContent = "That was not saved. Check your connection, or reload and sign in.";
  error.hidden = false;
}

/* Show it at once, send it in turn, and take it back if it was not saved. */
function act(finding, action) {
  const { feedback, read } = finding.dataset;
  showAction(finding, action);
  error.hidden = true;
  sending = sending
    .then(() => send(finding.querySelector("form"), action))
    .catch(() => {
      show(finding, { feedback, read });
      complain();
    });
}

function select(finding) {
  current?.classList.remove("current");
  current = finding;
  current.classList.add("current");
}

function move(step) {
  const shown = findings().filter((each) => each === current || !each.matches(".folded"));
  const inView = shown.find((each) => each.getBoundingClientRect().top >= 0);
  const next = current ? shown[shown.indexOf(current) + step] : inView;
  if (!next) return;
  select(next);
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "nearest" });
}

function judge(finding, action) {
  const previous = Object.keys(FEEDBACK).find((key) => FEEDBACK[key] === finding.dataset.feedback);
  undoable.push([finding, previous]);
  act(finding, action);
}

function undo() {
  const [finding, action] = undoable.pop() ?? [];
  if (!finding) return;
  act(finding, action);
  select(finding);
  finding.focus();
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  o: () => current?.querySelector("[data-open]")?.click(),
  r: () => control(current, "article")?.click(),
  c: () => control(current, "check")?.click(),
  m: () => control(current, "read")?.click(),
  u: undo,
  x: () => {
    if (!current) return;
    judge(current, "remove");
    move(1);
  },
};

document.addEventListener("keydown", (event) => {
  touched = true;
  const busy = event.target.matches("input, select, textarea") || document.querySelector("dialog[open]");
  if (busy || event.ctrlKey || event.metaKey || event.altKey || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
document.addEventListener("pointerdown", () => (touched = true));

list?.addEventListener("submit", (event) => {
  event.preventDefault();
  const button = event.submitter;
  const finding = button.closest(".finding");
  const action = button.value;
  select(finding);
  finding.querySelector(".menu").open = false;
  if (action in FEEDBACK) judge(finding, action);
  else act(finding, action);
  // The pressed button may just have been hidden, which would drop the focus.
  if (!button.checkVisibility()) finding.focus({ preventScroll: true });
});

document.getElementById("read-page")?.addEventListener("submit", (event) => {
  event.preventDefault();
  const markAll = () => {
    for (const finding of findings()) show(finding, { ...finding.dataset, read: "1" });
    document.querySelector("a[rel=next]")?.click();
  };
  sending = sending.then(() => send(event.target, "read")).then(markAll, complain);
});

for (const type of ["click", "auxclick"]) {
  list?.addEventListener(type, ({ target, button }) => {
    const finding = target.closest("[data-open]")?.closest(".finding");
    if (finding?.dataset.read === "0" && button < 2) act(finding, "read");
  });
}

/* The status strip is polled. What it announces is shown unasked while that disturbs nobody. */
new MutationObserver(() => {
  const hasRoom = !list || (list.matches("[data-has-room]") && !touched && !scrollY);
  const typing = document.activeElement.matches("input, select, textarea");
  if (hasRoom && !typing && document.querySelector("[data-arrivals]")) location.reload();
}).observe(document.querySelector("main"), { childList: true });

/* A page that was kept for reading offline is older than these. */
document.addEventListener("clicks", ({ detail }) => {
  for (const { findings: ids, action } of detail) {
    for (const finding of ids.split(" ").map((id) => document.getElementById(`finding-${id}`))) {
      if (finding) showAction(finding, action);
    }
  }
});
