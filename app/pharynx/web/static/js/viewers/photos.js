// The viewer of throat photos: a verdict and a box on each, and heat maps where there is a score.

import { arrows, clamp, drag, find, onKeys, onPress, same } from "../dom.js";
import { confirmed, stateName } from "../editor.js";
import { blob } from "../http.js";

const SMALLEST_PX = 64;

export function draftOf({ images }) {
  return { images: images.map(({ accepted, throat, state }) => ({ accepted, throat, state })) };
}

export function correctionsOf({ images }, saved) {
  const decisions = images.flatMap(({ accepted, throat }, index) => {
    if (same(images[index], saved.images[index])) return [];
    return same(throat, saved.images[index].throat) ? { index, accepted } : { index, accepted, throat };
  });
  return { images: decisions };
}

function drawHeat(canvas, rows) {
  canvas.hidden = !rows;
  if (!rows) return;
  const heat = new ImageData(rows[0].length, rows.length);
  // Blue, since red would not show on a throat.
  heat.data.set(rows.flat().flatMap((level) => [0, 150, 255, 170 * level]));
  Object.assign(canvas, { width: heat.width, height: heat.height });
  canvas.getContext("2d").putImageData(heat, 0, 0);
}

function mountPhoto(card, index, editor) {
  const { width, height } = editor.result.images[index];
  const [frame, box] = [find(".photo", card), find(".box", card)];
  const photo = () => editor.draft.images[index];

  function draw() {
    const { accepted, throat, state } = photo();
    const percent = (pixels, whole) => `${(100 * pixels) / whole}%`;
    Object.assign(box.style, {
      left: percent(throat.x, width),
      top: percent(throat.y, height),
      width: percent(throat.width, width),
      height: percent(throat.height, height),
    });
    box.className = `box ${state}`;
    Object.assign(find(".chip", card), { className: `chip ${state}`, textContent: stateName(state) });
    find(".decision", card).textContent = accepted ? "Accepted" : "Refused";
    find("[data-do=accept]", card).ariaPressed = accepted && state !== "proposed";
    find("[data-do=reject]", card).ariaPressed = !accepted && state !== "proposed";
  }

  function decide(accepted) {
    editor.change(() => {
      const state = accepted === photo().accepted ? confirmed(photo().state) : "changed";
      Object.assign(photo(), { accepted, state });
    });
  }

  function adjust(before, right, down, resizing, continues) {
    const within = (value, low, high) => Math.floor(clamp(value, low, high));
    const [from, throat] = [before.throat, { ...before.throat }];
    if (resizing) {
      throat.width = within(from.width + right, SMALLEST_PX, width - from.x);
      throat.height = within(from.height + down, SMALLEST_PX, height - from.y);
    } else {
      throat.x = within(from.x + right, 0, width - from.width);
      throat.y = within(from.y + down, 0, height - from.height);
    }
    // A box that could not move is no verdict.
    const moved = Object.keys(throat).some((side) => Math.abs(throat[side] - from[side]) >= 1);
    editor.change(() => Object.assign(photo(), moved ? { throat, state: "changed" } : before), continues);
  }

  box.addEventListener("pointerdown", (press) => {
    // A finger must tap the box first, or scrolling past a photo would change it.
    if (press.button || (press.pointerType === "touch" && document.activeElement !== box)) return;
    const [from, scale] = [{ ...photo() }, width / frame.clientWidth];
    const resizing = press.target.matches(".corner");
    drag(box, press, (right, down, begun) => adjust(from, right * scale, down * scale, resizing, begun));
  });
  const step = Math.ceil(width / 100);
  onKeys(
    box,
    arrows((right, down, { shiftKey, repeat }) => {
      adjust({ ...photo() }, right * step, down * step, shiftKey, repeat);
    }),
  );
  onPress(card, { accept: () => decide(true), reject: () => decide(false) });

  const heat = () => drawHeat(find("canvas", card), editor.result.images[index].heat_map);
  editor.addEventListener("draft", draw);
  editor.addEventListener("result", heat);
  frame.style.aspectRatio = `${width} / ${height}`;
  draw();
  heat();
}

export async function mount(root, editor, report) {
  const cards = [...root.querySelectorAll(".photo-card")];
  cards.forEach((card, index) => mountPhoto(card, index, editor));
  onPress(root, {
    confirmAll() {
      editor.change(({ images }) => images.forEach((photo) => (photo.state = confirmed(photo.state))));
    },
  });
  const offerHeat = () => {
    find("#show-heat").parentElement.hidden = !editor.result.images.some((photo) => photo.heat_map);
  };
  editor.addEventListener("result", offerHeat);
  offerHeat();
  try {
    for (const [index, card] of cards.entries()) {
      const picture = await blob(`/v1/analyses/${editor.record.id}/frames/${index}`);
      find("img", card).src = URL.createObjectURL(picture);
    }
    root.dataset.ready = "";
  } catch (problem) {
    report(problem);
  }
}
