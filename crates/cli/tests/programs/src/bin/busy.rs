//! Spends its processor time in a way that its argument names.

use std::hint::black_box;

#[inline(never)]
fn crunch(rounds: u64) -> u64 {
    (0..rounds).fold(1, |state: u64, _| black_box(state.wrapping_mul(3) ^ 7))
}

#[inline(never)]
fn churn() {
    (0..400_000).for_each(|it| drop(black_box(Vec::<u8>::with_capacity(16 + it % 200))));
}

#[inline(never)]
fn shovel() {
    let (from, mut to) = (vec![1u8; 1 << 20], vec![0u8; 1 << 20]);
    (0..4000).for_each(|_| black_box(&mut to).copy_from_slice(black_box(&from)));
}

/// Returns how many of the words under its own stack pointer changed while it worked.
#[inline(never)]
fn watch_the_stack() -> usize {
    let mut changed = 0;
    // SAFETY: it writes only to the unused part of its stack, where a signal's frame would go.
    unsafe {
        std::arch::asm!(
            "lea rdi, [rsp - 8192]", "mov ecx, 1000", "mov rax, 0x5a5a5a5a", "rep stosq",
            "mov ecx, 500000000", "2:", "dec ecx", "jnz 2b",
            "mov ecx, 1000",
            "3:", "cmp [rsp + rcx * 8 - 8200], rax", "setne dl", "movzx edx, dl", "add rsi, rdx",
            "dec ecx", "jnz 3b",
            inout("rsi") changed, out("rax") _, out("rcx") _, out("rdx") _, out("rdi") _,
        );
    }
    changed
}

/// Moves short stretches both ways within one buffer, as repeated instructions.
#[inline(never)]
fn shuffle() -> u64 {
    let mut bytes = Vec::from_iter(0..=255u8);
    for round in 0..150_000 {
        let (from, to, length) = (round % 101, round * 7 % 89, round % 150);
        bytes.copy_within(from..from + length, to);
        bytes[to..][..round % 3].fill(round.to_le_bytes()[0]);
    }
    bytes.iter().fold(0, |hash: u64, it| hash.wrapping_mul(31).wrapping_add((*it).into()))
}

fn main() {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "mixed" => {
            black_box(crunch(10_000_000));
            shovel();
        }
        "allocate" => std::thread::scope(|scope| {
            scope.spawn(churn);
            churn();
        }),
        "stack" => println!("changed {}", watch_the_stack()),
        "shuffle" => println!("{}", shuffle()),
        _ => panic!("no such work"),
    }
}
