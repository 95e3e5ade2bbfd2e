/* A page's side of offline reading; offline-worker.js does the work. */

const { worker, user, offline } = document.documentElement.dataset;
const token = document.querySelector("[name=csrfmiddlewaretoken]").value;

async function greet() {
  const { active } = await navigator.serviceWorker.ready;
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = ({ data }) => document.dispatchEvent(new CustomEvent("clicks", { detail: data }));
  active.postMessage({ user, token, offline: offline !== undefined }, [port2]);
}

if (offline !== undefined) {
  const notice = document.createElement("p");
  notice.className = "notice";
  notice.role = "status";
  notice.textContent = "You are offline, and this is the news as it was. What you check is sent later.";
  document.querySelector("main").prepend(notice);
}

if (navigator.serviceWorker) {
  navigator.serviceWorker.register(worker).catch(() => {});
  greet();
  addEventListener("online", greet);
  // The server may come back without the device ever having been offline.
  setInterval(() => document.hidden || greet(), 60_000);
}
