//! Merging any number of runs of tiles, two at a time.

use super::{Tile, Tiles, split};
use crate::ShapeError;
use crate::error::Mismatch;
use crate::network::{Job, TILE};

impl Tiles<'_> {
    /// Sorts a table that consists of ascending runs, whose lengths in tiles are `runs`. It also
    /// leaks `runs`.
    pub fn merge(&mut self, runs: &[usize]) -> Result<(), ShapeError> {
        self.check(runs).map(|()| self.merge_runs(runs, false, false))
    }

    /// Sorts a table that consists of sorted runs, whose lengths in tiles are `runs`.
    ///
    /// Unlike [`merge`](Self::merge), it expects the runs that [`descends`](Self::descends) names
    /// in descending order, which saves reversing them. It also leaks `runs`.
    pub fn merge_arranged(&mut self, runs: &[usize]) -> Result<(), ShapeError> {
        self.check(runs).map(|()| self.merge_runs(runs, false, true))
    }

    /// Returns whether run number `run`, out of `runs` runs, must be in descending order for
    /// [`merge_arranged`](Self::merge_arranged).
    pub fn descends(run: usize, runs: usize) -> bool {
        match runs / 2 {
            0 => false,
            first if run < first => !Self::descends(run, first),
            first => Self::descends(run - first, runs - first),
        }
    }

    fn check(&self, runs: &[usize]) -> Result<(), ShapeError> {
        let (sum, len) =
            (runs.iter().try_fold(0, |sum: usize, &run| sum.checked_add(run)), self.count());
        if sum == Some(len) { Ok(()) } else { Err(ShapeError(Mismatch::Runs { len })) }
    }

    fn merge_runs(&mut self, runs: &[usize], descending: bool, arranged: bool) {
        if runs.len() > 1 {
            let (first, second) = runs.split_at(runs.len() / 2);
            let (middle, end) = (first.iter().sum(), self.count());
            self.part(0..middle).merge_runs(first, !descending, arranged);
            self.part(middle..end).merge_runs(second, descending, arranged);
            self.run(Job::Merge { descending });
        } else if descending && !arranged {
            self.reverse();
        }
    }

    fn reverse(&mut self) {
        let mirror = |tile: &mut [u64]| {
            let Tile { keys, records } = split(tile);
            keys.reverse();
            records
                .as_chunks_mut::<TILE>()
                .0
                .iter_mut()
                .for_each(|cell| *cell = u128::from_le_bytes(*cell).to_be_bytes());
        };
        let (words, mut rest) = (Self::words(self.record_size), &mut *self.words);
        while let Some(low) = rest.split_off_mut(..words) {
            if let Some(high) =
                rest.len().checked_sub(words).and_then(|at| rest.split_off_mut(at..))
            {
                low.swap_with_slice(high);
                mirror(high);
            }
            mirror(low);
        }
    }
}
