//! The workloads, each with what it cost on hardware.

use samovar_lab::Job;
use samovar_lab::results::{CaseId, Published};

const ANALYTICS: &str = "DataManagementLab/sgxv2-analytical-query-processing-benchmarks";
const ICE_LAKE: (&str, &str, &str) = ("ice-lake", ANALYTICS, "Xeon Gold 6326");
const COMPUTE: (&str, &str, &str) = ("sgx1", "mesalock-linux/rust-sgx-benchmark", "Xeon E-2186G");
const PAGING: (&str, &str, &str) = ("sgx1", "agora-ecosystem/tee-bench", "Core i7-8565U");

const MIB: u64 = 1 << 20;
/// Without `--full`, no array is larger than 2 to this power.
const LARGEST_POWER: u32 = 30;
/// The most with `--full`.
const LARGEST_FULL_POWER: u32 = 33;

/// The enclave's time over the native time, for arrays of 2 to so many bytes.
const RANDOM_READS: [(u32, f64); 14] = [
    (14, 1.001),
    (20, 1.002),
    (22, 1.006),
    (23, 1.027),
    (24, 1.602),
    (25, 1.493),
    (26, 1.384),
    (27, 1.611),
    (28, 1.991),
    (29, 2.048),
    (30, 1.947),
    (31, 1.971),
    (32, 2.700),
    (33, 2.896),
];
const SCANS: [(u32, f64); 8] = [
    (15, 1.008),
    (19, 1.002),
    (22, 1.003),
    (24, 0.937),
    (26, 0.952),
    (28, 1.004),
    (30, 1.021),
    (32, 1.029),
];
/// The same, by the bins and the rows that are handled at once.
const HISTOGRAMS: [(u64, u64, f64); 8] = [
    (1, 1, 1.289),
    (32, 1, 2.978),
    (1024, 1, 3.316),
    (32_768, 1, 2.798),
    (1, 8, 0.994),
    (32, 8, 1.012),
    (1024, 8, 1.225),
    (32_768, 8, 1.068),
];
/// The same, by the rows.
const HASH_BUILDS: [(u64, f64); 3] = [(131_072, 4.896), (6_553_600, 9.121), (13_107_200, 9.150)];
const COMPUTATIONS: [(&str, f64); 5] = [
    ("fannkuch", 0.968),
    ("fasta", 0.990),
    ("mandelbrot", 1.004),
    ("n_body", 1.015),
    ("spectral_norm", 0.981),
];
/// Millions of rows a second in the enclave, by the MiB of the inner table. No native figure is
/// published, so each is set against the first, whose table fits in enclave memory.
const JOINS: [(u64, f64); 5] = [(64, 15.68), (88, 12.07), (96, 1.37), (104, 0.97), (128, 1.15)];
const OUTER_MIB: u64 = 100;

/// The published histogram has four times as many. Either is far more than a cache holds.
const HISTOGRAM_ROWS: u64 = 1 << 24;

/// What a workload tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Reads, scans and computation, which the model is meant to get right.
    Plain,
    /// Loops that the store-bypass mitigation can hold up.
    StoreBypass,
    /// A join of so many rows, as its table outgrows enclave memory.
    Paging { rows: u64 },
}

pub(crate) struct Workload {
    pub id: CaseId,
    pub kind: Kind,
    pub job: Job,
    /// The machine profile of the hardware.
    pub profile: &'static str,
    /// How many times as long it took there.
    pub hardware: f64,
    source: (&'static str, &'static str),
}

/// A run of the payload that holds so many `bytes` of data.
pub(crate) fn job(name: &str, sizes: &[u64], bytes: u64) -> Job {
    let args = [name.to_owned()].into_iter().chain(sizes.iter().map(u64::to_string));
    Job { heap_size: Some((bytes + MIB).next_multiple_of(MIB)), ..Job::new("accuracy", args) }
}

pub(crate) fn random_read(bytes: u64) -> Job {
    job("random_read", &[bytes], bytes)
}

pub(crate) fn histogram(bins: u64, unroll: u64) -> Job {
    job("histogram", &[HISTOGRAM_ROWS, bins, unroll], HISTOGRAM_ROWS * 8)
}

pub(crate) fn all(full: bool) -> Vec<Workload> {
    let mut all = Vec::new();
    let mut add = |job: Job, params: &[(&str, u64)], kind, (profile, source, cpu), hardware| {
        let params = params.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        let id = CaseId { case: job.args[0].clone(), params };
        all.push(Workload { id, kind, job, profile, hardware, source: (source, cpu) });
    };
    let fits = |it: &(u32, f64)| it.0 <= if full { LARGEST_FULL_POWER } else { LARGEST_POWER };
    for (power, ratio) in RANDOM_READS.into_iter().filter(fits) {
        add(random_read(1 << power), &[("bytes", 1 << power)], Kind::Plain, ICE_LAKE, ratio);
    }
    for (bytes, ratio) in SCANS.into_iter().filter(fits).map(|it| (1 << it.0, it.1)) {
        add(
            job("scan", &[bytes], bytes + bytes / 8),
            &[("bytes", bytes)],
            Kind::Plain,
            ICE_LAKE,
            ratio,
        );
    }
    for (name, ratio) in COMPUTATIONS {
        add(job(name, &[], 0), &[], Kind::Plain, COMPUTE, ratio);
    }
    for (bins, unroll, ratio) in HISTOGRAMS {
        add(
            histogram(bins, unroll),
            &[("bins", bins), ("unroll", unroll)],
            Kind::StoreBypass,
            ICE_LAKE,
            ratio,
        );
    }
    for (rows, ratio) in HASH_BUILDS {
        add(
            job("hash_build", &[rows], rows * 24),
            &[("rows", rows)],
            Kind::StoreBypass,
            ICE_LAKE,
            ratio,
        );
    }
    for (mib, rate) in JOINS {
        let [inner, outer] = [mib, OUTER_MIB].map(|it| it * MIB / 8);
        let (job, kind) = (
            job("join", &[inner, outer], (2 * inner + outer) * 8),
            Kind::Paging { rows: inner + outer },
        );
        add(job, &[("inner_mib", mib)], kind, PAGING, JOINS[0].1 / rate);
    }
    all
}

pub(crate) fn tables() -> Vec<Published> {
    let by_source = samovar_lab::results::grouped(all(true), |it| it.source).into_iter();
    let table = |((source, cpu), workloads): ((&str, &str), Vec<Workload>)| {
        let title = match workloads[0].kind {
            Kind::Paging { .. } => {
                "An enclave's time for each row, as a multiple of the first join's"
            }
            _ => "An enclave's time, as a multiple of native",
        };
        let table = Published::new(title, source, cpu).columns(["workload", "times as long"]);
        workloads
            .iter()
            .fold(table, |table, it| table.row(&it.id.to_string(), [format!("{:.2}", it.hardware)]))
    };
    by_source.map(table).collect()
}
