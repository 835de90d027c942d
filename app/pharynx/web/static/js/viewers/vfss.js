// The swallow study's viewer: exact frames, a timeline, and two marks for each swallow.

import { button, clamp, find, html, onKeys, onPress, redraw, same } from "../dom.js";
import { confirmed, record, stateChip, stateName } from "../editor.js";
import { mountTone, mountZoom } from "./lens.js";
import { Reel } from "./reel.js";

const MARKS = record.viewer.marks;
const BOLUS = ["consistency", "volume_ml"];
const NEAR_S = 2;
const PAN_PX = 40;

/** An added swallow's mark is `missing` until it is set, or is said not to be visible. */
function markOf(row, name) {
  const missing = row.reasons.some(({ code }) => code === `${name}_not_marked`);
  return { frame: row[`${name}_frame`], state: missing ? "missing" : row[`${name}_state`] };
}

export function draftOf({ swallows }) {
  return {
    swallows: swallows.map((row) => ({
      id: row.id,
      near: row.frame,
      ramus: markOf(row, "ramus"),
      hyoid: markOf(row, "hyoid"),
      consistency: row.consistency,
      volume_ml: row.volume_ml,
    })),
  };
}

/** Only what differs, since sending a mark confirms it. */
function changeOf(swallow, before) {
  const differs = (name) => !before || !same(swallow[name], before[name]);
  const marked = Object.keys(MARKS).filter((name) => swallow[name].state !== "missing");
  return Object.fromEntries([
    ...marked.filter(differs).map((name) => [`${name}_frame`, swallow[name].frame]),
    ...BOLUS.filter(differs).map((name) => [name, swallow[name]]),
  ]);
}

export function correctionsOf({ swallows }, saved) {
  const changes = saved.swallows.map((before) => {
    const now = swallows.find(({ id }) => id === before.id);
    return [before.id, now ? changeOf(now, before) : null];
  });
  const added = swallows.filter(({ id }) => id < 0).map((swallow) => changeOf(swallow));
  return { swallows: Object.fromEntries(changes), added };
}

const placeOf = ({ ramus, hyoid, near }) => hyoid.frame ?? ramus.frame ?? near;
const has = (state, { ramus, hyoid }) => ramus.state === state || hyoid.state === state;

