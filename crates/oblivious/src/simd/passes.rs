//! Cuts a butterfly of tiles into passes of up to three layers each. All is public.
//!
//! Three successive layers connect only groups of eight evenly spaced tiles, and a pass takes each
//! group through all three at once. In the same way more layers connect only blocks of evenly
//! spaced tiles. A block goes through all its passes while it is in cache, so a long
//! table crosses the memory bus only two or three times.

use super::grid::Grid;
use super::threads;

/// A block of this many bytes stays in the second cache of an SGX2 server, wherever its pages lie.
const BLOCK: usize = 576 << 10;

/// A butterfly of `rows` tiles that lie `stride` apart.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub first: usize,
    /// Up to 8 in a group that is visited.
    pub rows: usize,
    pub stride: usize,
    /// Whether it has the farthest pairs of the whole butterfly.
    pub outermost: bool,
}

impl Group {
    /// Whether only the layers within its tiles have nearer pairs.
    pub fn is_innermost(self) -> bool {
        self.stride == 1
    }

    fn layers(self) -> u32 {
        self.rows.next_power_of_two().ilog2()
    }

    /// Its layers from `inner` on are one butterfly for each of the first `2^inner` rows.
    fn far(self, inner: u32, row: usize) -> Self {
        let rows = (self.rows - row + (1 << inner) - 1) >> inner;
        Self { first: self.first + row * self.stride, rows, stride: self.stride << inner, ..self }
    }

    /// Its first `inner` layers are one butterfly for each part of `2^inner` rows.
    fn near(self, inner: u32, part: usize) -> Self {
        let (done, rows) = (part << inner, (self.rows - (part << inner)).min(1 << inner));
        Self { first: self.first + done * self.stride, rows, outermost: false, ..self }
    }

    fn parts(self, inner: u32) -> usize {
        (self.rows + (1 << inner) - 1) >> inner
    }
}

/// The order of a butterfly's groups.
pub(super) struct Walk<'a, F> {
    pub grid: &'a Grid<'a>,
    /// The nearest pairs come first.
    pub outwards: bool,
    /// Tiles count from the end, so the parts of a pass come last first, to go up through memory.
    pub mirrored: bool,
    /// Two calls that run at once never have a tile in common. Each tile is in exactly one
    /// outermost and one innermost group.
    pub visit: F,
}

impl<F: Fn(Group) + Sync> Walk<'_, F> {
    /// Takes `rows` tiles from `first` on through all their layers.
    pub fn over(&self, first: usize, rows: usize, threads: usize) {
        self.walk(Group { first, rows, stride: 1, outermost: true }, threads);
    }

    /// Goes depth first: a part is finished while it is still in cache.
    fn walk(&self, all: Group, threads: usize) {
        let outer = match all.layers() {
            ..=3 => return (self.visit)(all),
            // Two layers and two beat three and one.
            4 => 2,
            // Where three layers would leave parts that are too large, six go in blocks of 64 tiles.
            7.. if self.grid.weight(all.rows / 8) > BLOCK && self.grid.weight(64) <= BLOCK => 6,
            _ => 3,
        };
        let (inner, threads) =
            (all.layers() - outer, threads::worth(threads, self.grid.weight(all.rows)));
        let each = |count: usize, part: fn(Group, u32, usize) -> Group| {
            threads::share(threads, 0..count, &|at, threads| {
                let at = if self.mirrored { count - 1 - at } else { at };
                self.walk(part(all, inner, at), threads);
            });
        };
        if !self.outwards {
            each(1 << inner, Group::far);
        }
        each(all.parts(inner), Group::near);
        if self.outwards {
            each(1 << inner, Group::far);
        }
    }
}
