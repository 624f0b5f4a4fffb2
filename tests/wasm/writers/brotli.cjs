// Usage: node brotli.cjs PACKAGE
const brotli = require(process.argv[2]);
const text = "the quick brown fox jumps over the lazy dog ".repeat(20);
const packed = require("zlib").brotliCompressSync(text);
const unpacked = Buffer.from(brotli.decompress(packed)).toString();
const again = require("zlib").brotliDecompressSync(brotli.compress(Buffer.from(text), { quality: 2 })).toString();
console.error(unpacked === text && again === text);
