// An SVG that zooms and pans over a picture.

import { clamp, drag } from "../dom.js";

export class Stage {
  /** `unit` is the picture's length that one screen pixel covers. */
  constructor(element, width, height, onView) {
    Object.assign(this, { element, width, height, onView });
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -100, 100) / 400), this.pointAt(event));
    });
  }

  /** Shows at least this much around a point. */
  frame(centre, width, height) {
    const box = this.element.getBoundingClientRect();
    this.view(centre, Math.max(width / box.width, height / box.height));
  }

  fit() {
    this.frame({ x: this.width / 2, y: this.height / 2 }, this.width, this.height);
  }

  view({ x, y } = this.centre, unit = this.unit) {
    const box = this.element.getBoundingClientRect();
    this.centre = { x: clamp(x, 0, this.width), y: clamp(y, 0, this.height) };
    this.unit = unit;
    const [width, height] = [box.width * unit, box.height * unit];
    const corner = [this.centre.x - width / 2, this.centre.y - height / 2];
    this.element.setAttribute("viewBox", [...corner, width, height].join(" "));
    this.onView();
  }

  zoom(factor, about = this.centre) {
    const longest = Math.max(this.width, this.height);
    const unit = clamp(this.unit / factor, longest / 30000, longest / 300);
    const towards = (axis) => about[axis] + ((this.centre[axis] - about[axis]) * unit) / this.unit;
    this.view({ x: towards("x"), y: towards("y") }, unit);
  }

  /** `point`, moved by so many screen pixels, and kept on the picture. */
  moved(point, right, down) {
    return {
      x: clamp(point.x + right * this.unit, 0, this.width),
      y: clamp(point.y + down * this.unit, 0, this.height),
    };
  }

  pointAt({ clientX, clientY }) {
    const { x, y, width, height } = this.element.getBoundingClientRect();
    return this.moved(this.centre, clientX - x - width / 2, clientY - y - height / 2);
  }

  panFrom(press) {
    const start = this.centre;
    drag(this.element, press, (right, down) => this.view(this.moved(start, -right, -down)));
  }

  /** Shows these points with a margin, and no less than `least` each way. */
  enclose(points, least) {
    const [x, y] = ["x", "y"].map((axis) => {
      const [low, high] = [Math.min, Math.max].map((end) => end(...points.map((point) => point[axis])));
      return { middle: (low + high) / 2, extent: Math.max(1.3 * (high - low), least) };
    });
    this.frame({ x: x.middle, y: y.middle }, x.extent, y.extent);
  }

  shows(point) {
    const { x, y, width, height } = this.element.viewBox.baseVal;
    return point.x > x && point.x < x + width && point.y > y && point.y < y + height;
  }

  reveal(point) {
    if (!this.shows(point)) this.view(point);
  }
}
