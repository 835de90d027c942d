// Calls to the server. One that meets an ended sign-in waits for the password and goes on.

import { find } from "./dom.js";
import { clearMistakes, showMistakes } from "./mistakes.js";

export class Problem extends Error {
  constructor({ code, status, errors = UNREACHABLE.errors }) {
    super(errors.map(({ message }) => message).join(" "));
    Object.assign(this, { code, status, errors });
  }
}

export const UNREACHABLE = {
  code: "unreachable",
  errors: [{ message: "Pharynx cannot be reached. Check the connection and try again." }],
};

export const userHeader = { "Pharynx-User": document.body.dataset.login ?? "" };

/** With a body, it is a POST. */
export async function attempt(path, body, method = body ? "POST" : "GET", further = {}, signal = null) {
  const headers = { ...userHeader, "Content-Type": "application/json", ...further };
  const options = { method, headers, body: JSON.stringify(body), signal };
  const response = await fetch(path, options).catch(() => {
    throw new Problem(UNREACHABLE);
  });
  if (!response.ok) throw new Problem(await response.json().catch(() => UNREACHABLE));
  return response;
}

export async function call(...request) {
  for (;;) {
    try {
      return await attempt(...request);
    } catch (problem) {
      if (problem.code !== "unauthorized") throw problem;
      await lock();
    }
  }
}

export const json = async (...request) => (await call(...request)).json();
export const blob = async (path) => (await call(path)).blob();

let unlocked = null;

/** Hides the page, with its unsaved work, until the same person has signed in again. */
export function lock() {
  unlocked ??= new Promise((resolve) => {
    const dialog = find("#lock");
    document.body.classList.add("locked");
    dispatchEvent(new Event("locked"));
    dialog.showModal();
    // Browsers let Escape close any dialog.
    dialog.onclose = () => unlocked && dialog.showModal();
    onSubmit(find("form", dialog), async (fields, form) => {
      await attempt(form.getAttribute("action"), fields);
      unlocked = null;
      form.reset();
      dialog.close();
      document.body.classList.remove("locked");
      resolve();
    });
  });
  return unlocked;
}

/** Submits once at a time, and shows a failure in the form's alert with its fields intact. */
export function onSubmit(form, action) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    const alert = find(":scope > [role=alert]", form);
    [form.ariaBusy, alert.textContent] = ["true", ""];
    clearMistakes(form);
    try {
      await action(Object.fromEntries(new FormData(form)), form, event.submitter);
    } catch (problem) {
      alert.textContent = problem.message;
      showMistakes(form, problem)[0]?.focus();
    } finally {
      form.ariaBusy = null;
    }
  };
}
