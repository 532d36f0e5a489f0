use std::process::Stdio;

use super::{Desk, length};

#[test]
fn commands_become_variants_and_each_run_is_a_fresh_process() {
    let desk = Desk::new();
    let commands = ["old=echo $$ >> pids; echo noise", "new one=X=1 true"];
    let outcome = desk.run(&[&["bench", "--runs", "6", "command"], &commands[..]].concat(), 0);
    assert!(outcome.stdout.contains("new one") && !outcome.stdout.lines().any(|it| it == "noise"));
    assert!(!outcome.stderr.contains('\r'), "progress is for terminals only");

    let folder = desk.path("samovar-results").read_dir().unwrap().next().unwrap().unwrap().path();
    for file in ["report.html", "results.csv", "results.md", "plots/ratios.svg"] {
        assert!(desk.read(folder.join(file)).contains("new one"), "{file}");
    }
    let results = desk.results(&folder);
    let (figure, ratio) = (&results["measurements"][0], &results["comparisons"][0]);
    assert_eq!([&figure["variant"], &figure["metric"]], ["old", "seconds"]);
    assert_eq!([&ratio["variant"], &ratio["baseline"]], ["new one", "old"]);
    assert!(length(&figure["samples"]) == 6 && ratio["low"].as_f64() <= ratio["ratio"].as_f64());
    assert!(ratio["low"].is_f64() && ratio["noise_floor"].is_f64());
    let command = results["settings"]["command"].as_str().unwrap();
    assert!(command.ends_with("command 'old=echo $$ >> pids; echo noise' 'new one=X=1 true'"));

    let pids = desk.read("pids");
    assert!(
        pids.lines().collect::<std::collections::HashSet<_>>().len() > 12,
        "runs, twins, warm-up"
    );
}

#[test]
fn five_runs_show_no_interval_and_a_sleep_is_named() {
    let desk = Desk::new();
    let outcome =
        desk.run(&["bench", "command", "a=true", "b=sleep 0.1", "--runs=5", "--out=o"], 0);
    assert!(outcome.stdout.contains("no interval") && outcome.stdout.contains("at least 6 runs"));
    assert!(outcome.stderr.contains("the figure measures a sleep or a wait"), "{}", outcome.stderr);
    let results = desk.results("o");
    assert!(
        results["measurements"][0]["low"].is_null() && results["comparisons"][0]["high"].is_null()
    );
    assert_eq!(results["comparisons"][0]["verdict"], "inconclusive");
}

#[test]
fn a_failing_or_hanging_command_fails_the_job_and_gives_no_figure() {
    let desk = Desk::new();
    let late = "late=echo >> count; [ $(wc -l < count) -lt 14 ] || { echo worn out >&2; exit 3; }";
    let outcome = desk.run(&["bench", "command", "good=true", late, "--runs=14", "--out=o"], 1);
    assert!(outcome.stderr.contains("status 3: worn out"));
    let results = desk.results("o");
    assert_eq!((length(&results["measurements"]), length(&results["comparisons"])), (1, 0));
    assert_eq!(results["skipped"][0]["what"], "command late");

    let outcome = desk.run(&["bench", "command", "stuck=sleep 600", "--timeout=1s", "--out=p"], 1);
    assert!(outcome.stderr.contains("raise --timeout"));
}

#[test]
fn bad_usage_is_refused_before_any_work() {
    let desk = Desk::new();
    std::fs::write(desk.path("file"), "").unwrap();
    let refusals = [
        ("--out=file", "it is a file"),
        ("--out=file/below", "choose another --out"),
        ("--on=c", "there is no variant \"c\"; choose from a"),
        ("--case=x", "there is no case \"x\"; choose from command"),
        ("--runs=0", "--runs"),
        ("--max-runs=2", "at least --runs"),
        ("--margin=NaN", "give a percentage"),
        ("--pin=9999", "CPUs from among"),
        ("a=true", "named twice"),
        ("b=", "empty name or command"),
        ("--threshold=5", "needs a ratio"),
        ("--shell='", "check its quotes"),
    ];
    for (argument, cause) in refusals {
        desk.refuses(&["bench", "command", "a=touch ran", argument], cause);
    }
    assert!(desk.run(&["bench", "command", "a=touch ran", "--list"], 0).stdout.contains("command"));
    assert!(!desk.path("ran").exists() && !desk.path("samovar-results").exists());
}

#[test]
fn a_closed_pipe_loses_no_results() {
    let desk = Desk::new();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let mut command = desk.command(&["bench", "command", "a=true", "--runs=1", "--out=o"]);
    assert!(command.stdout(closed()).stderr(closed()).status().unwrap().success());
    assert_eq!(length(&desk.results("o")["measurements"]), 1);
}

#[test]
fn the_selftest_fails_when_it_has_too_few_runs_to_find_the_slowdown() {
    let desk = Desk::new();
    let arguments = "bench selftest --identical=2 --planted=1 --runs=3 --max-runs=3 --out=o";
    let outcome = desk.run(&Vec::from_iter(arguments.split(' ')), 1);
    assert!(
        outcome.stdout.contains("False verdicts: 0 of 2")
            && outcome.stdout.contains("found: 0 of 1")
    );
    let results = desk.results("o");
    assert_eq!((length(&results["comparisons"]), &results["settings"]["level"]), (3, &0.01.into()));
}

#[test]
fn serial_commands_are_pinned_unless_the_user_objects() {
    for (pin, pinned) in [("--pin=auto", true), ("--pin=none", false)] {
        let desk = Desk::new();
        desk.run(
            &["bench", "command", "a=sleep 0.05; env -i nproc >> cpus", "--runs=1", "--out=o", pin],
            0,
        );
        let cpus = desk.read("cpus");
        let (in_warm_up, when_timed) = (cpus.lines().next(), cpus.lines().last());
        assert_eq!(when_timed, if pinned { Some("1") } else { in_warm_up });
        assert_eq!(length(&desk.results("o")["settings"]["pinned_cpus"]), usize::from(pinned));
    }
}
