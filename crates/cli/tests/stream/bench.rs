//! `samovar bench stream`.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Ran, Run, installed, results_in, samovar};

/// With no environment, and so with no Java.
pub fn bench(out: &Path, options: &str) -> Ran {
    let mut command = samovar(["bench", "stream"]);
    command.args(options.split(' ')).arg("--out").arg(out).env_clear().ran()
}

pub fn figures<'a>(results: &'a Value, variant: &str, case: &str, metric: &str) -> Vec<&'a Value> {
    let all = results["measurements"].as_array().unwrap().iter();
    all.filter(|it| it["variant"] == variant && it["case"] == case && it["metric"] == metric)
        .collect()
}

#[test]
fn the_originals_command_gives_its_files_and_plots() {
    let out = tempfile::tempdir().unwrap();
    let sizes = "--strong-total 50 --weak-per-client 3 --case startup,strong,weak";
    bench(out.path(), &format!("--variants native sim --runs 1 {sizes}")).succeeded();
    let read = |name: &str| fs::read_to_string(out.path().join(name)).expect(name);

    let csv = read("scaling_results.csv");
    let rows: Vec<_> = csv.split_terminator("\r\n").collect();
    assert_eq!(rows.len(), 21);
    assert!(rows[0].starts_with("variant,scaling_type,threads,executed_threads,data_size,"));
    assert!(rows[5].starts_with("native,weak,16,16,48,,1,"), "{csv}");
    assert!(rows[20].starts_with("sim,strong,16,16,,50,1,"), "{csv}");
    assert!(read("scaling_report.txt").contains("sim (simulated, not hardware)"));
    assert_eq!(read("logs/sim.out").matches("Total messages processed: 50\n").count(), 5);
    for scaling in ["strong", "weak"] {
        for plot in ["Throughput", "Speed-up", "Efficiency"] {
            assert!(read("report.html").contains(&format!("{plot}, {scaling} scaling")));
        }
    }

    // What the original's files say must be what was measured.
    let measured = results_in(out.path());
    for (file, startups) in [("benchmark_results.json", 1), ("scaling_results.csv", 0)] {
        let again = tempfile::tempdir().unwrap();
        let mut report = samovar(["report"]);
        report.arg(out.path().join(file)).arg("--out").arg(again.path()).ran().succeeded();
        let imported = results_in(again.path());
        assert_eq!(figures(&imported, "sim", "startup", "startup_seconds").len(), startups);
        for case in ["strong", "weak"] {
            let [ours, theirs] =
                [&measured, &imported].map(|it| figures(it, "sim", case, "seconds"));
            assert_eq!((ours.len(), theirs.len()), (5, 5));
            for (ours, theirs) in ours.iter().zip(theirs) {
                let [ours, theirs] = [ours, theirs].map(|it| it["median"].as_f64().unwrap());
                assert!((ours - theirs).abs() < 1e-6, "{ours} and {theirs} in {file}");
            }
        }
    }
}

#[test]
fn each_target_has_a_case() {
    let out = tempfile::tempdir().unwrap();
    let cases = "--case pipelined,waiting,latency,connections --connections 50";
    let ran = bench(out.path(), &format!("--all --runs 1 {cases}"));
    assert!(ran.succeeded().contains("pipelined throughput at least 0.8 of native"));
    let results = results_in(out.path());
    let figure = |variant, case, metric| figures(&results, variant, case, metric)[0];
    let median = |case, metric| figure("sim", case, metric)["median"].as_f64().unwrap();
    // These are counts, and do not depend on the machine's speed.
    assert!((1.0..=2.0).contains(&median("waiting", "exits_per_message")));
    assert!(median("pipelined", "exits_per_message") < 0.1);
    assert!(median("connections", "peak_memory") > f64::from(100 << 20));
    assert!(median("latency", "latency_p99") >= median("latency", "latency_p50"));
    assert_eq!(figure("native", "waiting", "throughput")["modelled_share"], 0.0);
    for (case, metric) in [
        ("waiting", "throughput"),
        ("waiting", "latency_mean"),
        ("latency", "latency_p50"),
        ("latency", "latency_p999"),
        ("connections", "handshake_rate"),
    ] {
        assert!(figure("sim", case, metric)["modelled_share"].as_f64().unwrap() > 0.0, "{metric}");
    }
}

#[test]
fn bad_options_are_refused_before_any_work() {
    let out = tempfile::tempdir().unwrap();
    bench(out.path(), "--variants occlum").refused(&["occlum", "native, sim"]);
    bench(out.path(), "--strong-total 3").refused(&["--strong-total"]);
    bench(out.path(), "--all --on sim").refused(&["--all"]);
}

#[test]
fn the_tree_is_swept_as_the_originals_variables_say_and_its_folder_is_one_run() {
    let folder = tempfile::tempdir().unwrap();
    let variables = "GRAMINE_BENCH_WEAK_SCALES=2,8\nGRAMINE_BENCH_STRONG_SCALES=1,3\nGRAMINE_BENCH_DATA_SIZE=9\n\
                     GRAMINE_BENCH_NATIVE_PARALLELISM=4\nGRAMINE_BENCH_WARMUP=0\nGRAMINE_BENCH_MEASURE=9\n";
    fs::write(folder.path().join(".env"), variables).unwrap();
    let on = if installed("javac") { "native,sim,jvm-local" } else { "native,sim" };
    let run = |arguments: &str| {
        let mut command = samovar(arguments.split(' '));
        command.current_dir(folder.path()).env("GRAMINE_BENCH_MEASURE", "2").ran()
    };
    run(&format!("bench stream --tree --runs=1 --out=o --on={on}")).succeeded();
    let csv = fs::read_to_string(folder.path().join("o/scaling_results.csv")).unwrap();
    for variant in on.split(',') {
        for row in ["weak,2,2,18,,2,", "weak,8,4,36,,2,", "strong,1,1,,9,2,", "strong,3,3,,9,2,"] {
            assert!(csv.contains(&format!("\n{variant},{row}")), "{csv}");
        }
    }

    fs::remove_file(folder.path().join("o/results.json")).unwrap();
    run("report o o/logs/sim.out --out=again").succeeded();
    let imported = results_in(&folder.path().join("again"));
    assert!(imported["measurements"].as_array().unwrap().iter().all(|it| it["suite"] == "stream"));
    assert_eq!(figures(&imported, "sim", "weak", "seconds").len(), 2);

    fs::write(folder.path().join(".env"), "GRAMINE_BENCH_SIGMA=much").unwrap();
    run("bench stream --tree").refused(&["line 1", "GRAMINE_BENCH_SIGMA"]);
}
