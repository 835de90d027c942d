// Small helpers for building pages. Text is only ever set as text.

const SVG = "http://www.w3.org/2000/svg";
const [TREMBLE_PX, SLIP_PX, HELD_MS] = [3, 10, 400];

export const find = (selector, root = document) => root.querySelector(selector);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const quoted = (texts) => texts.map((text) => `“\u2068${text}\u2069”`).join(", ");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS(SVG, tag), attributes, children);

export const button = (text, key, onclick, attributes = {}) =>
  html("button", { type: "button", "data-key": key, onclick, ...attributes }, text);

export function focusOn(root, key) {
  find(`[data-key="${key}"]`, root)?.focus({ preventScroll: true });
}

/** Replaces the children, and gives the focus back to the one with the same `data-key`. */
export function redraw(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (key) focusOn(parent, key);
}

/** Runs `actions[name]` when a control with `data-do="name"` is pressed. */
export function onPress(root, actions) {
  root.addEventListener("click", (event) => {
    const control = event.target.closest("[data-do]");
    if (control) actions[control.dataset.do]?.(control);
  });
}

/** Runs `actions[key]`. A list or a slider that has the focus keeps only the keys left over. */
export function onKeys(root, actions) {
  root.addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const typing = event.target.matches("textarea, dialog *");
    const pressing = event.target.matches("button, summary, a, select") && [" ", "Enter"].includes(event.key);
    if (!action || typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
  });
}

/** Actions for the four arrow keys, from `step(right, down, event)`. */
export const arrows = (step) => ({
  ArrowLeft: (event) => step(-1, 0, event),
  ArrowRight: (event) => step(1, 0, event),
  ArrowUp: (event) => step(0, -1, event),
  ArrowDown: (event) => step(0, 1, event),
});

/**
 * Reports how far a pointer has moved since `down`. A click that slips is no drag, but a `fine`
 * drag may be as short, if the press is held first.
 */
export function drag(surface, down, move, fine = false) {
  const over = new AbortController();
  const options = { signal: over.signal };
  let begun = false;
  surface.setPointerCapture(down.pointerId);
  surface.addEventListener(
    "pointermove",
    (event) => {
      const [right, lower] = [event.clientX - down.clientX, event.clientY - down.clientY];
      const slip = fine && event.timeStamp - down.timeStamp > HELD_MS ? TREMBLE_PX : SLIP_PX;
      if (event.pointerId !== down.pointerId || !(begun || Math.hypot(right, lower) > slip)) return;
      move(right, lower, begun);
      begun = true;
    },
    options,
  );
  for (const end of ["pointerup", "pointercancel"]) {
    surface.addEventListener(end, () => over.abort(), options);
  }
}

/** Asks before leaving the page for as long as `unsaved()` holds. */
export function guardLeaving(unsaved) {
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
}

/** Opens a dialog that holds a `method="dialog"` form, and gives the value of the button chosen. */
export function answerTo(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true });
  });
}

export const agreed = async (dialog) => (await answerTo(dialog)) === "yes";
