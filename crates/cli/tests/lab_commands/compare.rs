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
fn a_tenfold_slowdown_in_five_runs_cannot_be_judged() {
    let mut new = results("seconds", "s", 10.0);
    new["measurements"][0]["samples"] = json!([10.0, 10.1, 9.9, 10.0, 10.2]);
    let outcome = desk_with(&results("seconds", "s", 1.0), &new)
        .run(&["compare", "old", "new", "--markdown"], 2);
    assert!(outcome.stdout.contains("| no interval | inconclusive"), "{}", outcome.stdout);
    assert!(outcome.stderr.contains("fewer than 6 runs"));
}

#[test]
fn another_machine_or_cost_model_is_judged_only_on_request() {
    for (part, key, named) in
        [("machine", "cpu", "machines differ"), ("settings", "cost_model", "cost")]
    {
        let (mut old, mut new) = (results("seconds", "s", 1.0), results("seconds", "s", 8.3));
        (old[part][key], new[part][key]) = ("one".into(), "another".into());
        new["measurements"][0]["modelled_share"] = 0.88.into();
        let desk = desk_with(&old, &new);
        desk.refuses(&["compare", "old", "new"], named);
        let outcome = desk.run(&["compare", "old", "new", "--allow-different-setups"], 1);
        assert!(outcome.stdout.contains("0% to 88%"), "{}", outcome.stdout);
    }
}

#[test]
fn a_case_that_has_vanished_is_no_pass() {
    let (mut old, new) = (results("seconds", "s", 1.0), results("seconds", "s", 1.0));
    let mut gone = old["measurements"][0].clone();
    gone["case"] = "gone".into();
    old["measurements"].as_array_mut().unwrap().push(gone);
    let desk = desk_with(&old, &new);
    assert!(desk.run(&["compare", "old", "new"], 2).stderr.contains("gone"));
    desk.run(&["compare", "old", "new", "--allow-missing"], 0);
    desk.run(&["compare", "new", "old"], 0);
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
