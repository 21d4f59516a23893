// SPDX-License-Identifier: MIT
#[inline(never)]
fn step(n: u64) -> u64 {
    if n % 50 == 49 {
        std::panic::resume_unwind(Box::new(n));
    }
    n.to_string().len() as u64
}

fn main() {
    let count = 199 + std::env::args().count() as u64;
    let sum: u64 = (0..count).map(|n| std::panic::catch_unwind(|| step(n)).unwrap_or(0)).sum();
    println!("{}", sum);
}
