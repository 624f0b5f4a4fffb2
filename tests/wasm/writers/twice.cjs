// Usage: node twice.cjs bulk.wasm
const compiled = new WebAssembly.Module(require("fs").readFileSync(process.argv[2]));
for (const first of [1, 2]) {
  const poke = (address, value) => (new Uint8Array(exports.memory.buffer)[address] = value);
  const { exports } = new WebAssembly.Instance(compiled, { env: { poke } });
  poke(0x10, first);
  try {
    exports.main();
  } catch (trap) {
    console.error(trap.message);
  }
}
