// Corrects a record's details, or withdraws it.

import { find, onPress } from "./dom.js";
import { onSubmit } from "./http.js";
import { preview, signature, store } from "./saving.js";

const [correcting, withdrawing] = [find("#correcting"), find("#withdrawing")];
const form = find("form", correcting);
const [summary, proceed] = [find(".summary", form), find(".primary", form)];
const saved = Object.fromEntries(new FormData(form));
const firstStep = proceed.textContent;

function changed(fields) {
  const typed = (name, value) => (name === "age" ? Number(value) : value);
  const details = Object.entries(fields)
    .filter(([name, value]) => value !== saved[name])
    .map(([name, value]) => [name, value.trim() ? typed(name, value) : null]);
  if (!details.length) throw new Error("Nothing has been changed yet.");
  return Object.fromEntries(details);
}

form.oninput = () => ([summary.hidden, proceed.textContent] = [true, firstStep]);

onSubmit(form, async (fields) => {
  const [details, signed] = [changed(fields), "signed" in form.dataset];
  if (signed && summary.hidden) {
    form.inert = true;
    // The markup is from the server's own templates, which escape all text.
    summary.innerHTML = (await preview({ details }).finally(() => (form.inert = false))).html.results;
    [summary.hidden, proceed.textContent] = [false, "Sign the amendment"];
    return proceed.focus();
  }
  await store({ details, signature: signed ? signature : null });
  location.reload();
});

onSubmit(find("form", withdrawing), async ({ note, copies }) => {
  await store({ withdraw: true, note }, copies && "?with_copies=true");
  location.reload();
});

onPress(document.body, {
  correct: () => correcting.showModal(),
  withdraw: () => withdrawing.showModal(),
  close: (control) => control.closest("dialog").close(),
});
