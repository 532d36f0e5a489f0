//! The figures that the server is held to.

use samovar_command::text::{Table, quantity, times};
use samovar_lab::Results;
use samovar_lab::results::Params;

use super::SUITE;
use super::cases::{CONNECTIONS, EXITS, MEMORY, PIPELINED, STARTUP, WAITING};

const LEAST_THROUGHPUT: f64 = 0.8;
const MOST_EXITS: f64 = 2.0;
const MANY_CONNECTIONS: u64 = 10_000;
const MOST_MEMORY: f64 = (500 << 20) as f64;
const JVM: &str = "jvm-local";
const LEAST_OVER_JVM: f64 = 2.0;
const JVM_STARTUPS: f64 = 3.0;

/// Each target that these results bear on, by the median.
pub(super) fn table(results: &Results) -> Option<Table> {
    let mut rows = Vec::new();
    let applies = |variant: &str, params: &Params| {
        matches!(variant, "sim" | "sgx") && params["work"] == "light"
    };
    for it in &results.comparisons {
        if (&*it.suite, &*it.case, &*it.baseline) == (SUITE, PIPELINED, "native")
            && applies(&it.variant, &it.params)
        {
            let target = format!("pipelined throughput at least {LEAST_THROUGHPUT} of native");
            rows.push((target, &it.variant, times(it.ratio), it.ratio >= LEAST_THROUGHPUT));
        }
    }
    for it in results.metric(SUITE, EXITS).filter(|it| applies(&it.variant, &it.params)) {
        if it.case == WAITING {
            let target = format!("at most {MOST_EXITS} exits a message for one waiting client");
            rows.push((target, &it.variant, format!("{:.4}", it.median), it.median <= MOST_EXITS));
        }
    }
    for it in results.metric(SUITE, MEMORY).filter(|it| applies(&it.variant, &it.params)) {
        if it.case == CONNECTIONS && it.params["clients"] == MANY_CONNECTIONS {
            let target =
                format!("{MANY_CONNECTIONS} connections in under {}", quantity(MOST_MEMORY, "B"));
            rows.push((target, &it.variant, quantity(it.median, "B"), it.median < MOST_MEMORY));
        }
    }
    let sim = "sim".to_owned();
    if let Some(ratio) = over_jvm(results, PIPELINED, "throughput") {
        let target = format!("pipelined throughput at least {LEAST_OVER_JVM} times {JVM}'s");
        rows.push((target, &sim, times(ratio), ratio >= LEAST_OVER_JVM));
    }
    if let Some(ratio) = over_jvm(results, STARTUP, "startup_seconds") {
        let target = format!("ready in at most 1/{JVM_STARTUPS} of {JVM}'s time");
        rows.push((target, &sim, times(ratio), ratio * JVM_STARTUPS <= 1.0));
    }
    results.target_table(rows)
}

/// The median of `sim` over that of the JVM, with light work.
fn over_jvm(results: &Results, case: &str, metric: &str) -> Option<f64> {
    let median = |variant: &str| {
        let mut all = results.metric(SUITE, metric).filter(|it| it.params["work"] == "light");
        all.find(|it| it.case == case && it.variant == variant).map(|it| it.median)
    };
    Some(median("sim")? / median(JVM)?)
}
