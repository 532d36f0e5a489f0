//! `samovar bench oblivious`.

mod limit;

use clap::Args;
use samovar_command::{Error, Result, text};
use samovar_lab::{Case, Job, Metered, Request, Suite, Variant};
use samovar_oblivious_core::{Algorithm, RECORD_SIZE, heap_size};

/// These are 64 MiB, more than a core has of any cache, and a quarter of the time of 2^20.
const HEADLINE_RECORDS: u64 = 1 << 18;

/// What a report says of the peer.
pub const PEER_NOTE: &str = "another oblivious library, on plain Linux";

/// Oblivious algorithms on every back end, beside a peer.
struct Oblivious;

/// The suite of `samovar bench oblivious`.
pub fn suite(_: samovar_host::Payloads) -> Box<dyn Suite> {
    Box::new(Oblivious)
}

#[derive(Args)]
struct Arguments {
    /// Work on this many records of 256 bytes [default: 2^10 to 2^20; with --full, to 2^23]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = text::whole::<u64>)]
    records: Vec<u64>,
}

impl Suite for Oblivious {
    fn name(&self) -> &'static str {
        "oblivious"
    }

    fn about(&self) -> &'static str {
        "Oblivious sorting, compaction, expansion, shuffling and Waksman networks, beside rostl-sort"
    }

    fn terms(&self) -> &'static [(&'static str, &'static str)] {
        &[("sort", "sorting records without revealing their order")]
    }

    fn arguments(&self, command: clap::Command) -> clap::Command {
        Arguments::augment_args(command)
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        let mut counts = match request.arguments::<Arguments>()?.records {
            counts if !counts.is_empty() => counts,
            _ if request.full => (10..=23).map(|power| 1 << power).collect(),
            _ => (10..=20).step_by(2).map(|power| 1 << power).collect(),
        };
        counts.sort_unstable();
        counts.dedup();
        let cases = Algorithm::ALL.iter().filter(|case| case.1 != Algorithm::Swap);
        let cases = cases.flat_map(|case| counts.iter().map(move |n| (case, n)));
        cases.map(|(&algorithm, &records)| case(request, algorithm, records)).collect()
    }
}

/// The peer's sort of so many records, which other suites measure themselves by.
pub fn peer_sort(records: u64) -> Result<Metered> {
    jobs("sort", Algorithm::Sort, records).map(|[_, peer]| Metered::job("native", peer))
}

/// Ours, and the peer's.
fn jobs(name: &str, algorithm: Algorithm, records: u64) -> Result<[Job; 2]> {
    let too_many = || Error::usage(format!("no machine holds {records} records; lower --records"));
    let heap = heap_size(algorithm, records).ok_or_else(too_many)?;
    let job = |payload, heap| Job {
        heap_size: Some(heap),
        ..Job::new(payload, [name, &records.to_string()])
    };
    // The peer's compaction and expansion allocate a count for each record.
    let counts = records * size_of::<usize>() as u64;
    Ok([job("oblivious", heap), job("rostl", heap.saturating_add(counts))])
}

fn case(
    request: &Request<'_>,
    (name, algorithm): (&'static str, Algorithm),
    records: u64,
) -> Result<Case> {
    let [ours, peer] = jobs(name, algorithm, records)?;
    let peer = matches!(algorithm, Algorithm::Sort | Algorithm::Compact | Algorithm::Expand)
        .then(|| Variant::new("rostl", Metered::job("native", peer)).note(PEER_NOTE));
    let case = Case::new(name).param("records", records).param("record_bytes", RECORD_SIZE);
    if algorithm == Algorithm::SortOnTwo {
        // A thread that has done its part may not have left the enclave when the next starts.
        let two = Job { threads: 4, ..ours };
        let one = Job { args: vec!["sort".into(), records.to_string()], ..two.clone() };
        let one = Variant::new("one_thread", Metered::job("native", one))
            .note("the same sort on one thread");
        return Ok(case.variants(request.on_backends(&two)).variant(one).cores(2));
    }
    Ok(case
        .variants(request.on_backends(&ours))
        .variants(peer)
        .variants(limit::variant(algorithm, records).filter(|_| request.named || request.full))
        .predicted_by(request.launcher.predictor().filter(|_| records >= HEADLINE_RECORDS))
        .cores(1)
        .headline(algorithm == Algorithm::Sort && records == HEADLINE_RECORDS))
}
