// The viewer of a voice and of a swallow sound: spans that can be heard, dragged and confirmed.

import { button, clamp, drag, find, focusOn, html, onKeys, onPress, redraw, same } from "../dom.js";
import { confirmed, stateChip } from "../editor.js";
import { call } from "../http.js";
import { Strip } from "./strip.js";

const NUDGE_S = 0.01;
const OPENING_VIEW_S = 30;
const toMilliseconds = (seconds) => Math.round(seconds * 1000) / 1000;
const near = (a, b) => Math.abs(a - b) < 0.0015;

export function draftOf(result) {
  const field = result.clips ? "clips" : "swallows";
  const spans = result[field].map(({ start_s, end_s, peak_s, state }, id) => ({
    id,
    start: start_s,
    end: end_s,
    peak: peak_s ?? null,
    state,
  }));
  return { field, spans };
}

export function correctionsOf({ field, spans }, saved) {
  const given = spans.map(({ id, start, end, peak, state }) => {
    const before = saved.spans[id];
    const moved = !before || !same([start, end, peak], [before.start, before.end, before.peak]);
    const span = { start_s: start, end_s: end, confirm: state !== "proposed" };
    return moved && peak !== null ? { ...span, peak_s: peak } : span;
  });
  return { [field]: given };
}

export function mount(root, editor, report) {
  const { noun, ...limits } = find(".plot", root).dataset;
  const [shortest, longest, usual, most] = ["shortest", "longest", "usual", "most"].map((name) =>
    Number(limits[name]),
  );
  const duration = Math.floor(editor.result.recording.duration_s * 1000) / 1000;
  const strip = new Strip(root, duration, drawSpans);
  const spanOf = (id) => editor.draft.spans.find((span) => span.id === id);
  let selected = editor.draft.spans[0]?.id;
  let lastAdded = 0;

  /** With no peak given, the server takes the loudest moment. */
  const peakOf = (span) =>
    span.peak ?? editor.result.swallows?.find(({ start_s }) => start_s === span.start)?.peak_s;

  /** The room that the other spans leave around a moment. */
  function roomAround(seconds, id) {
    const others = editor.draft.spans.filter((span) => span.id !== id);
    return [
      Math.max(0, ...others.filter(({ start }) => start <= seconds).map(({ end }) => end)),
      Math.min(duration, ...others.filter(({ start }) => start > seconds).map(({ start }) => start)),
    ];
  }

  function shifted(span, part, by) {
    const [low, high] = roomAround(span.start, span.id);
    let { start, end, peak } = span;
    if (part === "start") start = clamp(start + by, Math.max(low, end - longest), end - shortest);
    if (part === "end") end = clamp(end + by, start + shortest, Math.min(high, start + longest));
    if (part === "peak") peak = clamp(peakOf(span) + by, start, end);
    if (part === "body") {
      const step = clamp(by, low - start, high - end);
      [start, end, peak] = [start + step, end + step, null];
    }
    [start, end] = [start, end].map(toMilliseconds);
    return { start, end, peak: peak !== null && peak >= start && peak <= end ? peak : null };
  }

  function move(span, part, by, continues, peak = peakOf(span)) {
    const from = part === "peak" ? { ...span, peak } : span;
    const place = shifted(from, part, by);
    // A span that could not move is no verdict.
    const edge = part === "body" ? "start" : part;
    const moved = !near(place[edge], from[edge]);
    const after = moved ? { ...place, state: "placed" } : span;
    editor.change(() => Object.assign(spanOf(span.id), after), continues);
  }

  function add() {
    const [low, high] = roomAround(strip.cursor);
    const length = Math.min(usual, high - low);
    if (editor.draft.spans.length >= most) {
      return report(new Error(`There can be ${most} at most. Delete one first.`));
    }
    if (strip.cursor < low || length < shortest) {
      return report(new Error("There is no room here. Click a free place on the sound first."));
    }
    const start = toMilliseconds(clamp(strip.cursor - length / 2, low, high - length));
    const end = toMilliseconds(start + length);
    selected = --lastAdded;
    editor.change(({ spans }) => {
      spans.push({ id: selected, start, end, peak: null, state: "placed" });
      spans.sort((a, b) => a.start - b.start);
    });
    focusOn(strip.plot, `body ${selected}`);
  }

  function confirm(spans) {
    editor.change(() => spans.forEach((span) => (span.state = confirmed(span.state))));
  }

  function remove(id) {
    editor.change((draft) => (draft.spans = draft.spans.filter((span) => span.id !== id)));
    strip.plot.focus({ preventScroll: true });
  }

  function listen(span) {
    selected = span.id;
    const length = span.end - span.start;
    if (length < strip.length / 25) strip.view(span.start - 4 * length, 9 * length);
    // A swallow is easier to tell from a knock with a little of its surroundings.
    const margin = span.peak === null ? 0 : 0.2;
    strip.play(Math.max(span.start - margin, 0), Math.min(span.end + margin, duration));
    draw();
  }

  function slider(span, part, seconds, label, attributes, ...children) {
    return html(
      "div",
      {
        role: "slider",
        tabindex: span.id === selected ? 0 : -1,
        "data-key": `${part} ${span.id}`,
        "aria-label": label,
        "aria-valuemin": 0,
        "aria-valuemax": duration,
        "aria-valuenow": String(seconds),
        "aria-valuetext": `${seconds.toFixed(2)} seconds`,
        ...attributes,
      },
      ...children,
    );
  }

  function drawSpans() {
    const shapes = editor.draft.spans.map((span, index) => {
      if (span.id !== selected && (span.end < strip.from || span.start > strip.to)) return [];
      const name = `${noun} ${index + 1}`;
      const look = `${span.state} ${span.id === selected ? "selected" : ""}`;
      const width = strip.along(strip.from + span.end - span.start);
      const edge = (part, seconds) =>
        seconds != null &&
        slider(span, part, seconds, `${name}, ${part}`, {
          class: `edge ${part} ${look}`,
          style: { left: strip.along(seconds) },
        });
      const body = { class: `span ${look}`, style: { left: strip.along(span.start), width } };
      return [
        slider(span, "body", span.start, name, body, html("b", {}, `${index + 1}`)),
        ...(span.id === selected && !editor.locked
          ? [edge("start", span.start), edge("peak", peakOf(span)), edge("end", span.end)]
          : []),
      ];
    });
    redraw(find(".spans", root), shapes);
  }

  function row(span, index) {
    const name = `${noun} ${index + 1}`;
    const action = (text, run, look) =>
      button(text, `${text} ${span.id}`, run, { class: look, "aria-label": `${text}: ${name}` });
    const adjust = () => {
      select(span.id);
      strip.moveCursor(span.start);
      focusOn(strip.plot, `body ${span.id}`);
    };
    return html(
      "li",
      { class: `mark-row ${span.id === selected ? "selected" : ""}` },
      button(name, `select ${span.id}`, adjust, { class: "plain title" }),
      html("span", { class: "grow" }, `${span.start.toFixed(2)} to ${span.end.toFixed(2)} s`),
      stateChip(span.state),
      action("Listen", () => listen(span)),
      action("Confirm", () => confirm([span]), "editing confirm"),
      action("Delete", () => remove(span.id), "editing"),
    );
  }

  function draw() {
    drawSpans();
    redraw(find(".mark-list", root), editor.draft.spans.map(row));
  }

  function select(id) {
    selected = id;
    draw();
  }

  function partAt(target) {
    const [part, id] = target.closest("[role=slider]")?.dataset.key.split(" ") ?? [];
    return [spanOf(Number(id)), part];
  }

  function edgeToCursor(part) {
    const span = spanOf(selected);
    if (!span) return report(new Error(`Select a ${noun.toLowerCase()} first.`));
    const by = strip.cursor - span[part];
    if (near(shifted(span, part, by)[part], strip.cursor)) return move(span, part, by);
    const length = span.end - span.start + (part === "end" ? by : -by);
    let why = `it would overlap another ${noun.toLowerCase()}`;
    if (length > longest) why = `it may last ${longest} s at most`;
    if (length < shortest) why = `it must last at least ${shortest} s`;
    const name = `${noun} ${editor.draft.spans.indexOf(span) + 1}`;
    report(new Error(`${name} cannot ${part} here: ${why}. Drag the whole of it, or add another.`));
  }

  /** Saved at once, so that nobody signs for a channel that they have not seen and heard. */
  async function useChannel() {
    const { id, revision, result } = editor.record;
    const channel = Number(find("#channel", root).value);
    if (channel === result.recording.channel) throw new Error("Choose another channel first.");
    if (editor.changed) throw new Error("Undo your changes first. The marks will be proposed afresh.");
    await call(`/v1/analyses/${id}/reviews`, { revision, marks: { channel } });
    location.reload();
  }

  strip.plot.addEventListener("pointerdown", (press) => {
    if (press.button || !press.isPrimary) return;
    press.preventDefault();
    strip.stop();
    strip.moveCursor(strip.timeAt(press));
    const [span, part] = partAt(press.target);
    if (!span || editor.locked) {
      const from = strip.from;
      strip.plot.focus({ preventScroll: true });
      return drag(strip.plot, press, (right) => strip.view(from - strip.secondsOf(right)));
    }
    const before = { ...span };
    const peak = peakOf(span);
    select(span.id);
    focusOn(strip.plot, `${part} ${span.id}`);
    const follow = (right, _, begun) => move(before, part, strip.secondsOf(right), begun, peak);
    drag(strip.plot, press, follow, part !== "body");
  });

  function nudge(direction, { target, shiftKey, repeat }) {
    const [span, part] = partAt(target);
    const times = direction * (shiftKey ? 10 : 1);
    if (span) move(span, part, times * NUDGE_S, repeat);
    else strip.moveCursor(strip.cursor + (times * strip.length) / 100);
  }

  const onSpan = (action) => (event) => partAt(event.target)[0] && action(partAt(event.target)[0]);
  onKeys(strip.plot, {
    ArrowLeft: (event) => nudge(-1, event),
    ArrowRight: (event) => nudge(1, event),
    " ": ({ target }) => (partAt(target)[0] ? listen(partAt(target)[0]) : strip.toggle()),
    Enter: onSpan((span) => confirm([span])),
    Delete: onSpan(({ id }) => remove(id)),
  });
  onPress(root, {
    play: () => strip.toggle(),
    zoomIn: () => strip.zoom(2),
    zoomOut: () => strip.zoom(0.5),
    add,
    startHere: () => edgeToCursor("start"),
    endHere: () => edgeToCursor("end"),
    useChannel: () => useChannel().catch(report),
    confirmAll: () => confirm(editor.draft.spans),
  });

  editor.addEventListener("draft", () => {
    report(null);
    draw();
  });
  editor.addEventListener("result", drawSpans);
  strip.view((spanOf(selected)?.start ?? 0) - 2, OPENING_VIEW_S);
  draw();
  strip.load(editor.record.id).catch(report);
}
