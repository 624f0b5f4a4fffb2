// Writes where no argument points: bytes that Wasm reads and then clears, one beside them, and one far off.
const bytes = require("fs").readFileSync(process.argv[2]);
const { memory, step } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
const view = new Uint8Array(memory.buffer);
for (let turn = 1; turn <= 3; turn++) {
  view.set([turn, 2, 3, 4], turn << 20);
  view.set([5, 6, 7, 8, 9, 10, 11, 12], (turn << 20) + 16);
  view[(turn << 20) + 100] = 13;
  view[100 << 20] = 14;
  console.log(step().toString(16));
}
