import { clamp, el } from "./dom.js";
import { View } from "./view.js";

export class MenuView extends View {
  build() {
    this.button = el("button", "button opens", {
      "aria-haspopup": "menu",
      // The press itself dismisses an open list, so by the click it is too late to ask.
      onpointerdown: () => (this.wasOpen = this.list.matches(":popover-open")),
      onclick: (event) => (event.detail && this.wasOpen) || this.open(),
    });
    // A popover is drawn above the cell's output area, which would clip it.
    this.list = el("div", "menu", { role: "menu", popover: "auto", onkeydown: (event) => this.key(event) });
    // The list is fixed to the window, and would be left behind by a page that scrolls.
    this.scrolled = (event) => event.target !== this.list && this.list.matches(":popover-open") && this.place();
    window.addEventListener("scroll", this.scrolled, true);
    return el("span", "", {}, this.button, this.list);
  }

  dispose() {
    window.removeEventListener("scroll", this.scrolled, true);
  }

  async open() {
    if (!(await this.send("open")) || !this.root.isConnected) return;
    this.list.showPopover();
    this.place();
    this.list.querySelector("button")?.focus({ preventScroll: true });
  }

  place() {
    const { left, top, bottom } = this.button.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = this.list;
    this.list.style.left = `${clamp(left, 0, window.innerWidth - width - 8)}px`;
    this.list.style.top = `${bottom + height < window.innerHeight ? bottom + 2 : Math.max(0, top - height - 2)}px`;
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
