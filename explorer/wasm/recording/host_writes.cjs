// Finds what the host writes, by comparing each memory with a shadow copy whenever Wasm takes over.
//
// The shadow takes Wasm's own writes from the pages that the trace shows it storing to, so any other
// difference is the host's. Comparing all of a large memory each time would take far longer than the run.
// It is done as often as the run's own stores pay for; in between, the pages that are in use are compared.
// If Wasm then goes to some other page, its accesses show what that page held when the turn began.
const { readAccesses, bytesOf, printBeforeAccesses } = require("./printed.cjs");
const { placementAt } = require("./stacks.cjs");

const PAGE = 4096;
const SPAN = 64 * PAGE;
const RECENT_PAGES = 16;
// How many bytes may be compared in whole scans: at first, for each turn of the host's, and for each store.
const FIRST_CREDIT = 128 << 20, TURN_CREDIT = 32 << 10, STORE_CREDIT = 1 << 10;
const LONGEST_BUFFER = 1 << 20;

const watches = [];
const threads = { exist: !require("worker_threads").isMainThread };
let credit = FIRST_CREDIT, turn = 0;
const recent = new Set();
let buffers = [];

function touch(page) {
  recent.delete(page);
  recent.add(page);
  if (recent.size > RECENT_PAGES) recent.delete(recent.values().next().value);
}

class Watch {
  // `report(watch, start, bytes, isOfThisTurn)` is given each run of bytes that the host changed.
  constructor(memory, owner, report) {
    Object.assign(this, { memory, owner, report, live: Buffer.alloc(0), shadow: Buffer.alloc(0) });
    // The last turn after which each page, and all of them, were known to equal the shadow.
    this.checked = new Map();
    this.allChecked = turn;
    // The pages that Wasm has stored to in this turn, and those that it has used though they were not compared.
    this.stored = new Set();
    this.unchecked = new Map();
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
    const { live } = this;
    const isOfThisTurn = hasHostRun && Math.max(this.checked.get(page) ?? 0, this.allChecked) >= turn - 1;
    let end = page * PAGE;
    for (; end < live.length && this.differs(end, end + PAGE); end += PAGE) this.checked.set(end / PAGE, turn);
    this.checked.set(end / PAGE, turn);
    this.reportChanges(page * PAGE, live.subarray(page * PAGE, end), isOfThisTurn);
    this.accept(page * PAGE, end);
  }

  // `bytes` are those of the memory from `base` on.
  reportChanges(base, bytes, isOfThisTurn) {
    for (let at = 0; at < bytes.length; at++) {
      const start = at;
      while (at < bytes.length && bytes[at] !== this.shadow[base + at]) at++;
      if (at > start) this.report(this, base + start, bytes.subarray(start, at), isOfThisTurn);
    }
  }

  // When the turn began, a byte held what its first load read. One that Wasm did not touch still holds it.
  noteAccess(isStore, address, width, bits) {
    const end = Math.min(address + width, this.live.length);
    for (let page = Math.floor(address / PAGE), loaded; page * PAGE < end; page++) {
      if (isStore) this.stored.add(page);
      if (this.allChecked === turn || this.checked.get(page) === turn) continue;
      const base = page * PAGE;
      if (!this.unchecked.has(page)) this.unchecked.set(page, [Buffer.from(this.live.subarray(base, base + PAGE)), Buffer.alloc(PAGE)]);
      const [before, isSettled] = this.unchecked.get(page);
      for (let at = Math.max(address, base); at < end && at < base + PAGE; at++) {
        if (isSettled[at - base]) continue;
        const byte = isStore ? this.shadow[at] : (loaded ??= bytesOf(bits, width))?.[at - address];
        if (byte !== undefined) [before[at - base], isSettled[at - base]] = [byte, 1];
      }
    }
  }

  acceptTurn() {
    const missed = [...this.unchecked].filter(([page, [before]]) => before.compare(this.shadow, page * PAGE, (page + 1) * PAGE));
    // Other threads go on printing, so with them no line can be moved.
    if (missed.length && !threads.exist) {
      printBeforeAccesses(() => missed.forEach(([page, [before]]) => this.reportChanges(page * PAGE, before, false)));
    }
    for (const page of [...this.unchecked.keys(), ...this.stored]) {
      this.accept(page * PAGE, (page + 1) * PAGE);
      this.checked.set(page, turn);
    }
    this.stored.forEach(touch);
    this.stored.clear();
    this.unchecked.clear();
  }

  checkRange(start, length, hasHostRun = true) {
    const stop = Math.min(Math.ceil((start + length) / PAGE) * PAGE, this.live.length);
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
  for (const watch of watches) watch.follow();
  readAccesses((position, index, isStore, address, width, bits) => {
    const memories = placementAt(position)?.memories ?? [];
    const memory = memories[index ?? (memories.length === 1 ? 0 : -1)];
    if (isStore) credit += STORE_CREDIT;
    // A store to an unknown memory may be to any of them.
    for (const watch of watches) if (memory ? watch.memory === memory : isStore) watch.noteAccess(isStore, address, width, bits);
  });
  for (const watch of watches) watch.acceptTurn();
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

process.on("exit", () => {
  if (watches.some((watch) => watch.allChecked < turn)) enterWasm([], true);
});

module.exports = { Watch, watches, threads, enterWasm, leaveWasm };
