import { clamp, el, plain, setChildren } from "./dom.js";
import { View } from "./view.js";

export class StackView extends View {
  build() {
    this.heading = el("div", "heading", { role: "heading", "aria-level": "4" });
    return el("div", this.state.kind);
  }

  update() {
    this.heading.textContent = plain(this.state.title);
    setChildren(this.root, [...(this.heading.textContent ? [this.heading] : []), ...this.childElements()]);
  }
}

export class SplitView extends View {
  build() {
    this.handle = el("div", "handle", {
      title: "Drag to resize",
      onpointerdown: (event) => {
        event.preventDefault();
        this.handle.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (!this.handle.hasPointerCapture(event.pointerId)) return;
        const { left, width } = this.root.getBoundingClientRect();
        this.resize(clamp((event.clientX - left) / width, 0.2, 0.85));
      },
    });
    return el("div", "split");
  }

  resize(share) {
    this.root.style.setProperty("--lx-columns", `minmax(0, ${share * 10}fr) auto minmax(0, ${10 - share * 10}fr)`);
  }

  update(changes) {
    if ("share" in changes) this.resize(changes.share);
    const panes = this.childElements();
    this.root.classList.toggle("lx-paired", panes.length === 2);
    setChildren(this.root, panes.length === 2 ? [panes[0], this.handle, panes[1]] : panes);
  }
}

export class TabsView extends View {
  build() {
    this.list = el("div", "tablist", { role: "tablist", onkeydown: (event) => this.key(event) });
    this.panel = el("div", "tabpanel", { role: "tabpanel" });
    return el("div", "tabs", {}, this.list, this.panel);
  }

  // Arrows only move the focus: opening a tab can be costly.
  key(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const tabs = [...this.list.children];
    if (step) tabs.at((tabs.indexOf(event.target) + step) % tabs.length).focus();
  }

  update(changes) {
    const { titles, current } = this.state;
    if ("titles" in changes && titles.join() !== [...this.list.children].map((tab) => tab.textContent).join()) {
      const tab = (title) => el("button", "tab", { role: "tab", onclick: () => this.send("change", title) }, title);
      this.list.replaceChildren(...titles.map(tab));
    }
    for (const tab of this.list.children) {
      tab.setAttribute("aria-selected", tab.textContent === current);
      tab.tabIndex = tab.textContent === current ? 0 : -1;
    }
    this.list.hidden = titles.length < 2;
    this.panel.setAttribute("aria-label", current);
    setChildren(this.panel, this.childElements());
  }
}
