//! `samovar bench boundary`, as a user runs it. No figure is held to a value.

use std::fs;
use std::process::Command;

use crate::support::{Ran, Run, samovar};
use serde_json::Value;
use tempfile::TempDir;

const HEADER: &str =
    "test_type,mitigations,iterations,total_time_ms,time_per_op_us,total_cycles,cycles_per_op";

/// A folder to work in, which also takes the scratch files.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::create_dir(desk.0.path().join("scratch")).unwrap();
        desk
    }

    fn run(&self, command: &mut Command) -> Ran {
        let scratch = self.0.path().join("scratch");
        let ran = command.current_dir(&self.0).env("TMPDIR", &scratch).ran();
        assert_eq!(fs::read_dir(scratch).unwrap().count(), 0, "scratch files were left");
        ran
    }

    fn bench(&self, words: &str) -> Ran {
        self.run(samovar(["bench", "boundary", "--runs=1", "--out=out"]).args(words.split(' ')))
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// The entries of a list in a folder's `results.json` that are about `seconds`.
    fn seconds(&self, folder: &str, list: &str) -> Vec<Value> {
        let results: Value =
            serde_json::from_str(&self.read(&format!("{folder}/results.json"))).unwrap();
        let all = results[list].as_array().unwrap().iter();
        all.filter(|entry| entry["metric"] == "seconds").cloned().collect()
    }
}

#[test]
fn the_whole_suite_gives_four_tables_and_a_csv_that_report_reads_back() {
    let desk = Desk::new();
    let ran = desk.bench("--on=sim");
    let titles =
        ["Cycles for", "Microseconds for", "Overhead in cycles", "Overhead in microseconds"];
    let has_tables = |output: &str| titles.iter().all(|title| output.contains(title));
    assert!(has_tables(ran.succeeded()) && has_tables(&desk.read("out/report.html")));
    let figures = desk.seconds("out", "measurements");
    let in_case = |case| figures.iter().filter(|figure| figure["case"] == case).count();
    let cases =
        ["sealed_file", "round_trip", "switchless", "payload", "random_access", "store_bypass"];
    assert_eq!(cases.map(in_case), [8, 1, 1, 4, 4, 2]);
    let ratios = desk.seconds("out", "comparisons");
    assert_eq!(ratios.iter().filter(|ratio| ratio["control"] == true).count(), 11);

    let csv = desk.read("out/benchmark_results.csv");
    assert_eq!((csv.lines().next(), csv.lines().count()), (Some(HEADER), 1 + 6 * 8));
    let again = desk.run(&mut samovar(["report", "out/benchmark_results.csv", "--out=again"]));
    again.succeeded();
    assert!(has_tables(&desk.read("again/report.html")));
    let read_back = desk.seconds("again", "measurements");
    assert_eq!(read_back.len(), 6 * 8);
    for (read, written) in read_back.iter().zip(&figures) {
        assert_eq!((&read["case"], &read["params"]), (&written["case"], &written["params"]));
        let ratio = read["median"].as_f64().unwrap() / written["median"].as_f64().unwrap();
        assert!((ratio - 1.0).abs() < 1e-5, "{read} {written}");
    }
}

#[test]
fn each_run_appends_the_row_that_was_asked_for() {
    let desk = Desk::new();
    desk.write("rows.csv", HEADER);
    let ran = desk.bench("-t ecall -i 300 -o rows.csv");
    assert!(ran.succeeded().contains("\nResults: "));
    desk.bench("--test crypto --iterations 200 --mitigations cache,lfence --output rows.csv")
        .succeeded();
    let csv = desk.read("rows.csv");
    let [HEADER, first, second] = csv.lines().collect::<Vec<_>>()[..] else { panic!("{csv}") };
    assert!(first.starts_with("ecall,none,300,"), "{csv}");
    assert!(second.starts_with("crypto,\"lfence,cache\",200,"), "{csv}");
    for count in
        serde_json::from_str::<Value>(&desk.read("out/results.json")).unwrap()["measurements"]
            .as_array()
            .unwrap()
    {
        assert!(
            count["metric"] != "iterations" || count["median"].as_f64().unwrap() % 200.0 == 0.0
        );
    }
    desk.run(&mut samovar(["report", "rows.csv", "--out=again"])).succeeded();
    assert_eq!(desk.seconds("again", "measurements")[1]["params"]["mitigation"], "lfence,cache");
}

#[test]
fn bad_input_is_refused_in_one_line() {
    let desk = Desk::new();
    desk.write("short", [0; 8191]);
    for (words, cause) in [
        ("-t ecall -m sfence", "no mitigation \"sfence\""),
        ("-m lfence,sfence", "no mitigation \"sfence\""),
        ("-t ocall", "no test \"ocall\""),
        ("-t ecall -i 0", "--iterations"),
        ("-t untrusted_file -f absent", "does not exist"),
        ("-s -f absent", "does not exist"),
        ("-f short", "only 8191 bytes"),
        ("-f scratch", "not a regular file"),
        ("-t ecall -o absent/rows.csv", "choose another -o"),
    ] {
        desk.bench(words).refused(&[cause]);
    }
}

#[test]
fn a_sealed_file_is_used_only_while_it_opens_and_matches() {
    let desk = Desk::new();
    let (run, text) = ("-t sealed_file -f data --on=native,sim", b"plain text ".repeat(800));
    let refused = |cause| desk.bench(run).refused(&[cause, "-s -f data --on sim"]);
    desk.write("data", &text);
    refused("does not exist");
    desk.bench("-s -f data --on=native").succeeded();
    refused("another image, back end or machine");

    desk.bench("--setup --file data --on=sim").succeeded();
    assert!(!desk.0.path().join("out/results.json").exists());
    let mut sealed = fs::read(desk.0.path().join("data.sealed")).unwrap();
    assert!(sealed.len() > 8192 && !sealed.windows(10).any(|bytes| bytes == b"plain text"));
    desk.bench(&format!("{run} -m lvi")).succeeded();
    assert_eq!(desk.seconds("out", "measurements").len(), 3);

    desk.write("data", [0; 8192]);
    refused("does not hold the expected bytes");
    desk.write("data", &text);
    sealed[4000] ^= 1;
    desk.write("data.sealed", sealed);
    refused("altered");
    desk.write("data.sealed", "");
    refused("not a sealed file");
}

#[test]
fn setup_makes_the_default_file_but_never_replaces_it() {
    let desk = Desk::new();
    desk.bench("-s").succeeded();
    desk.bench("-t sealed_file -f test.txt").succeeded();
    desk.write("test.txt", "mine");
    desk.bench("-s").refused(&["only 4 bytes"]);
    assert_eq!(desk.read("test.txt"), "mine");
}

#[test]
fn switchless_calls_finish_when_both_threads_share_a_core() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:")).unwrap();
    let cpu = allowed.trim().split([',', '-']).next().unwrap();
    let ran = Desk::new().bench(&format!("--case=switchless --pin={cpu} --timeout=60s"));
    ran.ended(0, &["more threads than the 1 core"]);
}
