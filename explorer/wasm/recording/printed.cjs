// Reads back the accesses that have been printed, and puts lines in front of them.
const fs = require("fs");
const { settings } = require("./lines.cjs");

// V8 cuts a long value short, and its bits with it. Node 20 puts no space after a long position.
const ACCESS = /:0x([0-9a-f]+) *(?:mem[: ] *(\d+) +)?(\S+) +(to|from) +([0-9a-f]{16}) val: +[a-z](\d+):(?:.* \/ (.*))?/g;
const file = fs.openSync(settings.trace, "r+");
const chunk = Buffer.allocUnsafe(1 << 20);
let readFrom = 0, readUntil = 0;

// Calls `visit(position, memory, isStore, address, width, bits)` for each access of Wasm's since the last time.
function readAccesses(visit) {
  readFrom = readUntil;
  for (let length; (length = fs.readSync(file, chunk, 0, chunk.length, readUntil)); ) {
    const isLast = length < chunk.length;
    const text = chunk.latin1Slice(0, isLast ? length : chunk.lastIndexOf("\n") + 1 || length);
    readUntil += text.length;
    for (let found; (found = ACCESS.exec(text)); ) {
      const [, position, memory, word, direction, address, size, bits] = found;
      // Before Node 26, V8 prints a bare "store" or "load" and a decimal address. "@" marks a write of the host's.
      const radix = word === "store" || word === "load" ? 10 : 16;
      if (!word.includes("@")) visit(parseInt(position, 16), memory, direction === "to", parseInt(address, radix), size / 8, bits);
    }
    if (isLast) break;
  }
}

// Returns the bytes that printed bits stand for, or nothing if they are not whole. A vector has four lanes.
function bytesOf(bits = "", width) {
  const digits = bits.startsWith("0x") ? bits.slice(2).padStart(2 * width, "0") : bits.split(" ").reverse().join("");
  const bytes = Buffer.from(digits, "hex").reverse();
  return bytes.length === width ? bytes : undefined;
}

// What `print` prints goes before the lines that were last read, unless another process has added to them.
function printBeforeAccesses(print) {
  const pieces = [];
  for (let at = readFrom; at < readUntil; at += chunk.length) {
    pieces.push(Buffer.allocUnsafe(Math.min(chunk.length, readUntil - at)));
    fs.readSync(file, pieces.at(-1), 0, pieces.at(-1).length, at);
  }
  if (fs.fstatSync(file).size !== readUntil) return;
  fs.ftruncateSync(file, readFrom);
  print();
  for (const piece of pieces) fs.writeSync(1, piece);
  readUntil = fs.fstatSync(file).size;
}

module.exports = { readAccesses, bytesOf, printBeforeAccesses };
