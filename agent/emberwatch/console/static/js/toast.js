// The one-line answer to an action, with its Undo button.

const toast = document.querySelector("#toast");
let timer;

export function say(message, canUndo = false) {
  // An open dialog would cover it.
  (document.querySelector("dialog[open]") ?? document.body).append(toast);
  toast.querySelector("span").textContent = message;
  toast.querySelector("button").hidden = !canUndo;
  toast.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (toast.hidden = true), canUndo ? 15000 : 6000);
}

export const complain = (error) => say(error.message);
