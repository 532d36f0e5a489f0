//! Takes the tiles of a grid through a network, group by group.

use super::grid::Grid;
use super::groups::{merge_group, merge_keys, permute_group, steer_group};
use super::passes::{Group, Walk};
use super::{leaf, records, threads, transpose};
use crate::network::{Job, Run, TILE};
use crate::switches::Switches;

/// Calls the instance of a function for a group's number of rows.
macro_rules! by_rows {
    ($group:expr, $function:ident $(::<$more:ident>)? ($($argument:expr),*)) => {
        match $group.rows {
            1 => $function::<1 $(, $more)?>($($argument),*),
            2 => $function::<2 $(, $more)?>($($argument),*),
            3 => $function::<3 $(, $more)?>($($argument),*),
            4 => $function::<4 $(, $more)?>($($argument),*),
            5 => $function::<5 $(, $more)?>($($argument),*),
            6 => $function::<6 $(, $more)?>($($argument),*),
            7 => $function::<7 $(, $more)?>($($argument),*),
            _ => $function::<8 $(, $more)?>($($argument),*),
        }
    };
}

#[target_feature(enable = "avx2")]
pub(super) fn run(grid: Grid<'_>, job: Job<'_>, threads: usize) {
    let all = |descending| Run { start: 0, len: grid.len, descending };
    match job {
        _ if grid.len == 0 => {}
        Job::Sort => sort(&grid, all(false), threads),
        Job::Merge { descending } => merge(&grid, all(descending), grid.flips, threads),
        Job::Compact => steer::<true>(&grid, threads),
        Job::Expand => steer::<false>(&grid, threads),
        Job::Permute(switches) => {
            permute::<true>(&grid, switches, threads);
            permute::<false>(&grid, switches, threads);
        }
    }
}

#[target_feature(enable = "avx2")]
fn sort(grid: &Grid<'_>, run: Run, threads: usize) {
    if run.len <= TILE {
        // SAFETY: runs that are sorted at once are halves of one run, and share no tile.
        let tile = unsafe { grid.tile(run.start / TILE) };
        if grid.flips[0] {
            transpose::flip(grid.width, tile.records);
        }
        let places = leaf::sort(tile.keys, run.len, run.descending);
        return grid.width.run(records::Shuffle { tile: tile.records, places });
    }
    let (halves, threads) = (run.halves(), threads::worth(threads, grid.weight(run.len / TILE)));
    threads::share(threads, 0..2, &|half, threads| sort(grid, halves[half], threads));
    merge(grid, run, [false, grid.flips[1] && run.len == grid.len], threads);
}

/// `flips` says whether to flip each tile before the merge, and after it.
#[target_feature(enable = "avx2")]
fn merge(grid: &Grid<'_>, run: Run, flips: [bool; 2], threads: usize) {
    let visit = |group: Group| {
        let flips = [flips[0] && group.outermost, flips[1] && group.is_innermost()];
        if grid.bytes == 0 {
            by_rows!(group, merge_keys(grid, group, run.descending));
        } else {
            by_rows!(group, merge_group(grid, group, flips, run.descending));
        }
    };
    let walk = Walk { grid, outwards: false, mirrored: false, visit };
    walk.over(run.start / TILE, run.len.div_ceil(TILE), threads);
}

#[target_feature(enable = "avx2")]
fn steer<const OUTWARDS: bool>(grid: &Grid<'_>, threads: usize) {
    let visit = |group: Group| {
        let (outer, inner) = (group.outermost, group.is_innermost());
        let [first, last] = if OUTWARDS { [inner, outer] } else { [outer, inner] };
        let flips = [grid.flips[0] && first, grid.flips[1] && last];
        by_rows!(group, steer_group::<OUTWARDS>(grid, group, flips));
    };
    Walk { grid, outwards: OUTWARDS, mirrored: true, visit }.over(0, grid.tiles(), threads);
}

#[target_feature(enable = "avx2")]
fn permute<const OUTWARDS: bool>(grid: &Grid<'_>, switches: Switches<'_>, threads: usize) {
    let visit = |group: Group| by_rows!(group, permute_group::<OUTWARDS>(grid, group, switches));
    Walk { grid, outwards: OUTWARDS, mirrored: false, visit }.over(0, grid.tiles(), threads);
}
