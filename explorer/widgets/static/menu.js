import { clamp, el } from "./dom.js";
import { View } from "./view.js";

export class MenuView extends View {
  build() {
    this.button = el("button", "button opens", { "aria-haspopup": "menu", onclick: () => this.open() });
    // A popover is drawn above the cell's output area, which would clip it.
    this.list = el("div", "menu", { role: "menu", popover: "auto", onkeydown: (event) => this.key(event) });
    return el("span", "", {}, this.button, this.list);
  }

  async open() {
    if (!(await this.send("open")) || !this.root.isConnected) return;
    this.list.showPopover();
    const { left, top, bottom } = this.button.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = this.list;
    this.list.style.left = `${clamp(left, 0, window.innerWidth - width - 8)}px`;
    this.list.style.top = `${bottom + height < window.innerHeight ? bottom + 2 : Math.max(0, top - height - 2)}px`;
    this.list.querySelector("button")?.focus({ preventScroll: true });
  }

  close() {
    this.list.hidePopover();
    this.button.focus({ preventScroll: true });
  }

  key(event) {
    const items = [...this.list.querySelectorAll("button")];
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (step) items.at((items.indexOf(event.target) + step) % items.length).focus();
    else if (event.key === "Escape" || event.key === "Tab") this.close();
    else return;
    event.preventDefault();
  }

  item(content) {
    const spans = content.map((piece) => el("span", piece.style ?? "", {}, piece.text ?? piece));
    const link = content.find((piece) => piece.action);
    if (!link) return el("div", "item", {}, ...spans);
    const onclick = () => {
      this.close();
      this.activate(link);
    };
    return el("button", "item", { role: "menuitem", onclick }, ...spans);
  }

  update(changes) {
    this.button.textContent = this.state.label;
    if ("items" in changes) this.list.replaceChildren(...changes.items.map((content) => this.item(content)));
  }
}
