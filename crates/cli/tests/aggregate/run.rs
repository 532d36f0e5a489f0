use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use super::rows;
use crate::support::{Background, Run, samovar};

fn run(options: &str) -> Command {
    samovar(["aggregate", "run", "--column=value"].into_iter().chain(options.split_whitespace()))
}

#[test]
fn a_spreadsheets_file_gives_clipped_totals_and_a_plot() {
    let folder = tempfile::tempdir().unwrap();
    let text = "\u{feff}Report\r\n\r\nday;<VALUE>\r\nMon;1,5\r\n;\r\nTue;-70\r\nWed;1.000,25\r\n";
    fs::write(folder.path().join("in.csv"), text).unwrap();
    let words =
        "aggregate run in.csv --column <value> --bounds -2,10 --rho 1e9 --plot out/plot.svg";
    let ran = samovar(words.split(' ')).current_dir(&folder).ran();
    let sums: Vec<_> =
        rows(ran.succeeded()).iter().map(|it| (it[0], (it[1] * 2.0).round())).collect();
    assert_eq!(sums, [(1.0, 3.0), (2.0, -1.0), (3.0, 19.0)]);
    let plot = fs::read_to_string(folder.path().join("out/plot.svg")).unwrap();
    assert!(plot.contains("Running total of &lt;value&gt;") && plot.contains("<polygon"));
}

#[test]
fn each_mechanism_has_its_published_error_and_new_noise_each_time() {
    let input = format!("value\n{}", "1\n".repeat(1024));
    for (option, worst) in
        [("", 3.27..3.31), ("--mechanism=honaker", 7.98..8.0), ("--mechanism=tree", 10.48..10.5)]
    {
        let totals = || {
            rows(run(&format!("--bounds=0,2 --rho=0.5 {option}")).fed(input.as_bytes()).succeeded())
        };
        let (first, second) = (totals(), totals());
        assert!(
            worst.contains(&(first.iter().map(|it| it[2]).fold(0.0, f64::max) / 2.0)),
            "{option}"
        );
        assert!(first.len() == 1024 && first != second);
        assert!(first.iter().all(|[index, sum, error]| (sum - index).abs() < 8.0 * error));
    }
}

#[test]
fn bad_input_gives_no_answer_at_all() {
    let good = "value\n1\n2\n";
    for (options, input, part) in [
        ("--bounds=0,1 --rho=1", "value\n1\nx\n", "standard input: line 3"),
        ("--bounds=0,1 --rho=1", "value\n", "no values"),
        ("--bounds=0,1 --rho=1", "", "no column"),
        ("--bounds=0,1 --rho=1 --capacity=1", good, "--capacity"),
        ("--bounds=0,1 --rho=1 --plot=a.png", good, ".svg"),
        ("--bounds=0,1 --rho=1 /nowhere.csv", good, "cannot read"),
        ("--bounds=0,1 --rho=1 --mechanism=x", good, "honaker"),
        ("--bounds=1,0 --rho=1", good, "lower one first"),
        ("--bounds=0,1,5 --rho=1", good, "two numbers"),
        ("--bounds=0,1 --rho=-1", good, "rho"),
        ("--bounds=0,1 --rho=1 --delta=0.1", good, "--delta"),
        ("--bounds=0,1 --epsilon=1", good, "--delta"),
        ("--bounds=0,1 --epsilon=1 --delta=0", good, "delta"),
        ("--bounds=0,1", good, "--rho"),
    ] {
        run(options).fed(input.as_bytes()).refused(&[part]);
    }
}

/// Its peak resident memory, in KiB.
fn peak(process: &Background) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.0.id())).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn a_pipe_with_a_capacity_is_answered_as_it_goes_in_constant_memory() {
    const ROWS: usize = 300_000;
    let folder = tempfile::tempdir().unwrap();
    let mut command = run("--bounds=0,1 --rho=1 --capacity=10000000 --plot=plot.svg");
    command.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut process = Background(command.spawn().unwrap());
    let mut input = process.0.stdin.take().unwrap();
    let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines().skip(1);
    input.write_all(b"value\n").unwrap();
    let mut feed = |count: usize| {
        std::thread::scope(|scope| {
            scope.spawn(|| input.write_all("0.5\n".repeat(count).as_bytes()).unwrap());
            lines.nth(count - 1).unwrap().unwrap()
        })
    };
    assert!(feed(1).starts_with("1,"));
    feed(9999);
    let early = peak(&process);
    assert!(feed(ROWS).starts_with("310000,"));
    // Keeping even the values alone would take 8 bytes each.
    assert!(peak(&process).saturating_sub(early) < (ROWS * 4 / 1024) as u64);
    drop(input);
    assert_eq!(process.status(), 0);
    assert!(fs::metadata(folder.path().join("plot.svg")).unwrap().len() < 60_000);
}

#[test]
fn a_pipe_without_a_capacity_is_counted_first() {
    let mut command = run("--bounds=0,1 --epsilon=1 --delta=1e-9");
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = piped.spawn().unwrap();
    process.stdin.take().unwrap().write_all(b"value\n1\n0\n1\n").unwrap();
    let output = process.wait_with_output().unwrap();
    assert_eq!(rows(str::from_utf8(&output.stdout).unwrap()).len(), 3);
    assert!(String::from_utf8_lossy(&output.stderr).contains("capacity 3,"));
}
