#!/bin/sh
# Records the two traces of wordcount.wasm, whose build line is in wordcount.c. They were made with Node 26.
set -e
cd "$(dirname "$0")"
main='new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync("wordcount.wasm"))).exports.main(25)'
run() { node --trace-wasm-memory "$@" -e "$main" > trace.txt; }
run --liftoff-only --trace-wasm --trace-wasm-globals && gzip -9n < trace.txt > wordcount.liftoff.txt.gz
run --no-liftoff && gzip -9n < trace.txt > wordcount.turbofan.txt.gz
rm trace.txt
