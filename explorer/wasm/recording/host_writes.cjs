// Finds what the host writes, by comparing each memory with a shadow copy whenever Wasm takes over.
//
// The shadow takes Wasm's own writes from the pages that the trace shows it storing to, so any other
// difference is the host's. Comparing all of a large memory each time would take far longer than the run.
// It is done as often as the run's own stores pay for; in between, the pages that are in use are compared.
const fs = require("fs");
const { settings } = require("./lines.cjs");

const PAGE = 4096;
const SPAN = 64 * PAGE;
const RECENT_PAGES = 16;
// How many bytes may be compared in whole scans: at first, for each turn of the host's, and for each store.
const FIRST_CREDIT = 128 << 20, TURN_CREDIT = 32 << 10, STORE_CREDIT = 1 << 10;
const LONGEST_BUFFER = 1 << 20;

const watches = [];
const traceFile = fs.openSync(settings.trace, "r");
const chunk = Buffer.allocUnsafe(1 << 20);
let readUntil = 0, credit = FIRST_CREDIT, turn = 0;
const recent = new Set();
let buffers = [];

function touch(page) {
  recent.delete(page);
  recent.add(page);
  if (recent.size > RECENT_PAGES) recent.delete(recent.values().next().value);
}

class Watch {
  // `report(watch, start, end, isOfThisTurn)` is given each run of bytes that the host changed.
  constructor(memory, owner, report) {
    Object.assign(this, { memory, owner, report, live: Buffer.alloc(0), shadow: Buffer.alloc(0) });
    // The last turn after which each page, and all of them, were known to equal the shadow.
    this.checked = new Map();
    this.allChecked = turn;
    watches.push(this);
  }

  stop() {
    if (watches.includes(this)) watches.splice(watches.indexOf(this), 1);
  }

  follow() {
    const { buffer } = this.memory;
    if (buffer === this.live.buffer && buffer.byteLength === this.live.length) return;
    this.live = Buffer.from(buffer);
    if (this.live.length <= this.shadow.length) return;
    const larger = Buffer.alloc(Math.max(this.live.length, Math.min(this.shadow.length * 2, 2 ** 31)));
    this.shadow.copy(larger);
    this.shadow = larger;
  }

  differs(start, end) {
    return start < end && this.live.compare(this.shadow, start, end, start, end) !== 0;
  }

  accept(start, end) {
    if (start < this.live.length) this.live.copy(this.shadow, start, start, Math.min(end, this.live.length));
  }

  // Takes a new instance's memory as it is, without making the untouched pages of the shadow real.
  acceptAll() {
    this.follow();
    for (let at = 0; at < this.live.length; at += SPAN) {
      if (this.differs(at, Math.min(at + SPAN, this.live.length))) this.accept(at, at + SPAN);
    }
  }

  // Reports the changes in a page, and in the following ones for as long as they have changed too.
  check(page, hasHostRun = true) {
    const { live, shadow } = this;
    const isOfThisTurn = hasHostRun && Math.max(this.checked.get(page) ?? 0, this.allChecked) >= turn - 1;
    let end = page * PAGE;
    for (; end < live.length && this.differs(end, end + PAGE); end += PAGE) this.checked.set(end / PAGE, turn);
    this.checked.set(end / PAGE, turn);
    for (let at = page * PAGE; at < end; at++) {
      const start = at;
      while (at < end && live[at] !== shadow[at]) at++;
      if (at > start) this.report(this, start, at, isOfThisTurn);
    }
    this.accept(page * PAGE, end);
  }

  checkRange(start, length, hasHostRun = true) {
    const stop = Math.min(start + length, this.live.length);
    for (let at = start - (start % PAGE); at < stop; at += SPAN) {
      const end = Math.min(at + SPAN, stop);
      if (this.differs(at, end)) for (let page = at / PAGE; page < end / PAGE; page++) this.check(page, hasHostRun);
    }
  }

  checkAll() {
    this.checkRange(0, this.live.length);
    this.allChecked = turn;
    this.checked.clear();
  }
}

function acceptStores() {
  const pages = new Set();
  for (let length; (length = fs.readSync(traceFile, chunk, 0, chunk.length, readUntil)); ) {
    const text = chunk.latin1Slice(0, length), isLast = length < chunk.length;
    readUntil += isLast ? length : text.lastIndexOf("\n") + 1 || length;
    for (let at = 0; (at = text.indexOf(" to ", at + 1)) > 0; ) {
      const word = text.slice(text.lastIndexOf(" ", at - 1) + 1, at);
      // Before Node 26, V8 prints a bare "store" and a decimal address. "@" marks a write of the host's.
      const address = parseInt(text.slice(at + 4, at + 24), word.endsWith("store") && !word.includes(".") ? 10 : 16);
      if (word.includes("@") || !(address >= 0)) continue;
      pages.add(Math.floor(address / PAGE)).add(Math.floor((address + 15) / PAGE));
      credit += STORE_CREDIT;
    }
    if (isLast) break;
  }
  for (const watch of watches) watch.follow();
  for (const page of pages) {
    touch(page);
    for (const watch of watches) {
      watch.accept(page * PAGE, (page + 1) * PAGE);
      watch.checked.set(page, turn);
    }
  }
}

// Numbers that pass between Wasm and the host may be pointers to where the host writes, or lengths.
const numbersIn = (values) => values.filter((value) => ["number", "bigint"].includes(typeof value)).map((value) => Number(value) >>> 0);

function notePointers(values) {
  for (const pointer of numbersIn(values)) touch(Math.floor(pointer / PAGE));
}

// Each number may start a buffer whose length is the next, or point to such a pair, as an iovec does.
function leaveWasm(values) {
  if (!watches.length) return;
  acceptStores();
  notePointers(values);
  buffers = [];
  const numbers = numbersIn(values);
  for (const watch of watches) {
    numbers.forEach((pointer, row) => {
      const pairs = [[pointer, numbers[row + 1] ?? 1]];
      if (pointer + 8 <= watch.live.length) pairs.push([watch.live.readUInt32LE(pointer), watch.live.readUInt32LE(pointer + 4)]);
      for (const [start, length] of pairs) {
        if (!start || !length || length > LONGEST_BUFFER) continue;
        // What has changed there already is of an earlier turn.
        watch.checkRange(start, length, false);
        watch.checked.set(Math.floor(start / PAGE), turn);
        buffers.push([watch, start, length]);
      }
    });
  }
}

function enterWasm(values, isThorough = false) {
  if (!watches.length) return;
  acceptStores();
  notePointers(values);
  turn++;
  credit += TURN_CREDIT;
  for (const watch of watches) {
    const isAffordable = watch.live.length <= credit;
    if (isAffordable) credit -= watch.live.length;
    if (isAffordable || isThorough) watch.checkAll();
    else {
      for (const [owner, start, length] of buffers) if (owner === watch) watch.checkRange(start, length);
      for (const page of [...recent].sort((a, b) => a - b)) watch.check(page);
    }
  }
}

module.exports = { Watch, watches, enterWasm, leaveWasm };
