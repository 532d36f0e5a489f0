//! What CI jobs ask of `bench command`.

use super::{Desk, length};

fn bench(desk: &Desk, arguments: &[&str], code: i32) -> super::Outcome {
    desk.run(&[&["bench", "command", "--out=o"], arguments].concat(), code)
}

#[test]
fn a_threshold_fails_a_slowdown_and_never_passes_what_it_cannot_judge() {
    let desk = Desk::new();
    let slower = ["sleep 0.01", "sleep 0.3", "--threshold=50"];
    let outcome = bench(&desk, &[&slower[..], &["--runs=6"]].concat(), 1);
    assert!(outcome.stderr.contains("1 regression beyond 50%"), "{}", outcome.stderr);
    assert_eq!(desk.results("o")["comparisons"][0]["variant"], "sleep 0.3");
    assert!(
        bench(&desk, &[&slower[..], &["--runs=2"]].concat(), 2).stderr.contains("raise --runs")
    );
    bench(&desk, &["sleep 0.3", "sleep 0.01", "--threshold=50", "--runs=6"], 0);
}

#[test]
fn preparing_and_cleaning_up_surround_every_run_and_are_not_timed() {
    let desk = Desk::new();
    let steps =
        ["--prepare=printf p >> log; sleep 1", "--cleanup=printf c >> log", "printf r >> log"];
    bench(&desk, &[&steps[..], &["--runs=1"]].concat(), 0);
    assert!(
        desk.read("log").starts_with("prcprc") && desk.read("log").replace("prc", "").is_empty()
    );
    assert!(desk.results("o")["measurements"][0]["median"].as_f64().unwrap() < 1.0);
    assert!(bench(&desk, &["-p", "exit 4", "true"], 1).stderr.contains("its --prepare failed"));
    bench(&desk, &["-c", "touch tidied", "false"], 1);
    assert!(desk.path("tidied").exists());
    desk.refuses(&["bench", "command", "-p=a", "-p=b", "true"], "one for each");
}

#[test]
fn the_shell_and_the_accepted_statuses_can_be_chosen() {
    let desk = Desk::new();
    bench(&desk, &["--runs=1", "-N", "touch 'a b' $HOME"], 0);
    assert!(desk.path("a b").exists() && desk.path("$HOME").exists());
    bench(&desk, &["--runs=1", "--shell=bash -o pipefail", "false | true"], 1);
    bench(&desk, &["--runs=1", "--shell=bash", "[[ a == a ]]", "-n", "test"], 0);
    assert!(bench(&desk, &["--shell=absent", "true"], 2).stderr.contains("check --shell"));
    bench(&desk, &["--runs=1", "--accept-status=0,3", "exit 3"], 0);
    bench(&desk, &["--runs=1", "--accept-status=3", "true"], 1);
    bench(&desk, &["--runs=1", "-i", "exit 9"], 0);
    bench(&desk, &["--runs=1", "-i", "kill -9 $$"], 1);
}

#[test]
fn a_sweep_runs_every_combination_and_draws_a_curve() {
    let desk = Desk::new();
    let sweep = "--runs=1 -P n 0.1 0.3 -D 0.1 -L kind x,y".split(' ');
    bench(&desk, &Vec::from_iter(sweep.chain(["a=touch {kind}-{n}", "b=true"])), 0);
    assert!(["x-0.1", "x-0.3", "y-0.2"].iter().all(|it| desk.path(it).exists()));
    assert_eq!(length(&desk.results("o")["comparisons"]), 6);
    assert!(desk.read("o/report.html").contains("seconds by n"));
    desk.refuses(&["bench", "command", "-L", "n", "1", "true"], "no command has");
    desk.refuses(&["bench", "command", "-P", "n", "1", "1e12", "echo {n}"], "fewer values");
    desk.refuses(&["bench", "command", "-P", "n", "2", "1", "echo {n}"], "the smaller first");
}

#[test]
fn the_command_to_reproduce_works_from_anywhere_and_leaves_the_report_alone() {
    let desk = Desk::new();
    std::fs::write(desk.path("input"), "").unwrap();
    bench(&desk, &["--runs=1", "cat input"], 0);
    let (before, results) = (desk.read("o/results.json"), desk.results("o"));
    let line = results["settings"]["reproduce"].as_str().unwrap();
    let script = format!("samovar() {{ \"$0\" \"$@\"; }}; {line}");
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_samovar")]).current_dir("/");
    assert!(shell.output().unwrap().status.success(), "{line}");
    assert!(desk.read("o/results.json") == before && desk.path("o/again/report.html").exists());
}
