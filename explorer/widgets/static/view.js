// The browser's half of a part: it draws `state` and sends events to the Python object.
import { copy, el } from "./dom.js";

export class View {
  constructor(id, app) {
    this.id = id;
    this.app = app;
    this.state = {};
  }

  // Subclasses return their root element from build(), and bring it up to date in update(changes).
  update() {}

  dispose() {}

  takeFocus() {
    this.root.focus({ preventScroll: true });
  }

  send(event, ...values) {
    return this.app.kernel.send({ part: this.id, event, arguments: values });
  }

  // For events that only the newest of matters, such as scrolling.
  sendLatest(event, ...values) {
    return this.app.kernel.send({ part: this.id, event, arguments: values }, { latest: true });
  }

  // While the kernel has not seen all of the user's edits, its state is older than the screen.
  get ahead() {
    return this.app.kernel.awaits(this.id);
  }

  childElements() {
    return this.state.children.map((id) => this.app.view(id).root);
  }

  activate(piece) {
    if (piece.copies) copy(piece.copies);
    if (piece.action) this.send("action", piece.action);
  }

  rich(content, { tabbable = true } = {}) {
    return content.map((piece) => {
      if (typeof piece === "string") return piece;
      const style = piece.style ?? "";
      if (!piece.action && !piece.copies) return el("span", style, { title: piece.title }, piece.text);
      const follow = (event) => {
        if (event.type === "keydown" && event.key !== "Enter") return;
        event.stopPropagation();
        this.activate(piece);
      };
      const attributes = { role: "link", tabindex: tabbable ? "0" : "-1", title: piece.title };
      return el("a", `link ${style}`, { ...attributes, onclick: follow, onkeydown: follow }, piece.text);
    });
  }

  // The server drops the connection on a message over 10 MiB, so a blob goes in acknowledged chunks.
  async upload(blob, name) {
    const chunkSize = 4 << 20;
    if (!(await this.send("begin", blob.size, name))) return;
    for (let start = 0; start < blob.size; start += chunkSize) {
      const buffer = await blob.slice(start, start + chunkSize).arrayBuffer();
      const progress = [`Uploading ${name}`, start / blob.size];
      if (!(await this.app.kernel.send({ part: this.id, event: "chunk", arguments: [] }, { buffer, progress }))) return;
    }
    await this.send("end");
  }
}
