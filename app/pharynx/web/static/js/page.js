// What every page does.

import { find, quoted } from "./dom.js";
import { attempt, json, lock, onSubmit } from "./http.js";
import { watchIdleTime } from "./idle.js";

for (const time of document.querySelectorAll("time")) {
  const timeStyle = "day" in time.dataset ? undefined : "short";
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle });
}

// The Back button must not bring a patient's page out of memory after a sign-out.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// The second half of a double click, like a held key, would press whatever has taken the button's
// place: the next row's Delete, or a dialog's Yes.
for (const kind of ["click", "keydown"]) {
  const ignoreRepeat = (event) => {
    const repeated = event.detail > 1 || (event.repeat && event.key === "Enter");
    if (!repeated || !event.target.closest?.("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener(kind, ignoreRepeat, { capture: true });
}

// Scrolling the page over a number that has the focus would change it.
addEventListener("wheel", ({ target }) => target.type === "number" && target.blur(), { passive: true });

if (document.body.dataset.login) {
  watchIdleTime();
  const tabs = new BroadcastChannel("sign-out");
  tabs.onmessage = lock;

  onSubmit(find("#sign-out"), async () => {
    await attempt("/app/sign-out", {}, "POST", {}, AbortSignal.timeout(5000));
    tabs.postMessage(null);
    lock();
    location.assign("/app/sign-in");
  });

  onSubmit(find("#search"), async ({ patient_id }) => {
    const { items, similar_ids } = await json("/v1/analyses/search", { patient_id, limit: 1 });
    if (items.length) return location.assign(`/app/records/${items[0].id}/patient`);
    const hint = similar_ids.length ? ` Records are kept under ${quoted(similar_ids)}.` : "";
    throw new Error(`No record has exactly this patient ID.${hint}`);
  });

  for (const control of document.querySelectorAll("[data-patient]")) {
    control.onclick = () => {
      find("#search input").value = control.dataset.patient;
      find("#search").requestSubmit();
    };
  }
}
