;; `down(0)` stores at 0 and throws. `down(1)` catches that, stores at 4, calls `leaf`, and stores at 8.
(module
  (memory 1)
  (tag $failure)
  (func $leaf)
  (func $down (param $levels i32)
    (if (i32.eqz (local.get $levels))
      (then (i32.store (i32.const 0) (i32.const 1)) (throw $failure)))
    (try (do (call $down (i32.sub (local.get $levels) (i32.const 1))))
      (catch_all (i32.store (i32.const 4) (i32.const 1))))
    (call $leaf)
    (i32.store (i32.const 8) (i32.const 1)))
  (func (export "main") (call $down (i32.const 1))))
