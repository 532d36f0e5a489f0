//! The round counter, which is public.

/// The most rounds of either width.
pub(crate) const MOST_ROUNDS: usize = 170;

/// The rounds for a state of so many bytes.
pub(crate) const fn rounds(bytes: usize) -> usize {
    match bytes {
        22 => 90,
        42 => MOST_ROUNDS,
        _ => panic!("a state has 22 or 42 bytes"),
    }
}

/// The counter's value in each round.
pub(crate) const fn values(bytes: usize) -> [u8; MOST_ROUNDS] {
    let (mut value, taps, width) =
        if bytes == 42 { (0x52_u8, 0x8e, 0xff) } else { (0x45, 0x60, 0x7f) };
    let (mut values, mut round) = ([0; MOST_ROUNDS], 0);
    while round < rounds(bytes) {
        values[round] = value;
        value = (value << 1 | ((value & taps).count_ones() % 2 == 1) as u8) & width;
        round += 1;
    }
    values
}
