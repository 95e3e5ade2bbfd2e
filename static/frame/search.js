/* The frame's search dialog, loaded at the first press of its button. Like the frame it has a
   constructed sheet and no HTML strings, so the host's Content-Security-Policy does not touch it. */
const TYPING_PAUSE = 50;
const SETTLING_PAUSE = 2000;
const STYLE = `
*{box-sizing:border-box}
[hidden]{display:none!important}
dialog{--bg:var(--ground);--link:var(--accent);--muted:color-mix(in srgb,var(--text) 80%,var(--bg));
 --line:color-mix(in srgb,var(--text) 20%,var(--bg));
 --chosen:color-mix(in srgb,var(--accent) 9%,var(--bg));
 position:fixed;inset:10vh 0 auto;margin:0 auto;padding:0;width:min(680px,100vw - 32px);
 max-width:none;max-height:80vh;overflow:hidden;flex-direction:column;color-scheme:light;
 color:var(--text);background:var(--bg);border:1px solid var(--line);border-radius:12px;
 box-shadow:0 16px 60px #0005;font-size:16px;font-weight:400;font-style:normal;line-height:1.4;
 text-align:start;text-transform:none;text-indent:0;letter-spacing:normal;white-space:normal;
 overflow-wrap:anywhere;-webkit-text-size-adjust:none;text-size-adjust:none}
dialog[open]{display:flex}
dialog::backdrop{background:#0007}
.dark{color-scheme:dark;--chosen:color-mix(in srgb,var(--link) 14%,var(--bg))}
.full{inset:0 auto auto 0;margin:0;max-height:none;border:0;border-radius:0;transform-origin:0 0}
form{display:flex;align-items:center;gap:8px;margin:0;padding:12px}
input{flex:1;min-width:0;height:44px;padding:0 12px;font:inherit;font-size:18px;color:inherit;
 background:none;border:2px solid var(--muted);border-radius:8px;outline:0}
input:focus{border-color:var(--link)}
::placeholder{color:var(--muted);opacity:1}
button{min-height:44px;padding:0 12px;font:inherit;color:var(--link);background:none;border:0;
 border-radius:8px;cursor:pointer}
button:hover{background:var(--chosen)}
button:focus-visible{outline:2px solid var(--link);outline-offset:-2px}
p{margin:0;padding:0 24px 10px;font-size:14px;color:var(--muted)}
p:empty{padding:0}
.results{overflow:auto;overscroll-behavior:contain;padding:0 12px}
.results:has(a){padding-block:6px 12px;border-top:1px solid var(--line)}
a{display:flow-root;padding:9px 12px;color:inherit;text-decoration:none;border-radius:8px;
 scroll-margin:6px}
img{float:inline-end;width:64px;height:64px;margin-inline-start:12px;object-fit:cover;
 border-radius:6px}
.price{display:block;font-size:15px;font-weight:600}
a[aria-selected=true]{background:var(--chosen);box-shadow:inset 3px 0 var(--link)}
.title{font-weight:600;color:var(--link)}
.section{font-size:15px}
.section::before{content:" › "/"";color:var(--muted)}
.snippet{display:block;margin-top:2px;font-size:14px;color:var(--muted)}
mark{color:inherit;background:color-mix(in srgb,var(--link) 18%,transparent);border-radius:3px}
.snippet mark{color:var(--text);font-weight:600}
.more{width:100%;margin-top:6px;border:1px solid var(--line)}
@media(forced-colors:active){a[aria-selected=true]{outline:2px solid}}`;

const dialogs = new WeakMap();

export default function open(frame) {
  if (!dialogs.has(frame.root)) dialogs.set(frame.root, build(frame));
  dialogs.get(frame.root)(frame);
}

/* Keystrokes are not queries. One is recorded when the visitor settles on it, under a random token
   that it keeps while it only grows, so that it replaces its own beginnings. */
function recorder(post) {
  let last = { text: "" };
  return (words, url) => {
    const text = words.trim().replace(/\s+/g, " ").toLowerCase();
    const isSame = text === last.text;
    // Rubbing out half a word asks nothing new.
    const isCut = last.text.startsWith(text) && last.text[text.length] !== " ";
    if (!text || (!url && (isSame || isCut))) return;
    if (!isSame && (!last.text || last.clicked || !text.startsWith(last.text))) {
      last = { token: crypto.getRandomValues(new Uint32Array(3)).join("") };
    }
    last.text = text;
    last.clicked ||= !!url;
    post(url ? "click" : "search", { words, settled: last.token, ...(url && { url }) }).catch(
      () => {},
    );
  };
}

