//! High-water marks, read from memory afterwards: the simulator's heap and stacks start as zeros.

use samovar_image::Image;

use crate::Platform;

/// dlmalloc keeps a fence in the heap's last bytes.
const FENCE: u64 = 128;

/// dlmalloc grows from the bottom, and writes a header just above the highest block.
pub(super) fn heap(image: &Image, platform: &dyn Platform) -> Option<u64> {
    let heap = &image.runtime().heap;
    platform.peek(heap.start)?;
    let mut words = (heap.start / 8..(heap.end - FENCE) / 8).rev().map(|word| word * 8);
    Some(words.find(|at| platform.peek(*at) != Some(0)).map_or(0, |at| at + 8 - heap.start))
}

pub(super) fn stack(image: &Image, platform: &dyn Platform) -> Option<u64> {
    let depths = image.threads().iter().map(|thread| {
        platform.peek(thread.stack.start)?;
        let deepest = thread.stack.clone().step_by(8).find(|at| platform.peek(*at) != Some(0));
        Some(deepest.map_or(0, |at| thread.stack.end - at))
    });
    depths.max()?
}
