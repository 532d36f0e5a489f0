//! The figures that the suite is held to, and the original's.

use samovar_command::text::{Table, times};
use samovar_lab::Results;
use samovar_lab::results::Published;

use super::SUITE;
use super::accuracy::WORST;
use super::calls::{BATCHED, PER_VALUE};

const LEAST_OF_NATIVE: f64 = 0.7;
const LEAST_GAIN: f64 = 5.0;
const MOST_ERRORS: [(u64, f64); 2] = [(1 << 10, 3.31), (1 << 20, 5.53)];

/// Each target that these results bear on, by the median.
pub fn targets(results: &Results) -> Option<Table> {
    let mut rows = Vec::new();
    for it in &results.comparisons {
        if (&*it.suite, &*it.case, &*it.baseline) == (SUITE, BATCHED, "native") {
            let target = format!("batched throughput at least {LEAST_OF_NATIVE} of native");
            rows.push((target, &it.variant, times(it.ratio), it.ratio >= LEAST_OF_NATIVE));
        }
    }
    let rates = |case| results.metric(SUITE, "throughput").filter(move |it| it.case == case);
    for batched in rates(BATCHED).filter(|it| it.variant != "native") {
        if let Some(per_value) = rates(PER_VALUE).find(|it| it.variant == batched.variant) {
            let target = format!("batched at least {LEAST_GAIN} times a call for each value");
            let gain = batched.median / per_value.median;
            rows.push((target, &batched.variant, times(gain), gain >= LEAST_GAIN));
        }
    }
    for it in results.metric(SUITE, WORST).filter(|it| it.variant == "blt") {
        if let Some((n, most)) = MOST_ERRORS.into_iter().find(|(n, _)| it.params["n"] == *n) {
            let target = format!("worst error at most {most} for n = {n}");
            rows.push((target, &it.variant, format!("{:.3}", it.median), it.median <= most));
        }
    }
    results.target_table(rows)
}

pub fn published() -> Published {
    let title =
        "The original's weak scaling, with one enclave call for each of 1,024 values a thread";
    Published::new(title, "lucadibello/teaclave-java-benchmark", "Xeon Gold 5315Y, SGX2")
        .columns(["threads", "1", "2", "4", "8", "16", "32"])
        .row("thousand values a second", ["9.7", "17.1", "30.7", "49.6", "54.7", "52.6"])
        .row("efficiency", ["1.00", "0.88", "0.79", "0.64", "0.35", "0.17"])
        .caveat(
            "Worked out from its raw data: its own plots multiply the total by the thread count \
             again. Its strong scaling peaks near 58 thousand a second. Its tree is not private.",
        )
}
