//! Decides the first layer of a network, without following any secret index.
//!
//! Two records that share a first or a last switch must go through different inner networks. So a
//! record goes through the same one as its *successor*, which shares a last switch with its
//! neighbour. Successors form cycles. The highest place in a cycle is its *leader*, and goes
//! straight; that decides the rest, and is the switch that Waksman saves.
//!
//! Leaders are found by pointer doubling, with a sort in place of each round of look-ups. A record's
//! predecessor is the neighbour of its neighbour's successor, so it knows whom to write to, and one
//! sort is enough.

use crate::network::{Run, for_each_in_sort, order};
use crate::{Choice, Engine, Table};

const LOW: u64 = u32::MAX as u64;

/// Three places of so many bits fit in a word. Longer networks take two sorts for each doubling.
const NARROW: u32 = if cfg!(test) { 5 } else { 21 };

/// A network in each lane, with an even number of rows.
pub(super) struct Cycles<'a, const LANES: usize> {
    /// At first each record's goal. Then a record that lies some way ahead in its cycle, above the
    /// highest place up to there.
    pub state: &'a mut [[u64; LANES]],
    pub mail: &'a mut [[u64; LANES]],
    pub engine: Engine,
}

impl<const LANES: usize> Cycles<'_, LANES> {
    pub fn find_leaders(&mut self) {
        self.post(|place, goal, _| goal << 32 | place);
        self.receive(|_, _, origin| origin & LOW);
        // Each last switch now knows its two records.
        self.post(|_, origin, other| (origin ^ 1) << 32 | other);
        self.receive(|place, _, successor| successor << 32 | higher(place, successor & LOW));
        // A record sees ahead, and its neighbour as far back. A cycle has at most half of the rows.
        let mut reach = 1;
        while 2 * reach + 1 < self.state.len() / 2 {
            self.double();
            reach *= 2;
        }
    }

    /// Whether the switch of an even `row` and the next is crossed.
    #[inline(always)]
    pub fn is_crossed(&self, row: usize, lane: usize) -> Choice {
        let leader = higher(self.state[row][lane] & LOW, (self.state[row + 1][lane] & LOW) ^ 1);
        Choice::equal(leader & 1, 1)
    }

    fn double(&mut self) {
        let behind = |neighbour: u64| (neighbour >> 32) ^ 1;
        if self.state.len() <= 1 << NARROW {
            let field = (1 << NARROW) - 1;
            self.post(|_, own, other| (behind(other) << NARROW | own >> 32) << NARROW | own & LOW);
            self.receive(|_, own, it| (it >> NARROW & field) << 32 | higher(own & LOW, it & field));
        } else {
            self.post(|_, own, other| behind(other) << 32 | own & LOW);
            self.receive(|_, own, it| own & !LOW | higher(own & LOW, it & LOW));
            self.post(|_, own, other| behind(other) << 32 | own >> 32);
            self.receive(|_, own, it| it << 32 | own & LOW);
        }
    }

    /// Each row writes one word, from its place, its state and its neighbour's. The word's top field
    /// is the row that gets it.
    #[inline(always)]
    fn post(&mut self, write: impl Fn(u64, u64, u64) -> u64) {
        let pairs = self.state.as_chunks().0.iter().zip(self.mail.as_chunks_mut().0);
        for (pair, ([even, odd], [first, second])) in pairs.enumerate() {
            for lane in 0..LANES {
                first[lane] = write(2 * pair as u64, even[lane], odd[lane]);
                second[lane] = write(2 * pair as u64 + 1, odd[lane], even[lane]);
            }
        }
        sort(self.mail, self.engine);
    }

    /// Each row makes its new state from its place, its state and the word that it got.
    #[inline(always)]
    fn receive(&mut self, read: impl Fn(u64, u64, u64) -> u64) {
        for (place, (state, mail)) in self.state.iter_mut().zip(&*self.mail).enumerate() {
            (0..LANES).for_each(|lane| state[lane] = read(place as u64, state[lane], mail[lane]));
        }
    }
}

#[inline(always)]
fn higher(a: u64, b: u64) -> u64 {
    Choice::less(a, b).select(b, a)
}

/// Sorts each lane.
fn sort<const LANES: usize>(rows: &mut [[u64; LANES]], engine: Engine) {
    if LANES == 1 {
        let table = Table::new(rows.as_flattened_mut(), &mut [], 0);
        return table.expect("a network is no longer than a table").with(engine).sort();
    }
    #[cfg(target_arch = "x86_64")]
    if LANES == 4
        && engine != Engine::Portable
        && crate::simd::try_lanes(rows.as_flattened_mut().as_chunks_mut().0)
    {
        return;
    }
    let all = Run { start: 0, len: rows.len(), descending: false };
    for_each_in_sort(all, &mut |low, high, descending| {
        let (before, after) = rows.split_at_mut(high);
        for (low, high) in before[low].iter_mut().zip(&mut after[0]) {
            let _ = order(low, high, descending);
        }
    });
}

#[cfg(test)]
mod tests {
    use alloc::vec;
    use alloc::vec::Vec;

    use super::*;

    /// The plain reference: walks each cycle from its highest switch.
    fn looping(goals: &[usize]) -> Vec<bool> {
        let mut crossed = vec![None; goals.len() / 2];
        for mut place in (1..goals.len()).step_by(2).rev() {
            while crossed[place / 2].is_none() {
                crossed[place / 2] = Some(place % 2 == 0);
                place = goals.iter().position(|&goal| goal == goals[place ^ 1] ^ 1).unwrap();
            }
        }
        crossed.into_iter().flatten().collect()
    }

    #[test]
    fn sets_the_switches_that_the_looping_algorithm_does_with_narrow_and_wide_words() {
        let mut rng = fastrand::Rng::with_seed(1);
        for rows in (2..=140).step_by(2) {
            // A rotation makes the longest cycle that there can be.
            let mut goals: Vec<_> = (0..rows).map(|place| (place + 1) % rows).collect();
            for _ in 0..10 {
                let state = &mut Vec::from_iter(goals.iter().map(|&goal| [goal as u64; 4]));
                let mail = &mut vec![[0; 4]; rows];
                let mut cycles = Cycles { state, mail, engine: Engine::default() };
                cycles.find_leaders();
                let crossed = (0..rows / 2).map(|at| cycles.is_crossed(2 * at, 3).declassify());
                assert_eq!(Vec::from_iter(crossed), looping(&goals), "{goals:?}");
                rng.shuffle(&mut goals);
            }
        }
    }
}
