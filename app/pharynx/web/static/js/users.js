// The administrator's page.

import { agreed, find, onPress } from "./dom.js";
import { call, json, onSubmit } from "./http.js";

async function showLink({ link }, name) {
  const dialog = find("#link");
  find("b", dialog).textContent = name;
  find("input", dialog).value = new URL(link, location.origin);
  await agreed(dialog);
}

onPress(find("#link"), {
  async copy(control) {
    await navigator.clipboard.writeText(find("#link input").value);
    control.textContent = "Copied";
  },
});

onSubmit(find("#add-user"), async (user, form) => {
  await showLink(await json("/app/users", user), user.name);
  form.reset();
  location.reload();
});

for (const row of document.querySelectorAll("form[data-user]")) {
  const { user: login, name } = row.dataset;
  onSubmit(row, async ({ role }, _, { value: action }) => {
    find("#resetting b").textContent = name;
    if (action === "reset" && !(await agreed(find("#resetting")))) return;
    if (action === "role") await call("/app/users/role", { login, role });
    else if (action === "reset") await showLink(await json("/app/users/reset", { login }), name);
    else await call("/app/users/access", { login, disabled: action === "disable" });
    location.reload();
  });
}
