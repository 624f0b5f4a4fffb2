"""Programs with names of every shape."""

from explorer import dwarf
from tests.dwarf_types.building import build
from tests.support import needs

RUST = """
use std::{collections::HashMap, fmt};
pub struct Rec { pub n: u32 }
impl Rec { pub fn sum(&self, k: u32) -> u32 { self.n + k } }
impl fmt::Display for Rec { fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result { write!(f, "{}", self.n) } }
pub static PAIR: (u8, (u16, u64)) = (1, (2, 3));
fn main() {
    let mut seen = HashMap::new();
    let pair = std::hint::black_box(&PAIR);
    seen.insert(String::from("a"), (0..3).map(|k| Rec { n: k }.sum(1)).collect::<Vec<_>>());
    println!("{} {:?} {}", Rec { n: 1 }, seen, &pair.1.1 as *const u64 as usize - pair as *const _ as usize);
}
"""
GO = """
package main

type Rec struct{ n, m int }

var settings Rec

//go:noinline
func (r *Rec) Sum() int { return r.n + r.m }

//go:noinline
func First[T any](all []T) T { return all[0] }

//go:noinline
func work(count int, p *Rec) int { return p.Sum() + count }
func main()                      { println(work(First([]int{4}), &settings)) }
"""


def libstdcxx():
    return dwarf.load(
        needs.system_file("/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6", "libstdc++6-12-dbg")
    )


def rust(folder):
    return build(folder, "rustc", {"app.rs": RUST})


def go(folder):
    (folder / "app.go").write_text(GO)
    needs.run("go", "build", "-o", "app", "app.go", cwd=folder)
    return folder / "app"
