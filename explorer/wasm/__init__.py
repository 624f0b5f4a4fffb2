"""V8 WebAssembly traces as pandas tables."""
