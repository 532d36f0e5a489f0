//! `samovar bench crate`. That it blames the right cause is a benchmark: `examples/causes`.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::support::{Ran, Run, installed, results_in, samovar, target_dir, write_files};
use serde_json::Value;

const PROGRAM: &str = r#"
use std::io::{self, Write};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "lines" => io::stdin().lines().try_for_each(|line| writeln!(io::stdout(), "{}", line?.len()))?,
        "target" => println!("same\n{}", cfg!(target_env = "sgx")),
        "file" => println!("{}", std::fs::read("/etc/passwd")?.len()),
        "variable" => println!("{}", std::env::var("TEA")?),
        "hoard" => println!("{}", std::hint::black_box(vec![1u8; 9 << 20]).len()),
        "features" => println!("{}", is_x86_feature_detected!("sha") || is_x86_feature_detected!("avx512f")),
        "serve" => {
            let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
            println!("port {}", listener.local_addr()?.port());
            listener.incoming().try_for_each(|client| client?.write_all(b"served"))?;
        }
        "wander" => {
            let table: Vec<usize> = (0..1usize << 25).map(|it| it.wrapping_mul(0x9e3779b97f4a7c15) >> 7).collect();
            println!("{}", (0..6_000_000).fold(1, |at, step| table[(at ^ step) % (1 << 25)]));
        }
        "sparse" => (0..40).for_each(|_| drop(std::hint::black_box(vec![0u8; 40 << 20]))),
        "idle" => std::thread::sleep(std::time::Duration::MAX),
        _ => return Err("no such command".into()),
    }
    Ok(())
}
"#;

fn folder() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("a crate");
        let manifest = "[package]\nname = \"mine\"\nedition = \"2024\"\nmetadata.fortanix-sgx.heap-size = \"8M\"\n[workspace]";
        write_files(&folder, &[("Cargo.toml", manifest), ("src/main.rs", PROGRAM), ("input", &"line\n".repeat(10))]);
        folder
    })
}

fn bench(options: &[&str], command: &str) -> (Ran, Value) {
    let out = tempfile::tempdir().unwrap();
    let mut bench = samovar(["bench", "crate", ".", "--out"]);
    bench.arg(out.path()).args(options).args(["--", command]).current_dir(folder());
    let ran =
        bench.env("CARGO_TARGET_DIR", target_dir().join("with space")).env("TEA", "green").ran();
    let results = out.path().join("results.json").exists().then(|| results_in(out.path()));
    (ran, results.unwrap_or_default())
}

fn column<'a>(rows: &'a Value, name: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().filter_map(|row| row[name].as_str()).collect()
}

#[test]
fn every_cause_is_switched_on_in_turn_and_a_planted_one_is_named() {
    let slow =
        r#"--cost-model={"name": "slow", "round_trip_ns": 1e7, "store_bypass_mitigation": true}"#;
    let (ran, results) = bench(&["--runs=10", "--stdin=input", slow], "lines");
    assert!(ran.succeeded().contains("The largest cause is transitions"), "{}", ran.stdout);
    let causes = [
        "the allocator",
        "CPU features fixed at compile time",
        "the store-bypass mitigation",
        "the SGX std",
        "LVI hardening",
        "transitions",
    ];
    assert_eq!(column(&results["comparisons"], "cause"), causes);
    let mut comparisons = results["comparisons"].as_array().unwrap().iter();
    assert!(comparisons.any(|it| it["variant"] == "sim" && it["baseline"] == "native"));
    // Ten lines are thirty exits, so the input was fed.
    let sim = results["measurements"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["variant"] == "sim")
        .unwrap();
    assert!(sim["median"].as_f64().unwrap() * sim["modelled_share"].as_f64().unwrap() > 0.29);
}

fn predicted(results: &Value) -> Option<&Value> {
    results["comparisons"].as_array().unwrap().iter().find(|it| it["variant"] == "predicted")
}

/// With one run, what was measured is too unsure to count, unless the machine stalls. So the test
/// holds the modelled factor, which is what remains of the time without the cause.
#[test]
fn random_reads_are_predicted_to_take_twice_as_long_and_far_longer_if_they_page() {
    let factor = |results: &Value, name: &str| {
        let causes = predicted(results).unwrap()["prediction"]["causes"].as_array().unwrap();
        let cause =
            causes.iter().find(|it| it["name"] == name).unwrap_or_else(|| panic!("{causes:?}"));
        (1.0 - cause["saves_share"].as_f64().unwrap()).recip()
    };
    let options = ["--runs=3", "--heap-size=260M", "--hardening=none", "--on=native,sim"];
    let (ran, results) = bench(&options, "wander");
    let lead = ran.succeeded().lines().take(4).collect::<Vec<_>>().join(" ");
    assert!(
        lead.contains("not measured") && lead.contains("× as long in an Ice Lake enclave"),
        "{lead}"
    );
    let found = predicted(&results).unwrap();
    assert!(found["baseline"] == "native" && found["low"].as_f64() < found["ratio"].as_f64());
    assert!((1.5..2.2).contains(&factor(&results, "random memory access")), "{found}");
    assert!((0.48..0.52).contains(&found["prediction"]["start_seconds"].as_f64().unwrap()));
    assert!(!column(&results["measurements"], "variant").contains(&"predicted"));

    let (ran, results) =
        bench(&[&options[1..], &["--runs=1", "--epc-size=128M"]].concat(), "wander");
    assert!(
        ran.succeeded().contains("with 128 MiB of enclave memory")
            && factor(&results, "paging") > 10.0
    );
}

