// Shows what is wrong beside the field that it is about.

import { find, html } from "./dom.js";

export function clearMistakes(root) {
  for (const note of root.querySelectorAll(".mistake")) note.remove();
  for (const field of root.querySelectorAll("[aria-invalid]")) field.ariaInvalid = null;
}

/** Returns the fields that were marked. */
export function showMistakes(root, { errors = [] }) {
  return errors.flatMap(({ field: name, message }) => {
    // Each swallow has a field of the same name.
    const field = name && (find(`[name=${name}]:invalid`, root) ?? find(`[name=${name}]`, root));
    if (!field?.closest("label")) return [];
    field.closest("details")?.toggleAttribute("open", true);
    field.ariaInvalid = "true";
    field.closest("label").append(html("small", { class: "mistake" }, message));
    return field;
  });
}
