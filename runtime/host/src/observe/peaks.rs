//! High-water marks, read from memory afterwards: the simulator's heap and stacks start as zeros.

use samovar_image::Image;

use crate::Platform;

/// dlmalloc keeps a fence in the heap's last bytes.
const FENCE: u64 = 128;

/// The most memory that a run ever used.
#[derive(Clone, Copy, Debug)]
pub struct Peaks {
    /// Of the heap, with its gaps.
    pub heap: u64,
    /// Of any one thread's stack.
    pub stack: u64,
}

impl Peaks {
    /// Only the simulator can tell.
    pub(crate) fn of(image: &Image, platform: &dyn Platform) -> Option<Self> {
        // dlmalloc grows from the bottom, and writes a header just above the highest block.
        let heap = &image.runtime().heap;
        let heap = platform.written(heap.start..heap.end - FENCE)?.end.saturating_sub(heap.start);
        let depths = image.threads().iter().map(|thread| {
            platform
                .written(thread.stack.clone())
                .map(|it| if it.is_empty() { 0 } else { thread.stack.end - it.start })
        });
        Some(Self { heap, stack: depths.max()?? })
    }
}
