// Each case has one fault. A comment names the case and what its line does.
use std::ptr::{read_volatile, write_bytes};
#[inline(never)]
fn keep<T>(pointer: *const T) -> *mut T { unsafe { read_volatile(&pointer) as *mut T } }
#[inline(never)]
fn grown() -> u64 {
    let mut numbers = vec![1u64, 2];                     // grown allocated
    let (second, _fence) = (keep(&numbers[1]), keep(Box::leak(Box::new(0u8))));
    numbers.reserve(500);                                // grown freed
    unsafe { read_volatile(second) }                     // grown faults
}
#[inline(never)]
fn twice() {
    let raw = keep(Box::into_raw(Box::new([3u32; 9])));  // twice allocated
    keep(Box::leak(Box::new([0u8; 200])));
    unsafe { drop(Box::from_raw(keep(raw))) };           // twice freed
    unsafe { drop(Box::from_raw(keep(raw))) };           // twice faults
}
#[inline(never)]
fn clear(count: usize) {
    let bytes = Vec::<u8>::with_capacity(21);            // clear allocated
    unsafe { write_bytes(keep(bytes.as_ptr()), 1, count) };  // clear faults
}
fn main() {
    match std::env::args().nth(1).unwrap().as_str() {
        "grown" => drop(grown()),
        "twice" => twice(),
        name => clear(name.len() + 18),
    }
    std::process::exit(0);
}
