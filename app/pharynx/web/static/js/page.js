// What every page does.

import { find } from "./dom.js";
import { attempt, json, lock, onSubmit } from "./http.js";
import { watchIdleTime } from "./idle.js";

for (const time of document.querySelectorAll("time")) {
  const timeStyle = "day" in time.dataset ? undefined : "short";
  time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle });
}

// The Back button must not bring a patient's page out of memory after a sign-out.
addEventListener("pageshow", (event) => event.persisted && location.reload());

if (document.body.dataset.login) {
  watchIdleTime();
  const tabs = new BroadcastChannel("sign-out");
  tabs.onmessage = lock;

  onSubmit(find("#sign-out"), async () => {
    await attempt("/app/sign-out", {});
    tabs.postMessage(null);
    lock();
    location.assign("/app/sign-in");
  });

  onSubmit(find("#search"), async ({ patient_id }) => {
    const [newest] = (await json("/v1/analyses/search", { patient_id, limit: 1 })).items;
    if (!newest) throw new Error("No record has exactly this patient ID.");
    location.assign(`/app/records/${newest.id}/patient`);
  });
}
