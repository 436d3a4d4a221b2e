// Drawing the parts of a camera's view to ignore. A mask is [left, top, right, bottom], from 0 to 1.

import { dialog } from "./actions.js";

const SMALLEST = 0.01;
const clamp = (value) => Math.round(1000 * Math.min(1, Math.max(0, value))) / 1000;

function maskBetween([ax, ay], [bx, by]) {
  return [Math.min(ax, bx), Math.min(ay, by), Math.max(ax, bx), Math.max(ay, by)];
}

function edit(canvas) {
  const field = canvas.closest("form").elements.masks;
  const masks = JSON.parse(field.value);
  let corner = null;

  function pointOf(event) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [clamp((event.clientX - left) / width), clamp((event.clientY - top) / height)];
  }

  function shapeOf([x0, y0, x1, y1], index) {
    const shape = dialog.querySelector("#mask-shape").content.firstElementChild.cloneNode(true);
    const percent = (fraction) => `${100 * fraction}%`;
    Object.assign(shape.style, { left: percent(x0), top: percent(y0), width: percent(x1 - x0), height: percent(y1 - y0) });
    shape.querySelector("button").addEventListener("click", () => {
      masks.splice(index, 1);
      show();
    });
    return shape;
  }

  function show(...drafts) {
    canvas.replaceChildren(...[...masks, ...drafts].map(shapeOf));
    field.value = JSON.stringify(masks);
  }

  canvas.addEventListener("pointerdown", (event) => {
    if (event.target.closest("button")) return;
    corner = pointOf(event);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => corner && show(maskBetween(corner, pointOf(event))));
  canvas.addEventListener("pointerup", (event) => {
    if (!corner) return;
    const mask = maskBetween(corner, pointOf(event));
    if (mask[2] - mask[0] >= SMALLEST && mask[3] - mask[1] >= SMALLEST) masks.push(mask);
    corner = null;
    show();
  });
  show();
}

dialog.addEventListener("filled", () => dialog.querySelectorAll(".mask-canvas").forEach(edit));