/// Linux maps zeroed blocks without touching them, which is thousands of times as fast.
#[test]
fn the_baseline_keeps_what_only_linux_can_do() {
    let options = ["--runs=3", "--heap-size=48M", "--hardening=none", "--on=native,sim"];
    let (ran, results) = bench(&options, "sparse");
    assert!(predicted(&results).unwrap()["ratio"].as_f64() > Some(3.0), "{}", ran.stdout);
}

#[test]
fn a_few_exits_cost_no_more_than_their_number_times_their_price() {
    let (ran, results) = bench(&["--runs=6", "--hardening=none", "--stdin=input"], "lines");
    ran.succeeded();
    let mut comparisons = results["comparisons"].as_array().unwrap().iter();
    let added = comparisons.find(|it| it["cause"] == "transitions").unwrap()["added"].as_f64();
    // Ten lines are thirty exits, and starting and reading take a few more.
    assert!(added < Some(50.0 * 5.49e-6), "{added:?}");
}

#[test]
fn causes_that_the_settings_rule_out_are_left_out() {
    let (ran, results) = bench(&["--runs=1", "--hardening=none", "--cost-model=none"], "lines");
    assert!(ran.succeeded().contains("Nothing is predicted") && predicted(&results).is_none());
    assert_eq!(
        column(&results["comparisons"], "cause"),
        ["the allocator", "CPU features fixed at compile time", "the SGX std"]
    );
}

#[test]
fn different_output_is_an_error_unless_waived() {
    bench(&["--runs=1"], "target")
        .0
        .ended(1, &["line 2 is \"true\" and on Linux was \"false\"", "--ignore-output"]);
    bench(&["--runs=1", "--ignore-output"], "target").0.succeeded();
}

#[test]
fn the_native_steps_really_take_on_the_enclaves_heap_and_its_view_of_the_cpu() {
    let (ran, results) = bench(&["--runs=1"], "hoard");
    ran.ended(1, &["+allocator", "heap-size"]);
    assert!(results["skipped"].to_string().contains("heap is exhausted"), "{}", results["skipped"]);

    let (ran, _) = bench(&["--runs=1"], "features");
    match [is_x86_feature_detected!("sha"), is_x86_feature_detected!("avx512f")].contains(&true) {
        true => ran.ended(1, &["+cpu-features", "is \"false\" and on Linux was \"true\""]),
        false => ran.ended(0, &[]),
    };
}

#[test]
fn a_program_that_needs_files_or_variables_is_told_so() {
    bench(&["--runs=1"], "file")
        .0
        .ended(1, &["opens /etc/passwd, and an enclave has no files", "--stdin"]);
    bench(&["--runs=1"], "variable")
        .0
        .ended(1, &["reads TEA, and an enclave has no environment variables"]);
    bench(&["--runs=1"], "nonsense").0.ended(2, &["fails on Linux too", "no such command"]);
}

#[test]
fn a_server_is_measured_by_its_load() {
    if !installed("bash") {
        return;
    }
    let load = r#"--load=bash -c 'cat < /dev/tcp/127.0.0.1/${READY_LINE#port }' | grep served"#;
    let (ran, results) = bench(&["--runs=1", "--ready-line=port", load], "serve");
    ran.succeeded();
    assert!(column(&results["measurements"], "variant").contains(&"sim"));

    // The check fails once for each start, and the load fails unless it was then repeated.
    let ready = "--ready=if [ -e asked ]; then mv asked ready; else touch asked; false; fi";
    bench(&["--runs=1", ready, "--load=rm ready"], "idle").0.succeeded();
    bench(&["--runs=1", "--ready=false", "--load=true"], "nonsense")
        .0
        .ended(2, &["no such command"]);
    bench(&["--runs=1", "--ready=true", "--load=exit 7"], "idle").0.ended(2, &["status 7"]);
}

#[test]
fn bad_arguments_are_refused_before_any_build() {
    bench(&["--bin=other"], "").0.refused(&["--bin: mine"]);
    bench(&["--stdin=missing"], "").0.refused(&["--stdin"]);
    bench(&["--load=true"], "").0.refused(&["--ready"]);
    bench(&["--epc-size=0"], "").0.refused(&["--epc-size"]);
    bench(&["--epc-size=1G", "--cost-model=published"], "").0.refused(&["machine profile"]);
    bench(&["--heap-size=0"], "").0.refused(&["heap-size"]);
    samovar(["bench", "crate", "/proc"]).ran().refused(&["not a crate"]);
}
