//! What is done with each line. It stands for an application's work, and no reply depends on it.

use memchr::memmem;
use samovar_stream_protocol::Work;

use crate::scan::{PATTERNS, Scan, scan};

const TERMS_PER_BYTE: usize = 100;
const MOST_TERMS: usize = 100_000;

/// All that is found out about a line.
#[derive(Debug, PartialEq)]
pub struct Findings {
    words: u64,
    matches: usize,
    mean_byte: f64,
    series: f64,
}

pub struct Analyser {
    work: Work,
    room: Vec<u8>,
}

impl Analyser {
    pub fn new(work: Work) -> Self {
        Self { work, room: Vec::new() }
    }

    pub fn analyse(&mut self, line: &[u8]) -> Findings {
        let Scan { words, sum, mut matches } = scan(line, &mut self.room);
        if !line.is_ascii() {
            let upper = upper_case(line, &mut self.room);
            matches = PATTERNS.iter().map(|it| memmem::find_iter(upper, it).count()).sum();
        }
        Findings {
            words,
            matches,
            mean_byte: sum as f64 / line.len().max(1) as f64,
            series: match self.work {
                Work::Light => 0.0,
                Work::Full => series(line.len().saturating_mul(TERMS_PER_BYTE).min(MOST_TERMS)),
            },
        }
    }
}

/// Bytes that are not UTF-8 stay as they are.
fn upper_case<'a>(line: &[u8], room: &'a mut Vec<u8>) -> &'a [u8] {
    room.clear();
    for chunk in line.utf8_chunks() {
        for letter in chunk.valid().chars().flat_map(char::to_uppercase) {
            room.extend(letter.encode_utf8(&mut [0; 4]).bytes());
        }
        room.extend(chunk.invalid());
    }
    room
}

/// With `libm`'s sine, as `std` has another one natively than in an enclave.
fn series(terms: usize) -> f64 {
    (0..terms).map(|term| term as f64).map(|term| term.sqrt() * libm::sin(term)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_analysed_whatever_its_bytes() {
        let mut analyser = Analyser::new(Work::Light);
        let found = analyser.analyse(b" a\tmessage  with data=Error ");
        assert_eq!((found.words, found.matches, found.series), (4, 3, 0.0));
        assert_eq!(analyser.analyse(b"me\xc3\x9fage \xff").matches, 1);
        assert_eq!(analyser.room, b"MESSAGE \xff");
        assert_eq!(analyser.analyse(b"AC").mean_byte, 66.0);
        let nothing = Findings { words: 0, matches: 0, mean_byte: 0.0, series: 0.0 };
        assert_eq!(analyser.analyse(b""), nothing);
    }

    #[test]
    fn full_work_sums_100_terms_a_byte_up_to_a_limit() {
        let mut analyser = Analyser::new(Work::Full);
        for (size, terms) in [(3, 300), (1000, 100_000), (5000, 100_000)] {
            let expected: f64 = (0..terms).map(f64::from).map(|i| i.sqrt() * i.sin()).sum();
            assert!((analyser.analyse(&vec![b'x'; size]).series - expected).abs() < 1e-6);
        }
    }
}
