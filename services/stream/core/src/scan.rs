//! One pass over a line, in whole vectors.
//!
//! The compiler's own loops leave up to 127 bytes to a scalar tail, which is most of a short line and is
//! slow under SGX's store-bypass mitigation. Here the last block is padded with zeros.

use wide::bytemuck::{cast, pod_read_unaligned};
use wide::{u8x32, u32x8};

/// What is searched for, once a line is in upper case.
pub const PATTERNS: [&[u8]; 3] = [b"MESSAGE", b"DATA=", b"ERROR"];

const BLOCK: usize = 32;
/// A place is looked at closely only if its byte and the one this far on fit a pattern.
const PROBE: usize = 4;

#[derive(Debug, Default, PartialEq)]
pub struct Scan {
    /// A word begins wherever white space, or the start of the line, is followed by anything else.
    pub words: u64,
    pub sum: u64,
    /// Of the patterns, with only ASCII's letters in upper case.
    pub matches: usize,
}

/// Leaves the line at the start of `upper`, with ASCII's letters in upper case. The sum is right for
/// up to 128 MiB.
pub fn scan(line: &[u8], upper: &mut Vec<u8>) -> Scan {
    upper.resize(upper.len().max(line.len().next_multiple_of(BLOCK)), 0);
    let (mut found, mut after_space, mut sums) = (Scan::default(), 1, u32x8::splat(0));
    for (start, upper) in (0..line.len()).step_by(BLOCK).zip(upper.as_chunks_mut::<BLOCK>().0) {
        let (rest, mut padded) = (&line[start..], [0; BLOCK + PROBE]);
        let window = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let [here, later]: [u8x32; 2] =
            [0, PROBE].map(|at| pod_read_unaligned(&window[at..][..BLOCK]));
        let quads: u32x8 = cast(here);
        let pairs = (quads & u32x8::splat(0x00ff_00ff)) + (quads >> 8 & u32x8::splat(0x00ff_00ff));
        sums += (pairs & u32x8::splat(0xffff)) + (pairs >> 16);

        let spaces =
            (here.simd_eq(u8x32::splat(b' ')) | is_within(here, b'\t', b'\r')).to_bitmask();
        let present = u32::MAX >> BLOCK.saturating_sub(rest.len());
        found.words += u64::from((!spaces & (spaces << 1 | after_space) & present).count_ones());
        after_space = spaces >> 31;

        let [here, later] =
            [here, later].map(|it| it - (is_within(it, b'a', b'z') & u8x32::splat(32)));
        *upper = here.to_array();
        let fits =
            |it: &[u8]| here.simd_eq(u8x32::splat(it[0])) & later.simd_eq(u8x32::splat(it[PROBE]));
        let mut places = (fits(PATTERNS[0]) | fits(PATTERNS[1]) | fits(PATTERNS[2])).to_bitmask();
        while places != 0 {
            let text = &rest[places.trailing_zeros() as usize..];
            let begins =
                |it: &[u8]| text.get(..it.len()).is_some_and(|text| text.eq_ignore_ascii_case(it));
            found.matches += usize::from(PATTERNS.into_iter().any(begins));
            places &= places - 1;
        }
    }
    Scan { sum: sums.to_array().into_iter().map(u64::from).sum(), ..found }
}

#[inline(always)]
fn is_within(bytes: u8x32, low: u8, high: u8) -> u8x32 {
    let above = bytes - u8x32::splat(low);
    above.min(u8x32::splat(high - low)).simd_eq(above)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_offset_agrees_with_plain_loops() {
        let text = b"a Message\tdata=\x0b\xffeRRor  mess`{age ERROERROR dataMESSAGE\r".repeat(4);
        for (start, length) in (0..60).flat_map(|start| (0..130).map(move |it| (start, it))) {
            let (line, mut upper) = (&text[start..][..length], Vec::new());
            let expected = line.to_ascii_uppercase();
            let count =
                |it: &[u8]| expected.windows(it.len()).filter(|window| *window == it).count();
            let plain = Scan {
                words: line
                    .split(|it| matches!(it, b' ' | 9..=13))
                    .filter(|it| !it.is_empty())
                    .count() as u64,
                sum: line.iter().map(|it| u64::from(*it)).sum(),
                matches: PATTERNS.map(count).iter().sum(),
            };
            assert_eq!((scan(line, &mut upper), &upper[..length]), (plain, &expected[..]));
        }
    }
}
