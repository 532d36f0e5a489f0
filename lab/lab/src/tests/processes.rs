//! Real children: their streams, their CPUs and their end.

use std::process::Command;
use std::time::Duration;

use samovar_meter::Reading;

use super::{PATIENCE, measure, replication, with_runner};
use crate::{Case, Metered, Metric, Sample, Streams, Trial, Variant};

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

fn assert_ends(process: &str) {
    let is_running = || {
        let status = std::fs::read_to_string(format!("/proc/{}/stat", process.trim()));
        status.is_ok_and(|status| !status.contains(") Z"))
    };
    let ends = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        !is_running()
    });
    assert!(ends, "process {process} was left behind");
}

#[test]
fn large_input_and_output_pass_through() {
    let input = vec![b'x'; 3 << 20];
    let finished = with_runner(PATIENCE, |runner| {
        runner
            .spawn(shell("cat; echo done >&2"), Streams { input: &input, ..Streams::default() })?
            .wait()
    });
    let finished = finished.unwrap();
    assert!(finished.stdout == input && finished.stderr == b"done\n");
}

#[test]
fn a_failure_quotes_its_last_words() {
    let failure =
        |command| with_runner(PATIENCE, |runner| runner.run(command)).unwrap_err().to_string();
    assert_eq!(
        failure(shell("printf 'a\\nbad sum\\n\\n' >&2; exit 3")),
        "it exited with status 3: bad sum"
    );
    let panic = "printf 'panicked:\\nunsorted\\nstack backtrace:\\n 0: main\\n' >&2; exit 101";
    assert_eq!(failure(shell(panic)), "it exited with status 101: unsorted");
    assert_eq!(failure(shell("kill -9 $$")), "it was killed by signal 9");
    assert!(failure(Command::new("/no/such/program")).starts_with("cannot start"));
}

#[test]
fn nothing_that_a_run_started_outlives_it() {
    with_runner(PATIENCE, |runner| {
        let finished = runner.run(shell("sleep 600 & echo $!")).unwrap();
        assert_ends(&String::from_utf8(finished.stdout).unwrap());

        let script = shell("sleep 600 & echo ready $!; wait");
        let mut server = runner.spawn(script, Streams::default()).unwrap();
        let (line, _) = server.wait_for_line("ready").unwrap();
        drop(server);
        assert_ends(line.trim_start_matches("ready"));
    });
}

#[test]
fn a_run_that_hangs_times_out() {
    let outcome = with_runner(Duration::from_millis(50), |runner| runner.run(shell("sleep 600")));
    assert!(outcome.unwrap_err().to_string().ends_with("raise --timeout"));
}

#[test]
fn a_server_is_stopped_politely_and_one_that_dies_is_an_error() {
    with_runner(PATIENCE, |runner| {
        let script = "trap 'echo bye; exit' TERM; echo ready >&2; while :; do sleep 0.05; done";
        let mut server = runner.spawn(shell(script), Streams::default()).unwrap();
        server.wait_for_line("ready").unwrap();
        assert_eq!(server.stop().unwrap().stdout, b"bye\n");

        let mut dead =
            runner.spawn(shell("echo port taken >&2; exit 1"), Streams::default()).unwrap();
        assert!(dead.wait_for_line("ready").unwrap_err().to_string().ends_with("port taken"));
    });
}

#[test]
fn a_case_gets_as_many_cpus_as_it_asks_for() {
    let counting = || {
        Variant::from_fn("count", |runner| {
            let output = String::from_utf8(runner.run(shell("env -i nproc"))?.stdout).unwrap();
            Ok(Sample::new()
                .with(Metric::higher_is_better("cpus", ""), output.trim().parse().unwrap()))
        })
    };
    let cases =
        [Case::new("pinned").cores(1).variant(counting()), Case::new("free").variant(counting())];
    let results = measure(cases, &replication(2));
    assert_eq!(results.measurements[0].median, 1.0);
    assert!(results.measurements[1].median >= crate::run::cores() as f64);
}

#[test]
fn a_reading_counts_only_if_its_process_then_succeeds() {
    let warnings = vec!["doubt".into()];
    let reading = Reading {
        seconds: 2.0,
        modelled_share: 0.5,
        iterations: 3,
        warnings,
        ..Reading::default()
    };
    let run = |script: String| {
        let mut trial =
            Metered::command(move |_| Ok(shell(&script))).budget(Duration::from_millis(50));
        with_runner(PATIENCE, |runner| trial.run(runner))
    };
    let sample = run(format!("echo '{reading}'; [ $SAMOVAR_METER_SECONDS = 0.05 ]")).unwrap();
    assert_eq!((sample.observations[0].value, sample.observations[0].modelled_share), (2.0, 0.5));
    assert_eq!(sample.warnings, ["doubt"]);
    assert!(run(format!("echo '{reading}'; false")).is_err());
    assert!(run("true".into()).unwrap_err().to_string().contains("no reading"));
}