export function mount(root, editor, report) {
  const [scrubber, screen] = [find("#scrubber"), find(".screen", root)];
  const reel = new Reel(editor.record, find("canvas", root), drawFrame, report);
  const ordered = () => editor.draft.swallows.toSorted((a, b) => placeOf(a) - placeOf(b));
  const current = (draft = editor.draft) => draft.swallows.find(({ id }) => id === selected);
  const along = (frame) => `${(100 * frame) / Math.max(reel.last, 1)}%`;
  let selected = editor.draft.swallows[0]?.id;
  let lastAdded = 0;
  // A field that is being typed in must not be replaced.
  let typing = false;
  let followed = null;
  let chosen = selected;

  /** From the frame on the screen to the stretch between a swallow's marks. */
  function secondsTo(swallow) {
    const frames = [swallow.ramus.frame, swallow.hyoid.frame].map((at) => at ?? placeOf(swallow));
    const nearest = clamp(reel.shown, Math.min(...frames), Math.max(...frames));
    return Math.abs(reel.seconds(nearest) - reel.seconds(reel.shown));
  }

  /** The keys act on the selected swallow, so it must be the one on the screen. */
  function follow() {
    if (reel.shown !== reel.wanted || reel.shown === followed) return;
    followed = reel.shown;
    // Its other mark may well lie nearer to a neighbour.
    if (selected === chosen && current() && has("missing", current())) return;
    const candidates = [current(), ...editor.draft.swallows].filter(Boolean);
    selected = candidates.toSorted((a, b) => secondsTo(a) - secondsTo(b))[0]?.id;
    highlight();
  }

  function drawFrame() {
    find("[data-do=play]", root).textContent = reel.playing ? "Pause" : "Play";
    if (reel.shown === null) return;
    follow();
    const place = `Frame ${reel.shown} · ${reel.seconds(reel.shown).toFixed(3)} s`;
    find("#frame-shown").textContent = scrubber.ariaValueText = place;
    scrubber.value = reel.wanted;
    const here = ordered().flatMap((swallow, index) =>
      Object.entries(MARKS)
        .filter(([name]) => swallow[name].frame === reel.shown)
        .map(([name, title]) =>
          html("span", { class: `chip ${swallow[name].state}` }, `Swallow ${index + 1}: ${title}`),
        ),
    );
    const number = ordered().indexOf(current()) + 1;
    const nearest = number && html("span", { class: "chip" }, `Swallow ${number} is selected`);
    redraw(find(".flags", root), here.length ? here : [nearest]);
    root.dataset.ready = "";
  }

  function go(frame) {
    // Or Space would press an editing button again, on this other frame.
    if (document.activeElement.matches(".editing")) screen.focus({ preventScroll: true });
    reel.pause();
    reel.show(frame);
  }

  function open(swallow, frame = swallow.ramus.frame ?? placeOf(swallow)) {
    selected = chosen = swallow.id;
    go(frame);
    draw();
  }

  function edit(id, change) {
    selected = id;
    if (current()) editor.change((draft) => change(current(draft)));
  }

  function setMark(id, name, frame) {
    edit(id, (swallow) => {
      const stays = frame === swallow[name].frame && swallow[name].state !== "missing";
      const state = stays ? confirmed(swallow[name].state) : "placed";
      swallow[name] = { frame, state };
    });
  }

  /** Waits for the picture, so that a mark lands only on a frame that is on the screen. */
  async function atThisFrame(action) {
    reel.pause();
    await reel.show(reel.wanted);
    if (reel.shown !== null) action(reel.shown);
  }

  const markHere = (name, id) => atThisFrame((frame) => setMark(id ?? selected, name, frame));

  function setHere(press, name, id) {
    if (press.pointerType) screen.focus({ preventScroll: true });
    markHere(name, id);
  }

  function confirm(id) {
    edit(id, ({ ramus, hyoid }) => [ramus, hyoid].forEach((m) => (m.state = confirmed(m.state))));
  }

  function confirmOrShow() {
    if (!current()) return;
    if (secondsTo(current()) > NEAR_S) open(current());
    else confirm(selected);
  }

  function add(frame) {
    const [ramus, hyoid] = [{ frame, state: "placed" }, { frame: null, state: "missing" }];
    const swallow = { id: --lastAdded, near: frame, ramus, hyoid, consistency: null, volume_ml: null };
    selected = chosen = swallow.id;
    editor.change(({ swallows }) => swallows.push(swallow));
  }

  function markRow(swallow, name) {
    const { frame, state } = swallow[name];
    const key = `${name}-${swallow.id}`;
    const title = MARKS[name];
    const editing = (text) => ({ class: "editing", "aria-label": `${text}: ${title}` });
    return html(
      "div",
      { class: "mark-row" },
      html("span", { class: "grow" }, title),
      frame === null
        ? html("span", { class: "muted" }, "Not marked")
        : button(`Frame ${frame}`, `go-${key}`, () => open(swallow, frame), { class: "plain" }),
      stateChip(state),
      button("Set here", `set-${key}`, (press) => setHere(press, name, swallow.id), editing("Set here")),
      button("Not visible", `no-${key}`, () => setMark(swallow.id, name, null), editing("Not visible")),
    );
  }

  function bolusFields(swallow) {
    const fields = find("#bolus").content.cloneNode(true);
    for (const field of fields.querySelectorAll("[name]")) {
      Object.assign(field, { value: swallow[field.name] ?? "", disabled: editor.locked });
      field.dataset.key = `${field.name}-${swallow.id}`;
      field.oninput = () => {
        const value = field.type === "number" ? field.valueAsNumber : field.value;
        typing = true;
        edit(swallow.id, (changed) => (changed[field.name] = value || null));
        typing = false;
      };
    }
    return fields;
  }

  function card(swallow, index) {
    const { id } = swallow;
    const remove = () => {
      editor.change((draft) => (draft.swallows = draft.swallows.filter((s) => s.id !== id)));
      screen.focus({ preventScroll: true });
    };
    return html(
      "li",
      { "data-swallow": id, "aria-label": `Swallow ${index + 1}` },
      html(
        "div",
        { class: "mark-row" },
        button(`Swallow ${index + 1}`, `open-${id}`, () => open(swallow), { class: "plain title" }),
        bolusFields(swallow),
        button("Confirm both", `confirm-${id}`, () => confirm(id), { class: "editing confirm" }),
        button("Delete", `delete-${id}`, remove, { class: "editing" }),
      ),
      Object.keys(MARKS).map((name) => markRow(swallow, name)),
    );
  }

  function pin(swallow, index) {
    const state = has("proposed", swallow) || has("missing", swallow) ? "proposed" : "confirmed";
    return button(`${index + 1}`, `pin-${swallow.id}`, () => open(swallow), {
      class: `pin ${state}`,
      "data-swallow": swallow.id,
      style: { left: along(placeOf(swallow)) },
      "aria-label": `Go to swallow ${index + 1}, ${stateName(state)}`,
    });
  }

  function highlight() {
    for (const item of root.querySelectorAll("[data-swallow]")) {
      item.classList.toggle("selected", Number(item.dataset.swallow) === selected);
    }
  }

  function draw() {
    if (typing) return highlight();
    redraw(find(".mark-list", root), ordered().map(card));
    redraw(find(".pins", root), ordered().map(pin));
    highlight();
    drawFrame();
  }

  function openNeighbour(step) {
    const all = ordered();
    const next = all[all.indexOf(current()) + step];
    if (next) open(next);
  }

  const step = (frames) => go(reel.wanted + frames);
  const play = () => (reel.playing ? reel.pause() : reel.play(() => Number(find("#speed").value)));

  const pan = mountZoom(root, screen, reel.canvas);
  mountTone(root, reel.canvas);
  // Beyond the viewer, or after choosing an outcome these keys would change it.
  onKeys(root.parentElement, {
    ArrowLeft: ({ shiftKey }) => step(shiftKey ? -10 : -1),
    ArrowRight: ({ shiftKey }) => step(shiftKey ? 10 : 1),
    w: () => pan(0, PAN_PX),
    a: () => pan(PAN_PX, 0),
    s: () => pan(0, -PAN_PX),
    d: () => pan(-PAN_PX, 0),
    " ": play,
    r: () => markHere("ramus"),
    h: () => markHere("hyoid"),
    c: () => atThisFrame(confirmOrShow),
    n: () => openNeighbour(1),
    p: () => openNeighbour(-1),
  });
  onPress(root, { back: () => step(-1), forward: () => step(1), play, add: () => atThisFrame(add) });
  scrubber.oninput = () => go(scrubber.valueAsNumber);
  editor.addEventListener("draft", draw);
  if (current()) open(current());
  else go(0);
  screen.focus({ preventScroll: true });
}
