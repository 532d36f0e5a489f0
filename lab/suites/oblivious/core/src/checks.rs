//! Checks each algorithm's output against the input that a seed stands for.

use samovar_enclave::timing::Failure;

use crate::Algorithm;
use crate::records::{self, Record, generate, key, origin, place};

/// A table this long is left in order by fewer than one shuffle in 2^61.
const NEVER_IN_ORDER: usize = 20;

/// May reorder `records`.
pub(crate) fn check(
    algorithm: Algorithm,
    records: &mut [Record],
    seed: u64,
) -> Result<(), Failure> {
    let len = records.len() as u64;
    let input = (0..len).map(|origin| generate(seed, origin));
    match algorithm {
        Algorithm::Sort | Algorithm::SortOnTwo | Algorithm::TwoSorts => {
            Ok(records::check(records, seed)?)
        }
        Algorithm::Compact => {
            holds("compaction", records, (0..).zip(input.filter(|record| key(record) & 1 == 1)))
        }
        Algorithm::Expand => {
            holds("expansion", records, (0..).map(place).take_while(|&at| at < len).zip(input))
        }
        Algorithm::Shuffle => is_shuffled("shuffle", records, input),
        Algorithm::Prepare => is_shuffled("prepared network", records, input),
        Algorithm::Apply => is_shuffled("result of applying the network", records, input),
        Algorithm::Swap => {
            let ordered = |at: u64| {
                let [own, other] = [at, (at ^ 1).min(len - 1)].map(|origin| generate(seed, origin));
                (at, if (key(&own) < key(&other)) == at.is_multiple_of(2) { own } else { other })
            };
            holds("swap", records, (0..len).map(ordered))
        }
    }
}

fn is_shuffled(
    what: &str,
    records: &mut [Record],
    input: impl Iterator<Item = Record>,
) -> Result<(), Failure> {
    if records.len() >= NEVER_IN_ORDER && records.is_sorted_by_key(origin) {
        return Err(format!("the {what} is wrong: it moved no record").into());
    }
    records.sort_unstable_by_key(origin);
    holds(what, records, (0..).zip(input))
}

fn holds(
    what: &str,
    records: &[Record],
    mut due: impl Iterator<Item = (u64, Record)>,
) -> Result<(), Failure> {
    let found = |at| usize::try_from(at).ok().and_then(|at| records.get(at));
    match due.find(|(at, record)| found(*at) != Some(record)) {
        Some((at, _)) => Err(format!("the {what} is wrong: record {at} is not the one due").into()),
        None => Ok(()),
    }
}
