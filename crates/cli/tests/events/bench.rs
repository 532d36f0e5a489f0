//! `samovar bench events`. No time is judged.

use std::fs;
use std::process::Command;

use crate::support::{Run, SAMOVAR, installed, results_in, samovar};

#[test]
fn every_case_runs_and_the_press_is_split_into_stages() {
    let out = tempfile::tempdir().unwrap();
    let ran = samovar("bench events --runs 1 --presses 110 --out".split(' ')).arg(out.path()).ran();
    for part in [
        "gateway to light switch: decryption",
        "HTTPS reply",
        "unexplained",
        "bit_at_a_time",
        "event manager",
    ] {
        assert!(ran.succeeded().contains(part), "no {part:?} in {}", ran.stdout);
    }
    let results = results_in(out.path());
    let figures = |case: &str, variant: &str, metric: &str| -> Vec<_> {
        let all = results["measurements"].as_array().unwrap().iter();
        all.filter(|it| {
            it["case"] == case
                && it["variant"] == variant
                && it["metric"].as_str().unwrap().starts_with(metric)
        })
        .collect()
    };
    assert_eq!(figures("switch", "sim", "stage_").len(), 4 * 5 + 4);
    let shares = ["native", "sim"]
        .map(|on| figures("switch", on, "seconds")[0]["modelled_share"].as_f64().unwrap());
    assert!(shares[0] == 0.0 && shares[1] > 0.0, "{shares:?}");
    let redone = figures("update", "sim", "connections_redone")
        .into_iter()
        .map(|it| it["median"].as_f64().unwrap());
    assert_eq!(
        (Vec::from_iter(redone), figures("echo", "sim", "seconds").len()),
        (vec![6.0, 9.0, 2.0], 2)
    );
    assert!(
        fs::read_to_string(out.path().join("plots/events-switch-sim-stages.svg"))
            .unwrap()
            .contains("LED")
    );
    assert!(
        fs::read_to_string(out.path().join("events-sizes.csv"))
            .unwrap()
            .starts_with("part,binary_bytes\n")
    );
}

/// An orphan's processor time would count as other programs'.
#[test]
fn the_benchmark_leaves_no_orphans() {
    const ADOPT: &str = "
import ctypes, os, subprocess, sys
PR_SET_CHILD_SUBREAPER = 36
assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
subprocess.run(sys.argv[1:], check=True)
try:
    sys.exit(f'it left an orphan: {os.wait()}')
except ChildProcessError:
    pass
";
    if !installed("python3") {
        return;
    }
    let (out, mut python) = (tempfile::tempdir().unwrap(), Command::new("python3"));
    python.args(["-c", ADOPT, SAMOVAR]);
    python.args("bench events --case echo --on sim --runs 1 --out".split(' '));
    python.arg(out.path()).ran().succeeded();
}
