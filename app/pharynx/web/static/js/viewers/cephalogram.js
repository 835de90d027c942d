// The cephalogram's viewer. It works in square pixels, and converts on the way in and out.

import { arrows, button, drag, find, focusOn, html, onKeys, onPress, redraw, same } from "../dom.js";
import { confirmed, stateChip } from "../editor.js";
import { blob } from "../http.js";
import { mountTone } from "./lens.js";
import { Stage } from "./stage.js";
import { constructions, handle, line, uncertainty } from "./tracing.js";

const RULER_ENDS = ["from", "to"];

export function draftOf({ landmarks, image }) {
  const points = Object.entries(landmarks).map(([name, { x, y, state, uncertainty_px }]) => [
    name,
    { x, y: y * image.pixel_aspect, state, radius: uncertainty_px },
  ]);
  return { image, points: Object.fromEntries(points), ruler: null, noScale: false };
}

export function correctionsOf({ image, points, ruler, noScale }, saved) {
  const landmarks = {};
  for (const name of Object.keys({ ...saved.points, ...points })) {
    const point = points[name];
    if (same(point, saved.points[name])) continue;
    const y = point && Math.min(point.y / image.pixel_aspect, image.height);
    landmarks[name] = point ? { x: point.x, y } : null;
  }
  if (noScale) return { landmarks, mm_per_px: null };
  if (!ruler?.mm) return { landmarks };
  const length = Math.hypot(ruler.to.x - ruler.from.x, ruler.to.y - ruler.from.y);
  return { landmarks, mm_per_px: ruler.mm / Math.max(length, 1) };
}

