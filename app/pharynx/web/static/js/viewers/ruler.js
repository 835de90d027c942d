// A film's ruler in the draft: its ends `from` and `to` in square pixels, its `mm` and its `state`.

import { same } from "../dom.js";

export const RULER_ENDS = ["from", "to"];

export function rulerOf({ ruler, image }) {
  if (!ruler) return null;
  const [from, to] = [ruler.start, ruler.end].map(({ x, y }) => ({ x, y: y * image.pixel_aspect }));
  return { from, to, mm: ruler.length_mm, state: ruler.state };
}

/** A ruler with no length yet is no ruler. */
export function scaleCorrections({ ruler, noScale }, saved, inFrame) {
  if (ruler?.mm && (noScale || !same(ruler, saved.ruler))) {
    return { ruler: { start: inFrame(ruler.from), end: inFrame(ruler.to), length_mm: ruler.mm } };
  }
  if (noScale) return { mm_per_px: null };
  return saved.ruler && !ruler?.mm ? { ruler: null } : {};
}

export function scaleReading({ scale, ruler }) {
  if (scale) return { text: `${Number(scale.mm_per_px.toPrecision(3))} mm/px` };
  return ruler ? { text: "to confirm", proposed: true } : { text: "none" };
}

export function rulerAdvice(ruler) {
  if (ruler.state !== "proposed") return "Drag 1 and 2 onto a known length.";
  return "A ruler was found. Check that 1 and 2 lie on its ticks, and count the length between them.";
}
