#!/bin/sh
# Needs Node 10, whose V8 is that of Chrome 68. It counts from the start of each function's body, in decimal.
clang -g -fdebug-compilation-dir=. --target=wasm32 -O1 -nostdlib -Wl,--no-entry ../programs/trap.c -o trap.wasm
node -e 'const bytes = require("fs").readFileSync("trap.wasm");
new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.run(0x41414140)' 2> stack.txt
