// A banner counts once half of it has been in view for a second. Meanwhile the server holds one
// of its exposures for this visit, so that no more visitors see it than its contract allows.

import { ignore, post } from "./visit.js";

export let stopWatching = ignore;

export function watch(element, banner) {
  let isHalfShown, timer;
  const tell = (seen) => post("exposure", { banner, seen }).catch(ignore);

  async function check() {
    clearTimeout(timer);
    if (!isHalfShown || document.hidden) return;
    const asked = tell(false);
    timer = setTimeout(() => {
      stopWatching();
      asked.then(() => tell(true));
    }, 1000);
    if ((await asked)?.allowed) return;
    // Others have had its last exposures since this page was opened.
    stopWatching();
    element.style.visibility = "hidden";
  }

  const observer = new IntersectionObserver(
    (entries) => {
      isHalfShown = entries.pop().intersectionRatio >= 0.5;
      check();
    },
    { threshold: 0.5 },
  );
  observer.observe(element);
  addEventListener("visibilitychange", check);
  stopWatching = () => {
    observer.disconnect();
    isHalfShown = false;
    check();
  };
}
