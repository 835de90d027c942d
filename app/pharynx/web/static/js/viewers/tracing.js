// Draws a cephalogram's landmarks and lines. It measures nothing: the server does.

import { clamp, svg } from "../dom.js";
import { stateName } from "../editor.js";

// Each has another point just below it.
const NAMED_ABOVE = ["U5", "U6", "L1", "Ad2"];

const between = (a, b, share) => ({ x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share });
const endsOf = (points) => points.map(([x, y]) => ({ x, y }));
const at = ({ x, y }, unit) => `translate(${x} ${y}) scale(${unit})`;

export const line = (from, to, kind) =>
  svg("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y, class: `trace ${kind}` });

function labelled(from, to, name, unit) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const side = name === "A" ? -14 : 14;
  const [x, y] = [((from.y - to.y) / length) * side, ((to.x - from.x) / length) * side];
  const transform = at(between(from, to, name === "A" ? 0.5 : 0.7), unit);
  const kind = `depth-${name.toLowerCase()}`;
  return [line(from, to, kind), svg("text", { transform, x, y, class: kind }, name)];
}

/** The server's construction lines. */
export const constructions = (lines, unit) =>
  lines.flatMap(({ points, label, guide }) => {
    const [from, to] = endsOf(points);
    return label ? labelled(from, to, label, unit) : line(from, to, guide ? "base" : "length");
  });

export function nearestOn({ points }, { x, y }) {
  const [from, to] = endsOf(points);
  const [right, down] = [to.x - from.x, to.y - from.y];
  const share = ((x - from.x) * right + (y - from.y) * down) / (right ** 2 + down ** 2);
  return between(from, to, clamp(share || 0, 0, 1));
}

export function uncertainty({ x, y, state, radius }) {
  return state === "proposed" && radius && svg("circle", { cx: x, cy: y, r: radius, class: "doubt" });
}

export function handle(key, point, unit, { text, title, selected, minor }) {
  const place = `x ${Math.round(point.x)}, y ${Math.round(point.y)}`;
  return svg(
    "g",
    {
      class: `point ${point.state} ${selected ? "selected" : ""} ${minor ? "minor" : ""}`,
      transform: at(point, unit),
      tabindex: 0,
      role: "button",
      "data-key": key,
      "aria-label": `${title}, ${stateName(point.state)}, ${place}`,
    },
    svg("circle", { r: 18, class: "reach" }),
    svg("circle", { r: minor ? 5 : 8, class: "ring" }),
    svg("circle", { r: 1.5, class: "dot" }),
    svg("text", { x: 0, y: NAMED_ABOVE.includes(key) ? -14 : 24 }, text),
  );
}
