use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::{Desk, length};

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let held = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        holds()
    });
    assert!(held, "it never happened that {what}");
}

fn has_ended(process: &str) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/stat"));
    status.map_or(true, |status| status.contains(") Z"))
}

/// Starts a benchmark whose 15th process, after any warm-up, runs `hang`, which notes its
/// processes in the file `pids`. Then sends it `signal`.
fn interrupt(desk: &Desk, hang: &str, signal: &str) -> (Child, String) {
    let script = format!("a=echo >> count; [ $(wc -l < count) -lt 15 ] || {{ {hang}; }}");
    let mut command = desk.command(&["bench", "command", &script, "--runs=50", "--out=o"]);
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the command hung", || {
        desk.path("pids").exists() && desk.read("pids").ends_with('\n')
    });
    let kill = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    (child, desk.read("pids"))
}

#[test]
fn ctrl_c_leaves_no_process_and_keeps_finished_runs() {
    for signal in ["INT", "TERM"] {
        let desk = Desk::new();
        let hang = "trap '' INT TERM; sleep 600 & echo $$ $! > pids; wait";
        let (mut samovar, processes) = interrupt(&desk, hang, signal);
        assert_eq!(samovar.wait().unwrap().code(), Some(130));
        eventually("its processes ended", || processes.split_whitespace().all(has_ended));
        let results = desk.results("o");
        assert!((4..14).contains(&length(&results["measurements"][0]["samples"])));
        assert!(results["warnings"].to_string().contains("interrupted"));
        assert!(desk.read("o/report.html").contains("interrupted"));
    }
}

#[test]
fn a_child_dies_even_if_samovar_is_killed_outright() {
    let desk = Desk::new();
    let (mut samovar, process) = interrupt(&desk, "echo $$ > pids; exec sleep 600", "KILL");
    samovar.wait().unwrap();
    eventually("its child ended", || has_ended(process.trim()));
}
