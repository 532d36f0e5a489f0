//! Telling from the instruction at which a sample found a thread whether it was held up there.

use std::collections::{HashMap, HashSet, VecDeque};

use samovar_image::Image;
use samovar_image::code::{Instruction, Mnemonic, decode, is_atomic, reads_through_pointer};

/// A loop that waits for a lock has at most this many instructions on either side of its PAUSE.
const SPIN_LOOP: usize = 3;

/// What holds a thread up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// A loop that waits for a lock, or the atomic instruction that takes or frees one.
    Lock,
    /// A fence against load value injection.
    Fence,
    /// A load from anywhere but the stack and static data, and whether a fence follows it.
    Load { is_fenced: bool },
}

/// The obstacles at those of the `offsets` that have one.
pub(crate) fn obstacles(image: &Image, offsets: &HashSet<u64>) -> HashMap<u64, Obstacle> {
    let text = &image.runtime().text;
    let code = image.layout().bytes(text).unwrap_or_default();
    let (mut recent, mut found) =
        (VecDeque::from([Instruction::new(); 2 * SPIN_LOOP + 1]), HashMap::new());
    for instruction in decode(code, text.start) {
        recent.pop_front();
        recent.push_back(instruction);
        let at = recent[SPIN_LOOP].ip();
        if offsets.contains(&at) {
            found.extend(obstacle(recent.make_contiguous()).map(|it| (at, it)));
        }
    }
    found
}

/// `around` has the sampled instruction in its middle. An interrupt waits for the instruction that
/// holds a thread up, so that is usually the one before.
fn obstacle(around: &[Instruction]) -> Option<Obstacle> {
    let is = |mnemonic| move |it: &Instruction| it.mnemonic() == mnemonic;
    let here = &around[SPIN_LOOP - 1..=SPIN_LOOP];
    if around.iter().any(is(Mnemonic::Pause)) || here.iter().any(is_atomic) {
        Some(Obstacle::Lock)
    } else {
        let is_fenced = here.iter().any(is(Mnemonic::Lfence));
        let before = around[..SPIN_LOOP].iter().rfind(|it| it.mnemonic() != Mnemonic::Lfence);
        match before.is_some_and(reads_through_pointer) {
            true => Some(Obstacle::Load { is_fenced }),
            false => is_fenced.then_some(Obstacle::Fence),
        }
    }
}
