;; 256 MiB, which is too much to compare whenever the host has run.
(module
  (memory (export "memory") 4096)
  (global $at (mut i32) (i32.const 0))
  (func (export "step") (result i32) (local $found i32)
    (global.set $at (i32.add (global.get $at) (i32.const 0x100000)))
    (local.set $found (i32.load (global.get $at)))
    (i32.store (global.get $at) (i32.const 0))
    (drop (v128.load offset=16 (global.get $at)))
    (v128.store offset=16 (global.get $at) (v128.const i64x2 0 0))
    (i32.store8 offset=40 (global.get $at) (i32.const 1))
    (local.get $found)))
