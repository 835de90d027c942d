// The list of a film's measures. The one that is chosen is drawn, and its points are confirmed together.

import { html } from "../dom.js";

const NUMBERS = ["", "", "two", "three", "four", "five", "six"];

export const SCALE = { key: "scale", label: "Scale", part: "Film", points: [] };

/** The server's measures, then each part as a whole, then the scale. */
export function choicesOf(measures) {
  const last = measures.filter(({ part }) => part === measures.at(-1).part);
  const whole = {
    key: "tracing",
    label: "Whole tracing",
    part: last[0].part,
    points: [...new Set(last.flatMap(({ points }) => points))],
    draws: last.map(({ key }) => key),
  };
  return [...measures, whole, SCALE].map((choice) => ({ draws: [choice.key], ...choice }));
}

export const counted = ({ length }) => `${NUMBERS[length] ?? length} points`;

function entry(choice, { text = "", proposed } = {}, chosen, choose) {
  const unseen = proposed && html("span", { class: "unseen" }, " (proposed)");
  return html(
    "button",
    { type: "button", "data-key": `choose-${choice.key}`, "aria-pressed": `${chosen}`, onclick: choose },
    html("span", {}, choice.label),
    " ",
    html("span", { class: proposed ? "unconfirmed" : null }, text, unseen),
  );
}

export const listed = (choices, readings, chosen, choose) =>
  choices.map((choice, index) => [
    choice.part !== choices[index - 1]?.part && html("b", {}, choice.part),
    entry(choice, readings[choice.key], choice === chosen, () => choose(choice)),
  ]);
