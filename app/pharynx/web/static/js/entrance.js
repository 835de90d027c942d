// The forms that sign in and set a password.

import { find } from "./dom.js";
import { call, onSubmit } from "./http.js";

const form = find("#entrance");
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

if (secret && "demo" in form.dataset) {
  form.elements.password.value = secret;
  form.requestSubmit();
}
