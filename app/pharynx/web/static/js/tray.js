// The files that are about to be sent. They stay here until the server has them.

import { button, find, html, redraw } from "./dom.js";

function sizeOf({ size }) {
  return size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

export class Tray {
  items = [];
  capturing = false;

  constructor(form) {
    this.form = form;
    this.most = Number(form.dataset.maxFiles);
    const picker = find("#files", form);
    picker.onchange = () => {
      this.add([...picker.files]);
      picker.value = "";
    };
    // Anywhere on the page, or a near miss would open the file in place of the form.
    const zone = find(".drop", form);
    addEventListener("dragover", (event) => {
      event.preventDefault();
      zone.classList.add("over");
    });
    addEventListener("dragleave", () => zone.classList.remove("over"));
    addEventListener("drop", (event) => {
      zone.classList.remove("over");
      if (event.target.matches("input[type=file][name]")) return;
      event.preventDefault();
      if (!form.ariaBusy) this.add([...event.dataTransfer.files]);
    });
  }

  /** Only what was captured in the page has a `device`, and it exists nowhere else. */
  add(files, device) {
    const replaceable = this.most === 1 && files.length === 1 && !this.items[0]?.device;
    if (replaceable) this.clear();
    // A capture is never turned away: the person chooses which to remove.
    if (!device && this.items.length + files.length > this.most) return this.complain(this.tooMany);
    this.items.push(...files.map((file) => ({ file, device, url: URL.createObjectURL(file) })));
    this.complain(this.items.length > this.most ? this.tooMany : "");
    this.show();
  }

  get tooMany() {
    const most = this.most === 1 ? "one file" : `up to ${this.most} files`;
    return `This analysis takes ${most}. Remove what you do not want.`;
  }

  complain(message) {
    find(":scope > [role=alert]", this.form).textContent = message;
  }

  clear() {
    this.items.forEach(({ url }) => URL.revokeObjectURL(url));
    this.items = [];
    this.show();
  }

  show() {
    const rows = this.items.map((item, index) => this.row(item, index));
    redraw(find("#tray", this.form), rows);
  }

  row({ file, device, url }, index) {
    const remove = () => {
      URL.revokeObjectURL(url);
      this.items.splice(index, 1);
      this.complain("");
      this.show();
    };
    return html(
      "li",
      {},
      /^image\/(jpeg|png)$/.test(file.type) && html("img", { src: url, alt: "" }),
      html("span", { class: "grow" }, html("bdi", {}, file.name), html("small", {}, sizeOf(file))),
      device && file.type === "audio/wav" && html("audio", { src: url, controls: true }),
      device && html("a", { href: url, download: file.name }, "Save a copy"),
      button("Remove", `remove-${index}`, remove, { "aria-label": `Remove ${file.name}` }),
    );
  }
}
