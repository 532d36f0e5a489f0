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

#[test]
fn causes_that_the_settings_rule_out_are_left_out() {
    let (ran, results) = bench(&["--runs=1", "--hardening=none", "--cost-model=none"], "lines");
    ran.succeeded();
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
    bench(&["--heap-size=0"], "").0.refused(&["heap-size"]);
    samovar(["bench", "crate", "/proc"]).ran().refused(&["not a crate"]);
}
