// Finds what the host writes, by comparing each memory with a shadow copy whenever Wasm takes over.
//
// The shadow takes Wasm's own writes from the pages that the trace shows it storing to, so any other
// difference is the host's. Comparing all of a large memory each time would take far longer than the run.
// It is done as often as the run's own stores pay for; in between, the pages that are in use are compared.
const fs = require("fs");
const { settings } = require("./lines.cjs");

const PAGE = 4096;
const SPAN = 64 * PAGE;
const RECENT_PAGES = 32;
// How many bytes may be compared in whole scans: at first, for each turn of the host's, and for each store.
const FIRST_CREDIT = 256 << 20, TURN_CREDIT = 256 << 10, STORE_CREDIT = 8 << 10;
// The address is decimal before Node 26, whose lines have no colon after "func".
const STORE = /func(:?) *\d+:0x\S+? *(?:mem.\d+ +)?(?:[\w.]*store\S*|&?\+\S+) +to +([0-9a-f]{16})/g;

const watches = [];
const traceFile = fs.openSync(settings.trace, "r");
const chunk = Buffer.allocUnsafe(1 << 20);
let readUntil = 0, credit = FIRST_CREDIT, turn = 0;
const recent = new Set();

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
  check(page) {
    const { live, shadow } = this;
    const isOfThisTurn = Math.max(this.checked.get(page) ?? 0, this.allChecked) >= turn - 1;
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

  checkAll() {
    for (let at = 0; at < this.live.length; at += SPAN) {
      const end = Math.min(at + SPAN, this.live.length);
      if (this.differs(at, end)) for (let page = at / PAGE; page < end / PAGE; page++) this.check(page);
    }
    this.allChecked = turn;
    this.checked.clear();
  }
}

function acceptStores() {
  const pages = new Set();
  for (let length; (length = fs.readSync(traceFile, chunk, 0, chunk.length, readUntil)); ) {
    const text = chunk.latin1Slice(0, length), isLast = length < chunk.length;
    readUntil += isLast ? length : text.lastIndexOf("\n") + 1 || length;
    for (const [, colon, digits] of text.matchAll(STORE)) {
      const address = parseInt(digits, colon ? 10 : 16);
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

// Numbers that pass between Wasm and the host may be pointers to where the host writes.
function notePointers(values) {
  for (const value of values) {
    if (typeof value === "number" || typeof value === "bigint") touch(Math.floor((Number(value) >>> 0) / PAGE));
  }
}

function leaveWasm(values) {
  if (!watches.length) return;
  acceptStores();
  notePointers(values);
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
    else for (const page of [...recent].sort((a, b) => a - b)) watch.check(page);
  }
}

module.exports = { Watch, watches, enterWasm, leaveWasm };
