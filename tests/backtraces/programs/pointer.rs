trait Read { fn read(&self) -> u32; }
struct Port<T>(*const T);
impl<T: Copy + Into<u32>> Read for Port<T> {
    #[inline(never)]
    fn read(&self) -> u32 { unsafe { std::ptr::read_volatile(self.0).into() } }
}
fn sum(ports: &[Box<dyn Read>]) -> u32 { ports.iter().map(|port| port.read() + 1).sum() }
fn main() {
    let address = std::env::args().count() * 8;
    println!("{}", sum(&[Box::new(Port(address as *const u16))]));
}
