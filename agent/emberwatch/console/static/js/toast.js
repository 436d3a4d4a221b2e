// The one-line answer to an action, with its Undo button.

const toast = document.querySelector("#toast");
const dialog = document.querySelector("dialog");
let timer;

// An open dialog would cover it, so it moves in and out with the dialog.
dialog.addEventListener("filled", () => dialog.append(toast));
dialog.addEventListener("close", () => dialog.open || document.body.append(toast));

export function say(message, canUndo = false) {
  toast.querySelector("span").textContent = message;
  toast.querySelector("button").hidden = !canUndo;
  toast.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (toast.hidden = true), canUndo ? 15000 : 6000);
}

export const complain = (error) => say(error.message);
