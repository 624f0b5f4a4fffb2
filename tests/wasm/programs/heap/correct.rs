// Uses the heap hard and rightly.
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::rc::Rc;
#[repr(align(128))]
struct Wide(u8);
fn main() {
    let (mut counts, mut sorted, mut queue) = (HashMap::new(), BTreeMap::new(), VecDeque::new());
    let mut text = String::new();
    for number in 0..40usize {
        let word = Rc::new(format!("{}{}", "x".repeat(number % 7), number * 37 % 11));
        text.push_str(&word);
        *counts.entry(word.to_string()).or_insert(0) += 1;
        sorted.insert(word.clone(), Box::new(Wide(number as u8)));
        queue.push_back(vec![0u16; number]);
        if number % 3 == 0 {
            queue.pop_front();
            text.shrink_to_fit();
        }
    }
    let mut words: Vec<_> = counts.into_iter().collect();
    words.sort();
    println!("{} {:?} {}", text.len(), words[0], sorted.values().map(|wide| wide.0 as u32).sum::<u32>());
}
