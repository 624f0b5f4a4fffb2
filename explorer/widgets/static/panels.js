import { classes, el, plain } from "./dom.js";
import { View } from "./view.js";

export class TextView extends View {
  build() {
    return el("div");
  }

  update() {
    const { value, style } = this.state;
    this.root.className = classes(`text ${style}`);
    if (style === "error") this.root.setAttribute("role", "alert");
    this.root.hidden = !plain(value);
    this.root.replaceChildren(...this.rich(value));
  }
}

export class FactsView extends View {
  build() {
    return el("dl", "facts");
  }

  update() {
    const { facts, empty } = this.state;
    const pair = ([label, value]) => [el("dt", "", {}, ...this.rich(label)), el("dd", "", {}, ...this.rich(value))];
    this.root.replaceChildren(...(facts.length ? facts.flatMap(pair) : [el("div", "hint", {}, empty)]));
    this.root.hidden = !facts.length && !empty;
  }
}

export class CodeView extends View {
  build() {
    return el("div", "listing", { role: "group", tabindex: "0", "aria-label": this.state.label });
  }

  update() {
    const { lines, first, lit } = this.state;
    const line = (content, at) => {
      const current = (first ?? 0) + at === lit;
      const number = first === null ? [] : [el("span", "number", {}, `${current ? "▶ " : ""}${first + at}`)];
      return el("div", current ? "current" : "", { "aria-current": current }, ...number, ...this.rich(content));
    };
    this.root.hidden = !lines.length;
    this.root.replaceChildren(...lines.map(line));
    const current = this.root.querySelector(".lx-current");
    this.root.scrollTop = current ? current.offsetTop - this.root.clientHeight / 2 : 0;
  }
}

export class GridView extends View {
  build() {
    return el("div", "boxes", { role: "group", "aria-label": this.state.label, onkeydown: (event) => this.key(event) });
  }

  buttons() {
    return [...this.root.querySelectorAll("button")];
  }

  // The grid is one tab stop; arrows move between its boxes.
  key(event) {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    this.buttons()[this.buttons().indexOf(event.target) + step]?.focus();
  }

  box([content, width, style, title, action]) {
    const attributes = { title: title || plain(content), style: `grid-column: span ${width}` };
    if (!action) return el("div", `box ${style}`, attributes, ...this.rich(content));
    const onclick = () => this.activate({ action });
    return el("button", `box ${style}`, { ...attributes, tabindex: "-1", onclick }, ...this.rich(content));
  }

  update() {
    const { rows, columns, narrowest } = this.state;
    const focused = this.buttons().indexOf(document.activeElement);
    this.root.hidden = !rows.length;
    this.root.style.gridTemplateColumns = `max-content repeat(${columns}, minmax(${narrowest}, 1fr))`;
    const row = ([label, boxes]) => [el("div", "side", {}, ...this.rich(label)), ...boxes.map((box) => this.box(box))];
    this.root.replaceChildren(...rows.flatMap(row));
    const stop = this.buttons()[Math.max(focused, 0)];
    if (stop) stop.tabIndex = 0;
    if (focused >= 0) stop?.focus({ preventScroll: true });
    const lit = this.root.querySelector(".lx-lit");
    if (lit && Math.abs(lit.offsetTop - this.root.scrollTop - this.root.clientHeight / 2) > this.root.clientHeight / 2 - 24) {
      this.root.scrollTop = lit.offsetTop - this.root.clientHeight / 3;
    }
  }
}

export class BarsView extends View {
  build() {
    return el("div", "chart", { role: "group", "aria-label": this.state.label });
  }

  update() {
    const { bars, legend } = this.state;
    const segment = ([share, title, tint]) => el("span", tint, { title, style: `width: ${share}%` });
    const bar = ({ label, total, segments }) => [
      el("div", "name", { title: plain(label) }, ...this.rich(label)),
      el("div", "track", { role: "img", "aria-label": segments.map(([, title]) => title).join(", ") }, ...segments.map(segment)),
      el("div", "total", {}, total),
    ];
    this.root.hidden = !bars.length;
    this.root.replaceChildren(el("div", "legend", {}, ...this.rich(legend)), ...bars.flatMap(bar));
  }
}