export function mount(root, editor, report) {
  const { width, height, pixel_aspect } = editor.draft.image;
  const { main } = editor.record.viewer;
  const [surface, film] = [find("svg.stage", root), find("image", root)];
  const [showAll, chooser, length] = ["#show-all", "#landmark", "#ruler-mm"].map((id) => find(id));
  const titles = Object.fromEntries([...chooser.options].map(({ value, text }) => [value, text]));
  const stage = new Stage(surface, width, height * pixel_aspect, drawMarks);
  const pointOf = (key) => editor.draft.points[key] ?? editor.draft.ruler?.[key];
  let [selected, placing] = [main.at(-1), false];

  function drawMarks() {
    const { points, ruler } = editor.draft;
    const shown = Object.keys(titles).filter(
      (name) => points[name] && (showAll.checked || name === selected || main.includes(name)),
    );
    const mark = (key, text, title, minor) =>
      handle(key, pointOf(key), stage.unit, { text, title, minor, selected: key === selected });
    redraw(find(".marks", root), [
      shown.map((name) => main.includes(name) && uncertainty(points[name])),
      constructions(editor.lines, stage.unit),
      shown.map((name) => mark(name, name, titles[name], !main.includes(name))),
      ruler && line(ruler.from, ruler.to, "ruler"),
      ruler && RULER_ENDS.map((end, index) => mark(end, `${index + 1}`, `Ruler end ${index + 1}`)),
    ]);
  }

  function draw() {
    const { points, ruler } = editor.draft;
    drawMarks();
    const rows = main.map((name) =>
      html(
        "li",
        { class: name === selected ? "selected" : null },
        button(titles[name], `go-${name}`, () => goTo(name), { class: "plain" }),
        stateChip(points[name]?.state ?? "missing"),
      ),
    );
    redraw(find(".mark-list", root), rows);
    find("#ruler").hidden = !ruler;
    if (document.activeElement !== length) length.value = ruler?.mm ?? "";
    if (selected in titles) chooser.value = selected;
    find("[data-do=place]", root).ariaPressed = placing;
    surface.classList.toggle("placing", placing);
  }

  function select(key) {
    [selected, placing] = [key, !pointOf(key) && !editor.locked];
    if (pointOf(key)) stage.reveal(pointOf(key));
    draw();
  }

  function goTo(key) {
    select(key);
    if (pointOf(key)) focusOn(surface, key);
    else surface.focus({ preventScroll: true });
  }

  function put(key, { x, y }, continues) {
    // At the film's edge a point cannot move, and trying does not make it the clinician's.
    if (pointOf(key)?.x === x && pointOf(key).y === y) return;
    editor.change((draft) => {
      (RULER_ENDS.includes(key) ? draft.ruler : draft.points)[key] = { x, y, state: "placed" };
    }, continues);
  }

  function place(point) {
    placing = false;
    put(selected, point);
    focusOn(surface, selected);
  }

  function confirm(names) {
    editor.change(({ points }) => {
      for (const name of names) if (points[name]) points[name].state = confirmed(points[name].state);
    });
  }

  function remove() {
    editor.change((draft) => {
      if (RULER_ENDS.includes(selected)) draft.ruler = null;
      else delete draft.points[selected];
    });
    selected = chooser.value;
    surface.focus({ preventScroll: true });
  }

  function showNasopharynx() {
    const { Ba, PNS } = editor.draft.points;
    if (!Ba || !PNS) return stage.fit();
    const side = 2.6 * Math.max(Math.hypot(PNS.x - Ba.x, PNS.y - Ba.y), width / 20);
    stage.frame({ x: (Ba.x + PNS.x) / 2, y: (Ba.y + PNS.y) / 2 }, side, side * 0.7);
  }

  surface.addEventListener("pointerdown", (press) => {
    if (press.button || !press.isPrimary) return;
    press.preventDefault();
    const key = press.target.closest(".point")?.dataset.key;
    if (placing) return place(stage.pointAt(press));
    if (!key || editor.locked) return stage.panFrom(press);
    const start = pointOf(key);
    goTo(key);
    const follow = (right, down, begun) => put(key, stage.moved(start, right, down), begun);
    drag(surface, press, follow, true);
  });
  root.addEventListener("focusin", ({ target: { dataset } }) => {
    if (pointOf(dataset.key) && dataset.key !== selected) select(dataset.key);
  });

  onKeys(surface, {
    ...arrows((right, down, { target, shiftKey, repeat }) => {
      const key = target.dataset.key;
      const step = key ? (shiftKey ? 10 : 1) : 40;
      const point = stage.moved(key ? pointOf(key) : stage.centre, right * step, down * step);
      if (!key) return stage.view(point);
      put(key, point, repeat);
      stage.reveal(point);
    }),
    Enter: ({ target }) => (placing ? place(stage.centre) : confirm([target.dataset.key])),
    Delete: ({ target }) => target.dataset.key && remove(),
    Escape: () => {
      placing = false;
      draw();
    },
    "+": () => stage.zoom(1.4),
    "=": () => stage.zoom(1.4),
    "-": () => stage.zoom(1 / 1.4),
  });

  onPress(root, {
    zoomIn: () => stage.zoom(1.4, pointOf(selected)),
    zoomOut: () => stage.zoom(1 / 1.4),
    fit: () => stage.fit(),
    nasopharynx: showNasopharynx,
    confirmFour: () => confirm(main),
    confirm: () => confirm([selected]),
    remove,
    place() {
      placing = !placing;
      draw();
      surface.focus({ preventScroll: true });
    },
    ruler() {
      if (editor.draft.ruler) return goTo("from");
      const end = (right) => ({ ...stage.moved(stage.centre, right, -120), state: "placed" });
      const ruler = { from: end(-80), to: end(80), mm: null };
      editor.change((draft) => Object.assign(draft, { ruler, noScale: false }));
      goTo("from");
    },
    noScale() {
      selected = chooser.value;
      editor.change((draft) => Object.assign(draft, { ruler: null, noScale: true }));
    },
  });

  length.oninput = () => {
    editor.change(({ ruler }) => (ruler.mm = length.valueAsNumber > 0 ? length.valueAsNumber : null));
  };
  chooser.onchange = () => select(chooser.value);
  showAll.onchange = drawMarks;
  mountTone(root, film);

  film.setAttribute("width", stage.width);
  film.setAttribute("height", stage.height);
  blob(`/v1/analyses/${editor.record.id}/frames/0`).then((picture) => {
    film.setAttribute("href", URL.createObjectURL(picture));
    root.dataset.ready = "";
  }, report);
  editor.addEventListener("draft", () => {
    if (RULER_ENDS.includes(selected) && !editor.draft.ruler) selected = chooser.value;
    draw();
  });
  editor.addEventListener("result", drawMarks);
  showNasopharynx();
  draw();
  new ResizeObserver(() => stage.view()).observe(surface);
}
