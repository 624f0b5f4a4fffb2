// asc mapped.ts --debug --sourceMap --runtime stub -o mapped.wasm, with AssemblyScript 0.27.31
memory.data(64);

function put(address: usize, value: i32): void {
  store<i32>(address, value); // stores
}

export function main(): i32 {
  put(16, 1); // first call
  put(20, 2); // second call
  return load<i32>(20); // loads
}
// The text of AssemblyScript's own library file was then taken out of mapped.wasm.map.
