// What the pages' markup can ask for:
//   data-post, data-values  a change, from a button or a form; its answer may offer an undo
//   data-ask                a question to answer first
//   data-dialog             a part to fetch and show in the dialog
//   data-load               a part that is slow to make, to fetch once the page is up
//   data-key                the key that presses this control
//   data-copy, data-close, data-undo

import { refresh } from "./live.js";
import { morphById } from "./morph.js";
import { get, parse, post } from "./requests.js";
import { complain, say } from "./toast.js";

export const dialog = document.querySelector("dialog");
const undos = [];
const busy = new Set();
let queue = Promise.resolve();

/** Changes go one at a time, so that an undo pressed at once still finds what it undoes. */
function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

async function apply(url, values) {
  const answer = await post(url, values);
  if (answer.undo) undos.push(answer.undo);
  morphById(parse(answer.parts).body.querySelectorAll(":scope > [id]"));
  say(answer.message, Boolean(answer.undo));
  refresh();
}

export const act = (url, values) => inTurn(() => apply(url, values));

/** A second tap while the first is under way must not add a camera twice. */
async function actOnce(control, values) {
  if (busy.has(control)) return;
  busy.add(control);
  control.classList.add("busy");
  try {
    await act(control.dataset.post, values);
  } finally {
    busy.delete(control);
    control.classList.remove("busy");
  }
  if (dialog.contains(control) && dialog.dispatchEvent(new Event("done", { cancelable: true }))) dialog.close();
}

function undo() {
  return inTurn(async () => {
    if (!undos.length) return say("There is nothing to undo.");
    await apply(undos.pop());
  });
}

export async function openDialog(url) {
  const content = (await get(url)).body.firstElementChild;
  dialog.firstElementChild.replaceChildren(content);
  dialog.className = content.dataset.size ?? "";
  if (!dialog.open) dialog.showModal();
  content.querySelector("[autofocus]")?.focus();
  dialog.dispatchEvent(new Event("filled"));
}

async function copy(text) {
  // Browsers give no clipboard to a page that comes unencrypted from another computer.
  if (!navigator.clipboard) return say(`Select and copy: ${text}`);
  await navigator.clipboard.writeText(text);
  say("Copied.");
}

async function press(button) {
  const { dataset } = button;
  if ("ask" in dataset && !confirm(dataset.ask)) return;
  if ("post" in dataset) return actOnce(button, JSON.parse(dataset.values ?? "{}"));
  if ("dialog" in dataset) return openDialog(dataset.dialog);
  if ("undo" in dataset) return undo();
  if ("close" in dataset) return dialog.close();
  if ("copy" in dataset) return copy(dataset.copy);
}

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
  const button = event.target.closest("button");
  if (button) press(button).catch(complain);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.post) return;
  event.preventDefault();
  actOnce(form, Object.fromEntries(new FormData(form))).catch((error) => {
    form.querySelector("[role=alert]").textContent = error.message;
  });
});

/** Whether a key press is a shortcut, rather than typing or one of the browser's own. */
export function isShortcut(event) {
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  return !modified && !event.target.closest("input, textarea, select");
}

document.addEventListener("keydown", (event) => {
  if (!isShortcut(event) || event.repeat) return;
  const key = CSS.escape(event.key.toLowerCase());
  const control = (dialog.open ? dialog : document).querySelector(`[data-key="${key}"]`);
  if (!control) return;
  event.preventDefault();
  control.click();
});

// A picture that cannot be had gives way to the icon behind it.
const markMissing = (image) => image.classList.toggle("missing", image.complete && !image.naturalWidth);
for (const kind of ["error", "load"]) {
  document.addEventListener(kind, ({ target }) => target.matches?.(".shot img") && markMissing(target), true);
}
document.querySelectorAll(".shot img").forEach(markMissing);

for (const part of document.querySelectorAll("[data-load]")) {
  get(part.dataset.load).then(
    (page) => morphById([page.body.firstElementChild]),
    (error) => (part.firstElementChild.textContent = error.message),
  );
}
