"""Containers: ELF files, archives and Wasm modules as sections and symbols."""