function summary({ total, corrected, partial }, words) {
  const pages = `${total.toLocaleString("en")} ${total === 1 ? "page" : "pages"}`;
  if (!total) return `No pages found for “${words}”.`;
  if (partial) return `No page has all of “${corrected || words}”. Showing ${pages} with some.`;
  return corrected ? `Nothing for “${words}”. Showing ${pages} for “${corrected}”.` : pages;
}

function build({ root, post, make, ours }) {
  const field = make("input", {
    type: "text",
    role: "combobox",
    part: "search",
    maxlength: 200,
    dir: "auto",
    inputmode: "search",
    enterkeyhint: "search",
    autocomplete: "off",
    autocapitalize: "off",
    autocorrect: "off",
    spellcheck: "false",
    "aria-autocomplete": "list",
    "aria-controls": "found",
    "aria-expanded": "false",
  });
  const closer = make("button", { type: "button" }, "Close");
  const form = make("form", { role: "search" }, field, closer);
  const status = make("p", { role: "status" });
  const list = make("div", { role: "listbox", id: "found", "aria-label": "Results" });
  const more = make("button", { type: "button", class: "more", hidden: "" }, "More results");
  const results = make("div", { class: "results", tabindex: -1 }, list, more);
  const dialog = make("dialog", { part: "dialog" }, form, status, results);
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  root.append(dialog);

  const record = recorder(post);
  let shown = ""; // the words that the list answers
  let chosen = -1;
  let queue = Promise.resolve();
  let isRecorded, opener, typing, settling;

  const typed = () => (field.value.trim() ? field.value : "");
  // One call at a time, so that answers come in order and a fast typist skips some.
  const inTurn = (task) => (queue = queue.then(task).catch(fail));

  function settle(words = typed(), url) {
    clearTimeout(settling);
    if (isRecorded) record(words, url);
  }

  function marked(result, name) {
    const letters = [...result[name]];
    const parts = [];
    let at = 0;
    for (const [start, end] of result.marks[name]) {
      parts.push(letters.slice(at, start).join(""));
      parts.push(make("mark", {}, letters.slice(start, (at = end)).join("")));
    }
    parts.push(letters.slice(at).join(""));
    return letters.length && make("span", { class: name, dir: "auto" }, ...parts);
  }

  function picture(url) {
    const image = make("img", { loading: "lazy", src: ours(url), alt: "" });
    image.onerror = () => (image.style.visibility = "hidden");
    return image;
  }

  function option(result, at) {
    const { image, price, sold_out } = result.product ?? {};
    const offer = [price, sold_out && "Sold out"].filter(Boolean).join(" · ");
    const parts = [
      image && picture(image),
      marked(result, "title"),
      marked(result, "section"),
      offer && make("span", { class: "price", dir: "auto" }, offer),
      marked(result, "snippet"),
    ];
    const attributes = { role: "option", id: `found-${at}`, part: "link", tabindex: -1 };
    const link = make("a", { href: result.url, ...attributes }, ...parts);
    link.onpointermove = () => choose(at);
    link.onauxclick = (event) => event.button === 1 && settle(shown, result.url);
    link.onclick = (event) => {
      settle(shown, result.url);
      if (event.ctrlKey || event.metaKey || event.shiftKey || link.target) return;
      // Also for a section of this very page, which must not be scrolled back to the button.
      opener = null;
      dialog.close();
    };
    return link;
  }

  function choose(at, scroll) {
    list.children[chosen]?.removeAttribute("aria-selected");
    const link = list.children[(chosen = at)];
    if (!link) return field.removeAttribute("aria-activedescendant");
    link.setAttribute("aria-selected", "true");
    field.setAttribute("aria-activedescendant", link.id);
    if (scroll) link.scrollIntoView({ block: "nearest" });
  }

  function append({ results = [], total = 0 }) {
    const count = list.children.length;
    list.append(...results.map((result, at) => option(result, count + at)));
    more.hidden = !results.length || list.children.length >= total;
    field.setAttribute("aria-expanded", list.children.length > 0);
  }

  function show(words, answer, said) {
    shown = words;
    status.textContent = said;
    list.replaceChildren();
    append(answer);
    choose(0);
    results.scrollTop = 0;
  }

  function fail() {
    show(null, {}, "Search is not available just now. Press Enter to try again.");
  }

  async function find() {
    const words = typed();
    if (words === shown) return;
    if (!words) return show("", {}, "");
    const answer = await post("search", { words });
    show(words, answer, answer.detail || summary(answer, words.trim()));
  }

  async function findMore() {
    if (more.hidden) return;
    const offset = list.children.length;
    append(await post("search", { words: shown, offset }));
    choose(Math.min(offset, list.children.length - 1), true);
  }

  /* A phone shows a page that is wide or has no viewport tag at a small scale. The dialog covers
     what is visible, at the scale of the screen, and leaves room for the keyboard. */
  function fit() {
    const { width, height, scale, offsetLeft, offsetTop } = visualViewport;
    const zoom = Math.min(scale, 1);
    const isFull = width * zoom < 600 || (zoom < 1 && height * zoom < 500);
    dialog.classList.toggle("full", isFull);
    Object.assign(dialog.style, {
      width: isFull ? `${width * zoom}px` : "",
      height: isFull ? `${height * zoom}px` : "",
      transform: isFull ? `translate(${offsetLeft}px,${offsetTop}px) scale(${1 / zoom})` : "",
    });
  }

  field.oninput = () => {
    clearTimeout(typing);
    clearTimeout(settling);
    typing = setTimeout(inTurn, TYPING_PAUSE, find);
    settling = setTimeout(settle, SETTLING_PAUSE);
  };
  field.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || event.keyCode === 229 || !(step || event.key === "Enter")) return;
    event.preventDefault();
    if (!step) enter(event);
    else if (typed() === shown) move(step);
    // The answer that is still to come would undo the move.
    else inTurn(find).then(() => move(step));
  };

  function move(step) {
    const count = list.children.length;
    if (chosen + step < count) choose(Math.max(chosen + step, 0), true);
    else inTurn(() => list.children.length === count && findMore());
  }

  async function enter({ ctrlKey, metaKey }) {
    await inTurn(find);
    const link = list.children[chosen];
    // On a touch screen the key puts the keyboard away, which hides half of the results.
    const isTouch = matchMedia("(hover:none)").matches;
    if (link && dialog.open && !isTouch) {
      return link.dispatchEvent(new MouseEvent("click", { ctrlKey, metaKey, cancelable: true }));
    }
    settle();
    if (link) results.focus();
  }

  form.onsubmit = (event) => event.preventDefault();
  more.onclick = () => {
    if (!matchMedia("(hover:none)").matches) field.focus();
    inTurn(findMore);
  };
  closer.onclick = () => dialog.close();
  dialog.onmousedown = (event) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const { clientX: x, clientY: y } = event;
    if (event.target !== dialog || (x >= left && x <= right && y >= top && y <= bottom)) return;
    event.preventDefault();
    dialog.close();
  };
  dialog.onclose = () => {
    if (dialog.open) return;
    if (opener !== null) settle();
    opener?.focus({ preventScroll: true });
  };
  // The host's keyboard shortcuts cannot tell that the visitor is typing in a shadow root.
  dialog.onkeydown = dialog.onkeyup = dialog.onkeypress = (event) => event.stopPropagation();
  visualViewport.addEventListener("resize", () => dialog.open && fit());
  visualViewport.addEventListener("scroll", () => dialog.open && fit());
  addEventListener("pagehide", () => dialog.open && settle());
  addEventListener("popstate", () => dialog.close());

  return (frame) => {
    if (dialog.open) return;
    ({ isRecorded } = frame);
    opener = document.activeElement;
    while (opener?.shadowRoot?.activeElement) opener = opener.shadowRoot.activeElement;
    dialog.ariaLabel = field.ariaLabel = field.placeholder = frame.look.search;
    dialog.classList.toggle("dark", !!frame.isDark);
    fit();
    dialog.showModal();
    field.focus({ preventScroll: true });
    field.select();
  };
}
