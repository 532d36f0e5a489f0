//! One series: what it has published, and its open period.

use std::collections::{BTreeMap, VecDeque};

use samovar_aggregate_mechanism::Seed;
use samovar_aggregate_mechanism::series::{Figures, Line, Live, Noisy};
use samovar_aggregate_protocol::{
    Entry, Invalid, LONGEST_REPLY, MOST_ROWS_AT_ONCE, Part, Period, Person, Series, Taken,
};
use samovar_service::random;

use super::record::{Both, Change};

/// The oldest periods are forgotten beyond this many periods, or this many lines.
const MOST_PERIODS: usize = 10_000;
const MOST_LINES: usize = 1 << 16;

pub struct Book {
    pub series: Series,
    history: VecDeque<(i64, Both)>,
    /// The open period. It is never one that has been published.
    pub period: i64,
    /// Whether it has begun, and so may hold rows.
    pub has_begun: bool,
    /// What has been stored of it, which is what would remain after a crash.
    stored: Both,
    /// The part of that which the present `live` does not hold.
    earlier: Both,
    pub people: BTreeMap<Person, u32>,
    live: Option<Live>,
    /// Whether `stored` has the coarse sums of `live` in it. From the start of a period to its end or an
    /// orderly stop it does, with or without rows, so that no standard error shows whether there were any.
    pub is_coarse: bool,
}

fn zero(series: &Series) -> Both {
    (Noisy::zero(series.design.width()), Noisy::zero(series.design.width()))
}

fn sum(mut both: Both, own: &Noisy, added: &Noisy) -> Both {
    both.0.add(own);
    both.1.add(added);
    both
}

impl Book {
    pub fn new(series: Series) -> Self {
        let (stored, earlier, (history, people)) =
            (zero(&series), zero(&series), Default::default());
        Self {
            series,
            history,
            period: i64::MIN,
            has_begun: false,
            stored,
            earlier,
            people,
            live: None,
            is_coarse: false,
        }
    }

    pub fn apply_open(
        &mut self,
        period: i64,
        so_far: &Both,
        people: &[(Person, u32)],
    ) -> Result<(), Invalid> {
        (self.period, self.stored) = (period, self.checked(so_far)?);
        self.has_begun = period != i64::MIN;
        if !self.is_coarse {
            self.earlier = so_far.clone();
        }
        self.people.extend(people.iter().copied());
        Ok(())
    }

    pub fn apply_published(&mut self, period: i64, sums: &Both) -> Result<(), Invalid> {
        self.history.push_back((period, self.checked(sums)?));
        if self.history.len() > MOST_PERIODS.min(MOST_LINES / self.series.design.width()) {
            self.history.pop_front();
        }
        (self.period, self.stored, self.earlier) =
            (period.saturating_add(1), zero(&self.series), zero(&self.series));
        self.has_begun = false;
        self.series.published = self.series.published.saturating_add(1);
        Ok(())
    }

    fn checked(&self, both: &Both) -> Result<Both, Invalid> {
        let fits = [&both.0, &both.1].iter().all(|it| it.sums.len() == self.series.design.width());
        fits.then(|| both.clone()).ok_or_else(|| Invalid("it is for other keys".into()))
    }

    /// The changes that make this book from nothing.
    pub fn changes(&self) -> impl Iterator<Item = Change> {
        let (id, mut people) =
            (self.series.id, self.people.iter().map(|(person, rows)| (*person, *rows)));
        let published = self.series.published - self.history.len() as u64;
        let periods = self.history.iter().map(move |(period, sums)| Change::Published {
            id,
            period: *period,
            sums: sums.clone(),
        });
        let open = (0..=self.people.len() / MOST_ROWS_AT_ONCE).map(move |_| Change::Open {
            id,
            period: self.period,
            so_far: self.stored.clone(),
            people: people.by_ref().take(MOST_ROWS_AT_ONCE).collect(),
        });
        [Change::Series(Series { published, ..self.series.clone() })]
            .into_iter()
            .chain(periods)
            .chain(open)
    }

    pub fn number_of_changes(&self) -> usize {
        2 + self.history.len() + self.people.len() / MOST_ROWS_AT_ONCE
    }

    /// Stores what there is of `period`, which is the open one or the next.
    pub fn checkpoint(&mut self, period: i64, people: Vec<(Person, u32)>) -> Change {
        let coarse = self.live().checkpoint();
        self.is_coarse = true;
        Change::Open {
            id: self.series.id,
            period,
            so_far: sum(self.earlier.clone(), &coarse, &coarse),
            people,
        }
    }

    fn live(&mut self) -> &mut Live {
        let design = &self.series.design;
        self.live.get_or_insert_with(|| {
            Live::new(design.plan(), design.width(), Seed::new(random()))
                .expect("a design is valid")
        })
    }

    /// There is `room` for so many more people. Who sent a row, and its fate, are public.
    pub fn add(&mut self, rows: &[Entry], mut room: usize, reply: &mut Vec<u8>) -> Option<Change> {
        let mut people = BTreeMap::new();
        for row in rows {
            let known = people.get(&row.person).or(self.people.get(&row.person)).copied();
            let sent = known.unwrap_or(0).max(row.sent_before);
            let taken = match known {
                _ if sent >= self.series.design.plan().max_rows() => Taken::OverTheCap,
                None if room == 0 => Taken::NoRoom,
                _ => {
                    self.live().add(row.key, row.value).map_or(Taken::NotFinite, |()| Taken::Added)
                }
            };
            if taken == Taken::Added {
                room -= usize::from(known.is_none());
                people.insert(row.person, sent + 1);
            }
            taken.write(reply);
        }
        (!people.is_empty()).then(|| self.checkpoint(self.period, people.into_iter().collect()))
    }

    /// All of the open period, with the fine sums of what is in memory.
    fn step(&mut self) -> Both {
        let [own, added] = self.live().step();
        self.is_coarse = false;
        sum(self.earlier.clone(), &own, &added)
    }

    /// For an orderly stop, which then costs far less accuracy than a crash.
    pub fn save(&mut self) -> Change {
        Change::Open {
            id: self.series.id,
            period: self.period,
            so_far: self.step(),
            people: Vec::new(),
        }
    }

    /// Ends the open period. An empty one gets its noise too.
    pub fn publish(&mut self) -> Change {
        let (own, mut running) = self.step();
        self.history.back().inspect(|(_, (_, before))| running.add(before));
        Change::Published { id: self.series.id, period: self.period, sums: (own, running) }
    }

    pub fn write_history(&self, since: i64, reply: &mut Vec<u8>) {
        let design = &self.series.design;
        for (period, (own, running)) in &self.history {
            let start = design.every().start(*period);
            // A period takes under 32 KiB.
            if start >= since && reply.len() < LONGEST_REPLY / 2 {
                let line = |key| Line {
                    own: Figures::new(design.plan(), own, key),
                    running: Figures::new(design.plan(), running, key),
                };
                Period { start, lines: (0..design.width()).map(line).collect() }.write(reply);
            }
        }
    }
}
