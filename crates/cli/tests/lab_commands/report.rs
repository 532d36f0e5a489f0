use super::Desk;

fn sample(name: &str) -> String {
    let package = match name {
        "summary.txt" => "services/aggregate/bench",
        "mitigations.csv" => "lab/suites/boundary/bench",
        "token-channel.csv" => "services/messaging/bench",
        _ => "services/stream/bench",
    };
    format!("{}/../../{package}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn the_originals_files_make_one_report_that_can_be_redrawn() {
    let desk = Desk::new();
    let files = ["summary.txt", "benchmark_results.json", "mitigations.csv", "token-channel.csv"]
        .map(sample);
    let arguments =
        [vec!["report", "--out=o"], files.iter().map(String::as_str).collect()].concat();
    let outcome = desk.run(&arguments, 0);
    assert!(outcome.stdout.contains("no interval") && outcome.stdout.contains("not measured here"));

    let results = desk.results("o");
    let is_wanted = |figure: &&serde_json::Value| {
        figure["metric"] == "efficiency"
            && figure["variant"] == "TEE_SDK"
            && figure["params"]["threads"] == 8
    };
    let efficiency = results["measurements"].as_array().unwrap().iter().find(is_wanted).unwrap();
    assert_eq!((&efficiency["median"], efficiency["low"].is_null()), (&0.5.into(), true));
    for plot in
        ["aggregate-weak-efficiency", "stream-strong-speedup", "boundary-matrix-imported-seconds"]
    {
        assert!(desk.read(format!("o/plots/{plot}.svg")).contains("Imported"), "{plot}");
    }

    desk.run(&["report", "o", "--out=again"], 0);
    assert!(desk.read("o/report.html") == desk.read("again/report.html"));
}

#[test]
fn one_bad_file_stops_it_before_anything_is_written() {
    let desk = Desk::new();
    desk.refuses(
        &["report", &sample("summary.txt"), "/bin/sh", "--out=o"],
        "\"/bin/sh\": it is not text",
    );
    assert!(!desk.path("o").exists());
}

#[test]
fn figures_of_different_files_are_divided_only_on_request() {
    let desk = Desk::new();
    let write = |name: &str, variant: &str, size: u32, time: u32| {
        let head = "variant,scaling_type,threads,executed_threads,data_size,total_size,iterations,avg_time_millis";
        let row = |threads: u32| {
            format!("{variant},weak,{threads},{threads},{},,5,{time}\n", size * threads)
        };
        std::fs::write(desk.path(name), format!("{head}\n{}{}", row(1), row(2))).unwrap();
    };
    write("laptop.csv", "jvm", 10, 10);
    write("server.csv", "jvm", 1024, 100);
    write("other.csv", "graal", 10, 30);
    desk.run(&["report", "laptop.csv", "server.csv", "other.csv", "--out=o"], 0);
    let results = desk.results("o");
    let all = results["measurements"].as_array().unwrap().iter();
    let efficiencies: Vec<_> =
        all.filter(|it| it["metric"] == "efficiency").map(|it| &it["median"]).collect();
    assert_eq!(efficiencies, [1.0; 6]);
    assert_eq!(super::length(&results["comparisons"]), 0);

    desk.run(&["report", "laptop.csv", "other.csv", "--one-run", "--out=one"], 0);
    assert_eq!(super::length(&desk.results("one")["comparisons"]), 2);
}
