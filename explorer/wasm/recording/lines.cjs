// Prints the recorder's own lines among V8's. Stores take the form that Node 26 gives them.
const { writeSync } = require("fs");

const settings = JSON.parse(process.env.EXPLORER_RECORDING);
// A line with no tier is not found behind the program's unfinished output, so it starts a new one.
const TIER = settings.tier === "mixed" ? "\n?" : settings.tier;
const LONGEST_BATCH = 1 << 16;

const hex = (number, digits) => number.toString(16).padStart(digits, "0");
const mark = (...fields) => writeSync(1, `#explorer ${JSON.stringify(fields)}\n`);

function value(view, at, width) {
  if (width === 16) {
    const lanes = [0, 4, 8, 12].map((lane) => view.getUint32(at + lane, true));
    return `s128:${lanes.join(" ")} / ${lanes.map((lane) => hex(lane, 8)).join(" ")}`;
  }
  const bits = view[width === 8 ? "getBigUint64" : `getUint${width * 8}`](at, true);
  return `i${width * 8}:${bits} / 0x${bits.toString(16)}`;
}

// `word` is "+" and an opcode, or "@" and the host's name. Later pieces of the write have "&" before that.
function printStores(site, word, start, bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset), end = start + bytes.length;
  const head = `${TIER} func ${site.function}:0x${site.position.toString(16)} mem ${site.memory} `;
  let text = "";
  for (let at = start, width; at < end; at += width) {
    for (width = 16; at % width || at + width > end; ) width /= 2;
    text += `${head}${at > start ? "&" : ""}${word} to ${hex(at, 16)} val: ${value(view, at - start, width)}\n`;
    if (text.length > LONGEST_BATCH || at + width === end) {
      writeSync(1, text);
      text = "";
    }
  }
}

module.exports = { settings, mark, printStores };
