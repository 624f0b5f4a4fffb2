// Virtual scrolling, shared by rows and bytes. Subclasses draw the lines from `top` in draw().
import { clamp, el } from "./dom.js";
import { View } from "./view.js";

export const LINE_HEIGHT = 22;
// Browsers cap an element's height; past this, a pixel of scrolling spans several lines.
const TALLEST_SPACER = 8_000_000;

export class WindowView extends View {
  build() {
    this.top = 0;
    this.wheelRest = 0;
    this.body = el("div", "body", { role: "rowgroup" });
    this.hint = el("div", "hint");
    this.sheet = el("div", "sheet", { role: "presentation" }, this.body, this.hint);
    this.spacer = el("div", "", { role: "presentation" });
    const root = el("div", `window ${this.state.kind}`, {
      role: "grid",
      tabindex: "0",
      onscroll: () => this.scrolled(),
      onkeydown: (event) => this.key(event) && event.preventDefault(),
    });
    root.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.scroller = el("div", "", { role: "presentation" }, this.sheet, this.spacer);
    root.append(this.scroller);
    // An element that was detached or hidden comes back scrolled to its start.
    this.observer = new ResizeObserver(() => this.placeScrollbar());
    this.observer.observe(root);
    return root;
  }

  dispose() {
    this.observer.disconnect();
  }

  get lastTop() {
    return Math.max(0, this.state.count - this.state.height);
  }

  get range() {
    return Math.min(this.lastTop * LINE_HEIGHT, TALLEST_SPACER);
  }

  placeScrollbar() {
    this.root.scrollTop = this.lastTop && (this.top / this.lastTop) * this.range;
    this.placed = this.root.scrollTop;
  }

  scrolled() {
    if (this.root.scrollTop === this.placed || !this.root.clientHeight) return;
    this.placed = this.root.scrollTop;
    const atEnd = this.placed >= this.range - 1;
    this.moveTop(atEnd ? this.lastTop : Math.round((this.placed / this.range) * this.lastTop));
  }

  wheel(event) {
    if (this.range < TALLEST_SPACER || event.ctrlKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    if (this.top === (event.deltaY < 0 ? 0 : this.lastTop)) return;
    event.preventDefault();
    this.wheelRest += event.deltaMode ? event.deltaY : event.deltaY / LINE_HEIGHT;
    const lines = Math.trunc(this.wheelRest);
    this.wheelRest -= lines;
    this.moveTop(this.top + lines);
    this.placeScrollbar();
  }

  moveTop(top) {
    const next = clamp(top, 0, this.lastTop);
    if (next === this.top) return;
    this.top = next;
    this.sendLatest("scroll", next);
    this.redraw();
  }

  // The top that keeps `line` in view with the least movement.
  topShowing(line) {
    return clamp(this.top, line - this.state.height + 1, line);
  }

  // The line that a navigation key leads to from `line`.
  lineAfter(key, line) {
    const { count, height } = this.state;
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -height, PageDown: height, Home: -count, End: count }[key];
    return step && count ? clamp(line + step, 0, count - 1) : undefined;
  }

  redraw() {
    const { start, lines, count, height } = this.state;
    const stop = Math.min(count, this.top + height);
    const atHand = this.top >= start && stop <= start + lines.length;
    // The old lines stay up, dimmed, until the kernel sends the new ones.
    this.root.setAttribute("aria-busy", !atHand);
    if (atHand) this.draw(lines.slice(this.top - start, stop - start));
  }

  update() {
    const { label, count, height, empty } = this.state;
    this.root.setAttribute("aria-label", label);
    this.root.setAttribute("aria-rowcount", count);
    this.hint.textContent = empty;
    this.hint.hidden = count > 0;
    this.body.style.height = `${height * LINE_HEIGHT}px`;
    this.spacer.style.height = `${this.range}px`;
    // The spacer is scrolled over but adds no height: the window stays as tall as the sheet.
    this.scroller.style.marginBottom = `${-this.range}px`;
    const top = clamp(this.ahead ? this.top : this.state.top, 0, this.lastTop);
    if (top !== this.top || this.placedFor !== count) {
      this.top = top;
      this.placedFor = count;
      this.placeScrollbar();
    }
    this.redraw();
  }
}
