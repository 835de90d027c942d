// What any record's page offers, with or without a result.

import { agreed, find } from "./dom.js";
import { call, json, onSubmit } from "./http.js";

const actions = find("#record-actions");
const address = `/v1/analyses/${actions.dataset.id}`;
// One key for the page, so that pressing again after a lost answer makes no second record.
const reanalysisHeaders = {
  Prefer: "respond-async",
  "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-"),
};

onSubmit(actions, async (_, __, control) => {
  if (control.value === "copy") {
    // Safari allows the clipboard only if it is claimed before the text has arrived.
    const text = call(`${address}/summary.txt${actions.dataset.version}`)
      .then((response) => response.text())
      .then((summary) => new Blob([summary], { type: "text/plain" }));
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": text })]);
    control.textContent = "Summary copied";
  } else if (control.value === "reanalyse") {
    if (!(await agreed(find("#reanalysing")))) return;
    const record = await json(`${address}/reanalyses`, undefined, "POST", reanalysisHeaders);
    location.assign(`/app/records/${record.id}`);
  } else if (await agreed(find("#erasing"))) {
    await call(`${address}?with_copies=${Boolean(find("#with-copies")?.checked)}`, undefined, "DELETE");
    location.replace("/app/");
  }
});

const waiting = find("#waiting");
while (waiting) {
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const record = await json(address).catch(({ code }) => ({ erased: code === "not_found" }));
  if (record.progress) waiting.value = record.progress;
  if (record.finished_at || record.erased) {
    location.reload();
    break;
  }
}
