// The forms that sign in and set a password.

import { find } from "./dom.js";
import { call, json, onSubmit } from "./http.js";

const form = find("#login-form");
const secret = location.hash.slice(1);

function destination() {
  const next = new URLSearchParams(location.search).get("next") ?? "";
  return /^\/app\/[\w/-]*$/.test(next) ? next : "/app/";
}

onSubmit(form, async ({ again, ...fields }) => {
  if (again !== undefined && again !== fields.password) throw new Error("The two passwords differ.");
  await call(location.pathname, "link" in form.dataset ? { ...fields, link: secret } : fields);
  location.replace(destination());
});

// Opening a link on the page that is already open changes only the part after the #.
addEventListener("hashchange", () => location.reload());

if ("link" in form.dataset) {
  try {
    const { login } = await json(`${location.pathname}/link`, { link: secret });
    if (login) find("#login").value = login;
    form.hidden = false;
    find("input:not([readonly])", form).focus();
  } catch (problem) {
    find("#dead-link").textContent = problem.message;
  }
}

if (secret && "demo" in form.dataset) {
  form.elements.password.value = secret;
  form.requestSubmit();
}
