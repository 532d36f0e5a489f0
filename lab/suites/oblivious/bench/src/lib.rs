//! `samovar bench oblivious`.

mod limit;
mod outsider;

use clap::Args;
use samovar_command::{Error, Result, text};
use samovar_lab::{Case, Job, Metered, Metric, Request, Sample, Suite, Variant};
use samovar_oblivious_core::{Algorithm, RECORD_SIZE, heap_size};

use outsider::Outsider;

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
    /// Also time another sort: the program gets the count and the size of the records, and prints its seconds last
    #[arg(long, value_name = "NAME=PROGRAM")]
    peer: Vec<Outsider>,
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
        let Arguments { records, peer } = request.arguments()?;
        let mut counts = match records {
            counts if !counts.is_empty() => counts,
            _ if request.full => (10..=23).map(|power| 1 << power).collect(),
            _ => (10..=20).step_by(2).map(|power| 1 << power).collect(),
        };
        counts.sort_unstable();
        counts.dedup();
        let cases = Algorithm::ALL
            .iter()
            .filter(|case| !matches!(case.1, Algorithm::Swap | Algorithm::TwoSorts));
        let cases = cases.flat_map(|case| counts.iter().map(move |n| (case, n)));
        cases.map(|(&algorithm, &records)| case(request, algorithm, records, &peer)).collect()
    }
}

/// The peer's sort with AVX2 of so many records, which other suites measure themselves by.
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
    outsiders: &[Outsider],
) -> Result<Case> {
    let [ours, peer] = jobs(name, algorithm, records)?;
    let with = |peer: &Job, payload: &str| {
        Metered::job("native", Job { payload: payload.into(), ..peer.clone() })
    };
    let mut others = Vec::new();
    if matches!(algorithm, Algorithm::Sort | Algorithm::Compact | Algorithm::Expand) {
        let is_wide = is_x86_feature_detected!("avx512bw");
        let same = if is_wide { "rostl-avx512" } else { "rostl" };
        others.push(Variant::new("rostl", with(&peer, same)).note(PEER_NOTE));
        if is_wide && (request.named || request.full) {
            let narrow = Job { args: [&ours.args[..], &["avx2".into()]].concat(), ..ours.clone() };
            others.extend([
                Variant::new("avx2", with(&narrow, "oblivious"))
                    .note("the same code without AVX-512"),
                Variant::new("rostl_avx2", with(&peer, "rostl"))
                    .note("another oblivious library, without AVX-512"),
            ]);
        }
    }
    others.extend(
        outsiders.iter().filter(|_| algorithm == Algorithm::Sort).map(|it| it.variant(records)),
    );
    let case = Case::new(name).param("records", records).param("record_bytes", RECORD_SIZE);
    if algorithm == Algorithm::SortOnTwo {
        // A thread that has done its part may not have left the enclave when the next starts.
        let two = Job { threads: 4, ..ours };
        let one = Job { args: vec!["sort".into(), records.to_string()], ..two.clone() };
        let one = Variant::new("one_thread", Metered::job("native", one))
            .note("the same sort on one thread");
        let [both, _] = jobs("two_sorts", Algorithm::TwoSorts, records)?;
        let half = Metered::job("native", both)
            .metrics(|it| Sample::new().with(Metric::seconds(), it.seconds / 2.0));
        let half =
            Variant::new("two_sorts", half).note("half the time of two separate sorts at once");
        return Ok(case.variants(request.on_backends(&two)).variants([one, half]).cores(2));
    }
    Ok(case
        .variants(request.on_backends(&ours))
        .variants(others)
        .variants(limit::variant(algorithm, records).filter(|_| request.named || request.full))
        .predicted_by(request.launcher.predictor().filter(|_| records >= HEADLINE_RECORDS))
        .cores(1)
        .headline(algorithm == Algorithm::Sort && records == HEADLINE_RECORDS))
}
