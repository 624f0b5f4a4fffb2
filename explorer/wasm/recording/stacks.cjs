// Gives stack traces the positions of the user's own modules, and tells the recorder how the run ended.
const fs = require("fs");
const { settings } = require("./lines.cjs");

const FRAME = /wasm-function\[(\d+)\]:0x([0-9a-f]+)/g;
const placements = [];
const printedStacks = new WeakMap();

function placementAt(position) {
  const placement = placements.findLast(({ base }) => base <= position);
  return position < placement?.end ? placement : undefined;
}

// Returns the original position and the instance's number.
function original(position) {
  const placement = placementAt(position);
  if (!placement) return [position, null];
  const { anchors, base, instance } = placement;
  const row = anchors.findLastIndex(([from]) => from <= position - base);
  const found = anchors[row][1] + position - base - anchors[row][0];
  return [Math.min(found, anchors[row + 1]?.[1] ?? found), instance];
}

function restorePositions() {
  const usual = Error.prepareStackTrace;
  Error.prepareStackTrace = (error, sites) => {
    const text = usual?.(error, sites) ?? [Error.prototype.toString.call(error), ...sites].join("\n    at ");
    printedStacks.set(error, sites.join("\n"));
    return text.replace(FRAME, (_, index, at) => `wasm-function[${index}]:0x${original(parseInt(at, 16))[0].toString(16)}`);
  };
}

// Returns the function and the position, as V8 has them, of each Wasm frame.
function framesOf(error) {
  const shown = String(error.stack);
  return [...(printedStacks.get(error) ?? shown).matchAll(FRAME)].map(([, index, at]) => [+index, parseInt(at, 16)]);
}

const ending = {};
function tell(fields) {
  fs.writeFileSync(`${settings.folder}/ending.json`, JSON.stringify(Object.assign(ending, fields)));
}

// A stack overflow is a RangeError, and counts as a trap if it happened in Wasm.
function noteTrap(error) {
  if (!(error instanceof WebAssembly.RuntimeError || error instanceof RangeError)) return;
  const stack = framesOf(error).map(([index, position]) => [index, ...original(position)]);
  const isOverflow = error instanceof RangeError && /call stack/.test(error.message);
  if (stack.length && (isOverflow || !(error instanceof RangeError))) tell({ trap: error.message, stack });
}

process.on("uncaughtExceptionMonitor", (error) => {
  if (!process.listenerCount("uncaughtException")) tell({ uncaught: true, trap: undefined });
  noteTrap(error);
});

module.exports = { placements, placementAt, restorePositions, framesOf, noteTrap, tell };
