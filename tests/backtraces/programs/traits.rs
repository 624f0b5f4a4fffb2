struct Bag<T>(Vec<T>);
trait Pick { fn pick(&self, i: usize) -> u8; }
impl Pick for Bag<u8> {
    #[inline(never)]
    fn pick(&self, i: usize) -> u8 { self.0[i] }
}
#[inline(always)]
fn apply<F: Fn(usize) -> u8>(f: F) -> u8 { f(std::env::args().count()) + 1 }
fn main() {
    let bag = Bag(vec![1]);
    println!("{}", apply(|i| bag.pick(i) * 3));
}
