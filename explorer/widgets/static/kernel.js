// One view's line to the kernel: one request in flight, the rest queued, and a waiting state.

const WAIT_SHOWN_MS = 400;
const WAIT_EXPLAINED_MS = 4000;

export class Kernel {
  constructor(model, onChanges, onStatus) {
    Object.assign(this, { model, onChanges, onStatus });
    // Replies reach every view of the model.
    this.view = Math.random().toString(36).slice(2);
    this.queue = [];
    this.timers = [];
    this.receive = this.receive.bind(this);
    model.on("msg:custom", this.receive);
  }

  dispose() {
    this.model.off("msg:custom", this.receive);
    this.stopTimers();
  }

  awaits(part) {
    return this.queue.some((request) => request.message.part === part);
  }

  // Resolves to whether the kernel handled the event without an error.
  send(message, options = {}) {
    const last = this.queue.length > 1 ? this.queue.at(-1) : undefined;
    if (options.latest && last?.message.part === message.part && last.message.event === message.event) {
      this.queue.pop().resolve(true);
    }
    return new Promise((resolve) => {
      this.queue.push({ message, resolve, ...options });
      if (this.queue.length === 1) this.dispatch();
      else if (this.queue[0].quiet && !this.timers.length) this.startTimers();
    });
  }

  dispatch() {
    const { message, buffer, progress, quiet } = this.queue[0];
    try {
      this.model.send({ ...message, view: this.view }, undefined, buffer ? [buffer] : []);
    } catch {
      for (const request of this.queue.splice(0)) request.resolve(false);
      this.onStatus("The kernel has gone or was restarted; run this cell again.", false);
      return;
    }
    if (progress) this.onStatus(...progress);
    else if (!quiet) this.startTimers();
  }

  startTimers() {
    const explanation = "Waiting for the kernel. If it was restarted, run this cell again.";
    this.timers = [
      setTimeout(() => this.onStatus("Working…", null), WAIT_SHOWN_MS),
      setTimeout(() => this.onStatus(explanation, null), WAIT_EXPLAINED_MS),
    ];
  }

  stopTimers() {
    this.timers.splice(0).forEach(clearTimeout);
  }

  receive(message) {
    if (message.progress) {
      this.stopTimers();
      this.onStatus(...message.progress);
      return;
    }
    const answered = message.view === this.view ? this.queue.shift() : undefined;
    if (answered) this.stopTimers();
    if (answered ? !answered.progress || message.failed : !this.queue.length) this.onStatus(null);
    if (answered && this.queue.length) this.dispatch();
    // Changes sent before this view's first answer build on drawings that it never saw.
    this.inStep ||= Boolean(answered);
    if (this.inStep) this.onChanges(message, answered?.message.part);
    answered?.resolve(!message.failed);
  }
}
