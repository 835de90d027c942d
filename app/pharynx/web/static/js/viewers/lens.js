// Zoom and tone for a picture that carries no marks.

import { clamp, drag, find, onPress } from "../dom.js";

const MOST = 6;

export function mountTone(root, picture) {
  find(".tone-controls", root).oninput = () => {
    const [contrast, brightness] = [find("#contrast").value, find("#brightness").value];
    picture.style.filter = `brightness(${brightness}) contrast(${contrast})`;
  };
}

/** Returns `pan(right, down)`, in screen pixels. */
export function mountZoom(root, surface, picture) {
  let view = { scale: 1, x: 0, y: 0 };

  function show({ scale, x, y }) {
    const within = (shift, size) => clamp(shift, (size * (1 - scale)) / 2, (size * (scale - 1)) / 2);
    view = { scale, x: within(x, surface.clientWidth), y: within(y, surface.clientHeight) };
    picture.style.transform = `translate(${view.x}px, ${view.y}px) scale(${scale})`;
    surface.classList.toggle("zoomed", scale > 1);
  }

  function zoom(factor) {
    const scale = clamp(view.scale * factor, 1, MOST);
    show({ scale, x: (view.x * scale) / view.scale, y: (view.y * scale) / view.scale });
  }

  const pan = (right, down, from = view) => show({ ...from, x: from.x + right, y: from.y + down });
  surface.addEventListener("pointerdown", (press) => {
    const start = view;
    drag(surface, press, (right, down) => pan(right, down, start));
  });
  onPress(root, { zoomIn: () => zoom(1.5), zoomOut: () => zoom(1 / 1.5) });
  return pan;
}
