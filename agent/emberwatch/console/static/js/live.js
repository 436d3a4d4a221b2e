// Keeps the parts marked data-live current, and says so when the agent stops answering.

import { morphById } from "./morph.js";
import { get } from "./requests.js";

const POLL_MS = 1000;
const LOST_AFTER_MS = 5000;
const title = document.title;
let heard = Date.now();
let asked = 0;
let shown = 0;

export const isLost = () => document.body.classList.contains("lost");
export const standing = () => document.querySelector("#standing").dataset;

function announce() {
  // The wall clock, because it runs on while a laptop sleeps. It may also be set back.
  document.body.classList.toggle("lost", Math.abs(Date.now() - heard) > LOST_AFTER_MS);
  for (const time of document.querySelectorAll("[data-heard]")) {
    time.textContent = new Date(heard).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
  }
  document.title = `${isLost() ? "NOT WATCHING" : standing().headline} · ${title}`;
  document.dispatchEvent(new Event("standing"));
}

export async function refresh() {
  const turn = ++asked;
  const url = document.body.dataset.poll || location.href;
  const page = await get(url, { priority: "high", signal: AbortSignal.timeout(LOST_AFTER_MS) }).catch(() => null);
  if (page && turn > shown) {
    [heard, shown] = [Date.now(), turn];
    morphById(page.querySelectorAll("[data-live]"));
  }
  announce();
}

async function poll() {
  try {
    await refresh();
  } finally {
    setTimeout(poll, document.hidden ? 3 * POLL_MS : POLL_MS);
  }
}

announce();
setTimeout(poll, POLL_MS);
// A request that hangs, or a hidden tab whose timers were slowed, must not leave an old verdict up.
setInterval(() => document.hidden || announce(), POLL_MS);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) return;
  announce();
  refresh();
});
