// Where a span of a recording may lie: inside it, clear of the others, and of a length allowed.

import { clamp } from "../dom.js";

const toMilliseconds = (seconds) => Math.round(seconds * 1000) / 1000;
export const near = (a, b) => Math.abs(a - b) < 0.0015;

/** The room that the other spans leave around a moment. */
function roomAround(seconds, others, duration) {
  return [
    Math.max(0, ...others.filter(({ start }) => start <= seconds).map(({ end }) => end)),
    Math.min(duration, ...others.filter(({ start }) => start > seconds).map(({ start }) => start)),
  ];
}

/** The span's place once its `part` has moved as far toward `by` as it may. */
export function shifted(span, part, by, spans, { duration, shortest, longest }) {
  const others = spans.filter(({ id }) => id !== span.id);
  const [low, high] = roomAround(span.start, others, duration);
  let { start, end, peak } = span;
  if (part === "start") start = clamp(start + by, Math.max(low, end - longest), end - shortest);
  if (part === "end") end = clamp(end + by, start + shortest, Math.min(high, start + longest));
  if (part === "peak") peak = clamp(peak + by, start, end);
  if (part === "body") {
    const step = clamp(by, low - start, Math.max(high - end, 0));
    [start, end, peak] = [start + step, end + step, null];
  }
  [start, end] = [start, end].map(toMilliseconds);
  return { start, end, peak: peak !== null && peak >= start && peak <= end ? peak : null };
}

/** The place for a new span around a moment. It throws if there is none. */
export function placeAround(seconds, spans, { duration, shortest, usual, most }) {
  const [low, high] = roomAround(seconds, spans, duration);
  const length = Math.min(usual, high - low);
  if (spans.length >= most) throw new Error(`There can be ${most} at most. Delete one first.`);
  if (duration < shortest) throw new Error(`The recording is under ${shortest} s, too short to measure.`);
  if (seconds < low || length < shortest) {
    throw new Error("There is no room here. Click a free place on the sound first.");
  }
  const start = toMilliseconds(clamp(seconds - length / 2, low, high - length));
  return { start, end: toMilliseconds(start + length), peak: null };
}
