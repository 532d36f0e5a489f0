use serde_json::{Value, json};

use super::Desk;

/// Results with only the fields that the format promises.
fn results(metric: &str, unit: &str, median: f64) -> Value {
    let samples =
        [1.0, 1.004, 0.997, 1.002, 0.995, 1.001, 0.999, 1.006].map(|noise| noise * median);
    json!({
        "format": 1, "machine": {"cpu": "one"}, "settings": {}, "warnings": [], "skipped": [],
        "measurements": [{
            "suite": "s", "case": "c", "variant": "v", "params": {"n": 1}, "metric": metric,
            "unit": unit, "samples": samples, "median": median, "low": null, "high": null,
            "modelled_share": 0,
        }],
        "comparisons": [],
    })
}

fn desk_with(old: &Value, new: &Value) -> Desk {
    let desk = Desk::new();
    std::fs::write(desk.path("old"), old.to_string()).unwrap();
    std::fs::write(desk.path("new"), new.to_string()).unwrap();
    desk
}

#[test]
fn only_a_shown_loss_beyond_the_threshold_is_a_regression() {
    let cases = [
        ("seconds", "s", 1.2, "5", 1, "worse: regression"),
        ("seconds", "s", 1.2, "30%", 0, "same"),
        ("seconds", "s", 1.02, "5", 0, "same"),
        ("seconds", "s", 0.5, "5", 0, "better"),
        ("throughput", "1/s", 0.8, "5", 1, "worse: regression"),
        ("throughput", "1/s", 1.2, "5", 0, "better"),
    ];
    for (metric, unit, change, threshold, code, verdict) in cases {
        let desk = desk_with(&results(metric, unit, 1.0), &results(metric, unit, change));
        let outcome = desk.run(&["compare", "old", "new", "--threshold", threshold], code);
        assert!(outcome.stdout.contains(verdict), "{}", outcome.stdout);
        assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
    }
}

#[test]
fn other_machines_and_too_few_runs_are_named() {
    let mut new = results("seconds", "s", 3.0);
    new["machine"]["cpu"] = "another".into();
    new["measurements"][0]["samples"] = json!([3.0]);
    let outcome = desk_with(&results("seconds", "s", 1.0), &new)
        .run(&["compare", "old", "new", "--markdown"], 0);
    assert!(outcome.stdout.contains("| no interval | inconclusive"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("the machines differ (cpu: one then another)"));
    assert!(outcome.stderr.contains("fewer than 6 runs"));
}

#[test]
fn a_run_that_now_fails_is_no_pass() {
    let old = results("seconds", "s", 1.0);
    let mut new = old.clone();
    new["skipped"] = json!([{"what": "s d on v", "why": "wrong sum", "failed": true}]);
    assert!(desk_with(&old, &new).run(&["compare", "old", "new"], 1).stderr.contains("wrong sum"));
}

#[test]
fn files_with_nothing_in_common_are_refused() {
    let desk = desk_with(&results("seconds", "s", 1.0), &results("bytes", "B", 1.0));
    desk.refuses(&["compare", "old", "new"], "no figure in common");
    desk.refuses(&["compare", "old", "absent"], "check the path");
}
