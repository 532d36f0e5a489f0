//! A thread's timers. The host learns only when the earliest is due.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::Time;

#[derive(Default)]
pub(super) struct Timers {
    by_number: BTreeMap<u64, Time>,
    by_time: BTreeSet<(Time, u64)>,
    collected: VecDeque<u64>,
}

impl Timers {
    pub fn set(&mut self, timer: u64, at: Option<Time>) {
        self.collected.retain(|it| *it != timer);
        if let Some(before) = self.by_number.remove(&timer) {
            self.by_time.remove(&(before, timer));
        }
        if let Some(at) = at {
            self.by_number.insert(timer, at);
            self.by_time.insert((at, timer));
        }
    }

    pub fn earliest(&self) -> Option<Time> {
        self.by_time.first().map(|(at, _)| *at)
    }

    /// Sets aside those that are due as a batch begins, so that one set during it cannot starve
    /// the connections.
    pub fn collect(&mut self, now: Time) {
        while let Some(&(_, timer)) = self.by_time.first().filter(|(at, _)| *at <= now) {
            self.by_time.pop_first();
            self.by_number.remove(&timer);
            self.collected.push_back(timer);
        }
    }

    pub fn next_collected(&mut self) -> Option<u64> {
        self.collected.pop_front()
    }
}
