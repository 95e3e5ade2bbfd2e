/* The frame. It lives in a shadow root, styled by a constructed sheet and built without HTML
   strings, so neither the host's styles nor its Content-Security-Policy touch it. */
(() => {
  const tag = document.currentScript;
  if (!tag || window.aigentsFrame || !document.adoptedStyleSheets) return;
  window.aigentsFrame = true;

  const base = tag.src.replace(/[^/]*$/, "");
  const IDLE = 30 * 60 * 1000;
  const isPrivate = navigator.globalPrivacyControl || navigator.doNotTrack === "1";
  // On the owner's dashboard: the addresses of an imagined visit, the current one last.
  const preview = tag.dataset.preview;
  const STYLE = `
:host{all:initial;display:block}
:host([hidden]),[hidden]{display:none!important}
*{box-sizing:border-box}
aside{--bg:#fff;--text:#1d2422;--muted:#565f5c;--line:#d5d9d7;--link:var(--accent);
 font:14px/1.4 var(--aigents-font,system-ui,sans-serif);color:var(--text);background:var(--bg);
 border:1px solid var(--line);border-top:3px solid var(--accent);border-radius:10px;
 overflow:auto;overscroll-behavior:contain;overflow-wrap:anywhere}
.dark{color-scheme:dark;--bg:#1b211f;--text:#e5e9e6;--muted:#a9b3af;--line:#424c48;
 --link:color-mix(in srgb,var(--accent) 40%,#fff)}
.right,.left{position:fixed;z-index:2147483000;bottom:12px;max-width:calc(100vw - 24px);
 max-height:min(80vh,36rem);box-shadow:0 6px 24px #0003}
.right{right:12px}.left{left:12px}
.right [open],.left [open]{width:19rem;max-width:100%}
.end{max-width:44rem;margin:24px auto}
summary{padding:9px 14px;font-weight:600;cursor:pointer}
details>div{padding:0 14px 12px}
ul{margin:0;padding:0;list-style:none}
li a{display:block;padding:5px 0}
a{color:var(--link);text-decoration:none}
a:hover{text-decoration:underline}
:focus-visible{outline:2px solid var(--link);outline-offset:-2px;border-radius:4px}
p{margin:0;color:var(--muted);font-size:13px}
li p{display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:2;overflow:hidden;
 margin:-3px 0 5px}
form{margin-bottom:6px}
input{width:100%;padding:6px 10px;font:inherit;color:inherit;background:none;
 border:1px solid var(--muted);border-radius:6px}
.banner{display:block;margin-top:8px;padding:10px;font-weight:600;border:1px solid var(--line);
 border-radius:6px}
::placeholder{color:var(--muted);opacity:1}
img{display:block;width:100%;height:90px;object-fit:contain;margin-bottom:6px}
@media print{aside{display:none}}`;

  let state = {};
  try {
    state = JSON.parse(sessionStorage.getItem(base)) || {};
  } catch {}

  function remember(changes) {
    Object.assign(state, changes);
    try {
      if (!isPrivate && !preview) sessionStorage.setItem(base, JSON.stringify(state));
    } catch {}
  }

  const here = () => (preview ? preview.split(" ").pop() : location.href.split("#")[0]);

  async function post(route, fields) {
    const session = Date.now() - state.at < IDLE ? state.session : null;
    const response = await fetch(base + route, {
      method: "POST",
      body: JSON.stringify({ url: here(), session, private: isPrivate, preview, ...fields }),
      credentials: preview ? "same-origin" : "omit",
      keepalive: route === "click",
    });
    if (response.status > 400) throw new Error(response.status);
    return response.json();
  }

  function make(name, attributes, ...children) {
    const element = document.createElement(name);
    for (const key in attributes) element.setAttribute(key, attributes[key]);
    if (preview && name === "a") element.target = "_blank";
    element.append(...children.filter(Boolean));
    return element;
  }

  function item(link, query) {
    const anchor = make("a", { href: link.url, part: "link" }, link.title);
    if (!isPrivate && !preview) {
      anchor.onclick = anchor.onauxclick = () =>
        void post("click", { url: link.url, query }).catch(() => {});
    }
    return make("li", {}, anchor, link.snippet && make("p", {}, link.snippet));
  }

  // At the origin of this script, which is the one that the host's policy allows.
  const ours = (url) => new URL(url.replace(/^\w+:\/\/[^/]+/, ""), base);

  function bannerLink(banner) {
    const image = banner.image && make("img", { src: ours(banner.image), alt: "" });
    if (image) image.onerror = () => image.remove();
    const attributes = { class: "banner", part: "banner", rel: "sponsored" };
    return make("a", { href: ours(banner.url), ...attributes }, image, banner.title);
  }

  const summary = make("summary", { part: "heading" });
  const field = make("input", { type: "search", maxlength: 200, part: "search" });
  const form = make("form", { role: "search" }, field);
  const status = make("p", { role: "status" });
  const list = make("ul");
  const slot = make("div");
  const details = make("details", {}, summary, make("div", {}, form, status, list, slot));
  const panel = make("aside", { part: "frame" }, details);
  const frame = make("aigents-frame");
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  frame.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  frame.shadowRoot.append(panel);

  let links = [];
  let shownFor;
  let searches = 0;
  let queue = Promise.resolve();

  const ownPlace = () => document.querySelector("[data-aigents-frame]");
  const isOpen = () => state.open ?? (innerWidth >= 700 || !!ownPlace() || !!preview);

  function showLinks() {
    searches++;
    status.textContent = "";
    list.replaceChildren(...links.map((link) => item(link)));
  }

  function attach() {
    const parent = ownPlace() || document.body;
    if (frame.parentNode !== parent) parent.append(frame);
  }

  function draw({ look, banner, ...answer }) {
    const dark = look.theme === "auto" && matchMedia("(prefers-color-scheme:dark)").matches;
    panel.className = `${ownPlace() ? "" : look.placement} ${dark ? "dark" : look.theme}`;
    panel.style.setProperty("--accent", look.accent);
    panel.ariaLabel = summary.textContent = look.heading;
    form.ariaLabel = field.ariaLabel = field.placeholder = look.search;
    form.hidden = !look.search;
    details.open = isOpen();
    field.value = "";
    links = answer.links;
    showLinks();
    slot.replaceChildren(banner ? bannerLink(banner) : "");
    frame.hidden = !(links.length || banner || look.search);
    attach();
  }

  async function visit() {
    if (here() === shownFor) return links.length && attach();
    shownFor = here();
    try {
      // A banner in a closed frame would use up its contract unseen.
      const answer = await post("visit", { banner: isOpen() });
      draw(answer);
      if (answer.session) remember({ session: answer.session, at: Date.now() });
    } catch {
      links = [];
      frame.remove();
    }
  }

  form.onsubmit = async (event) => {
    event.preventDefault();
    if (!field.value.trim()) return showLinks();
    const mine = ++searches;
    const answer = await post("search", { q: field.value }).catch(() => ({}));
    if (mine !== searches) return;
    const { results = [], query, detail = "Search is not available." } = answer;
    status.textContent = answer.results ? `Pages found: ${results.length || "none"}` : detail;
    list.replaceChildren(...results.map((result) => item(result, query)));
  };
  field.oninput = () => field.value || showLinks();
  summary.onclick = () => remember({ open: !details.open });
  panel.onkeydown = panel.onkeyup = panel.onkeypress = (event) => {
    // The host's keyboard shortcuts cannot tell that the visitor is typing in a shadow root.
    if (event.target === field) event.stopPropagation();
    if (event.type === "keydown" && event.key === "Escape" && details.open && !field.value) {
      summary.click();
      summary.focus();
    }
  };

  function start() {
    // One after another, so that the first answer's session is there for the second.
    const look = () => void (queue = queue.then(visit).catch(() => {}));
    window.navigation?.addEventListener("currententrychange", look);
    addEventListener("popstate", look);
    addEventListener("pageshow", (event) => {
      if (!event.persisted) return;
      shownFor = "";
      look();
    });
    // For browsers without the Navigation API, and for routers that replace the body.
    setInterval(look, 1000);
    look();
  }

  // A page that is only prerendered has not been visited.
  const awaited = document.prerendering
    ? "prerenderingchange"
    : document.readyState === "loading" && "DOMContentLoaded";
  if (awaited) document.addEventListener(awaited, start, { once: true });
  else start();
})();
