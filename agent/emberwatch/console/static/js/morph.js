// Updating a part of the page in place, so that pictures do not flicker and focus is kept.

function copyAttributes(shown, fresh) {
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
}

function morph(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName || !(shown instanceof Element)) return shown.replaceWith(fresh);
  // Whether a picture loaded and a menu is open is the browser's knowledge, not the server's.
  if (shown instanceof HTMLImageElement && shown.getAttribute("src") === fresh.getAttribute("src")) return;
  if (shown.open) fresh.open = true;
  copyAttributes(shown, fresh);
  const [old, wanted] = [[...shown.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, index) => (old[index] ? morph(old[index], child) : shown.append(child)));
  old.slice(wanted.length).forEach((child) => child.remove());
}

/** Each part updates the element with its id, if the page has one. */
export function morphById(parts) {
  for (const part of parts) {
    const shown = document.getElementById(part.id);
    if (shown) morph(shown, part);
  }
}
