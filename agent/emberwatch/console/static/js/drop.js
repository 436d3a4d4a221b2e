// Sends pictures that are dropped on the page or chosen, one by one, and lists the answers.

import { upload } from "./requests.js";

const picker = document.querySelector("input[type=file][data-upload]");
const results = document.querySelector("#results");
let queue = Promise.resolve();

function note(tone, text) {
  return Object.assign(document.createElement("li"), { className: `notice ${tone}`, textContent: text });
}

async function answerTo(file) {
  // The server refuses it too, but a browser that is still sending does not read the refusal.
  if (file.size > Number(picker.dataset.limit)) throw new Error(picker.dataset.tooLarge);
  const answer = (await upload(picker.dataset.upload, file)).body.firstElementChild;
  const preview = answer.querySelector("img[data-own]");
  if (preview) {
    preview.addEventListener("error", () => preview.remove());
    preview.src = URL.createObjectURL(file);
  }
  return answer;
}

function send(files) {
  for (const file of files) {
    const waiting = note("neutral", `Looking at ${file.name}…`);
    const failed = (error) => note("unreadable", `${file.name} was not checked. ${error.message}`);
    results.prepend(waiting);
    queue = queue.then(async () => waiting.replaceWith(await answerTo(file).catch(failed)));
  }
}

picker.addEventListener("change", () => {
  send([...picker.files]);
  picker.value = "";
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.dataTransfer.types.includes("Files"));
});
document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  send([...event.dataTransfer.files]);
  results.scrollIntoView({ block: "nearest" });
});
