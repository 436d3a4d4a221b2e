// Moving through the grid and labelling it from the keyboard.

import { act, dialog, isShortcut, openDialog } from "./actions.js";
import { complain } from "./toast.js";

const LABELS = { f: "fire", s: "smoke", n: "clear" };
const tiles = () => [...document.querySelectorAll("#grid .tile")];
let current = null;

function select(tile) {
  if (!tile) return;
  current = tile;
  if (dialog.open) openDialog(tile.dataset.dialog).catch(complain);
  else tile.focus();
}

function move(steps) {
  const all = tiles();
  select(all[current ? all.indexOf(current) + steps : 0]);
}

function label(verdict) {
  if (!current) return move(0);
  act(current.dataset.label, { label: verdict }).catch(complain);
  move(1);
}

function perRow() {
  const all = tiles();
  return all.filter((tile) => tile.offsetTop === all[0].offsetTop).length;
}

function commandFor(key) {
  const steps = { arrowright: 1, arrowleft: -1, arrowdown: perRow(), arrowup: -perRow() }[key];
  if (steps) return () => move(steps);
  if (dialog.open) return null; // The viewer's buttons carry their own keys.
  if (key in LABELS) return () => label(LABELS[key]);
  if (key === "m" && current) return () => location.assign(current.dataset.similar);
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  // A held key may move, but must not label a whole page.
  const command = tiles().length && isShortcut(event) && !(event.repeat && key in LABELS) && commandFor(key);
  if (!command) return;
  event.preventDefault();
  command();
});

for (const kind of ["focusin", "click"]) {
  document.addEventListener(kind, ({ target }) => (current = target.closest("#grid .tile") ?? current));
}
// After a label, the viewer goes on to the next picture of the grid.
dialog.addEventListener("done", (event) => {
  if (dialog.querySelector("[data-shows]").dataset.shows !== current?.id || !current.nextElementSibling) return;
  event.preventDefault();
  move(1);
});
dialog.addEventListener("close", () => current?.focus());

document.querySelector("#filters")?.addEventListener("change", ({ target }) => {
  // A date fires this at each digit of its year, so dates wait for the Show button.
  if (target.matches("select")) target.form.submit();
});
document.querySelector("#plot")?.addEventListener("click", ({ target }) => {
  const url = target.closest("[data-dialog]")?.dataset.dialog;
  if (url) openDialog(url).catch(complain);
});
