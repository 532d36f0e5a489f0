//! `samovar run` on a program that knows nothing of SGX, on every back end that this machine has.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{fs, thread};

use crate::support::{Background, Run, backends, eventually, run_program};
use samovar_host::cost::CostModel;

/// The program with these arguments, once for each back end.
fn everywhere(args: &[&str]) -> Vec<Command> {
    backends().iter().map(|on| run_program("ordinary", &["--on", on.name()], args)).collect()
}

/// Starts the echo server, and returns its address.
fn serve(command: &mut Command) -> (Background, String) {
    let mut server = Background(command.stdout(Stdio::piped()).spawn().unwrap());
    let address =
        BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    (server, address)
}

#[test]
fn arguments_arrive_as_given() {
    for mut command in everywhere(&["args", "", "two words", "--help", "--", "é€"]) {
        assert_eq!(
            command.ran().succeeded(),
            "[\"\", \"two words\", \"--help\", \"--\", \"é€\"]\n"
        );
    }
}

#[test]
fn standard_streams_carry_every_byte() {
    let mut random = fastrand::Rng::with_seed(4);
    let input: String = (0..1_000_003).map(|_| random.char('\0'..='\x7f')).collect();
    for mut command in everywhere(&["cat"]) {
        let ran = command.fed(input.as_bytes());
        assert!(ran.succeeded() == input);
        // Some kernels cannot give the cost model its mitigation, and `sim` says so first.
        let warning =
            CostModel::default().shortfall().map(|it| format!("samovar: warning: {it}\n"));
        let own = warning.and_then(|it| ran.stderr.strip_prefix(&it)).unwrap_or(&ran.stderr);
        assert_eq!(own, "1000003 bytes\n");
    }
}

#[test]
fn a_reader_that_goes_away_ends_the_program() {
    for mut command in everywhere(&["yes"]) {
        let mut yes =
            Background(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        assert_eq!(
            BufReader::new(yes.0.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
            "y"
        );
        assert_eq!(yes.status(), 1);
    }
}

#[test]
fn the_time_is_the_hosts() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for mut command in everywhere(&["time"]) {
        let (before, told) = (now(), command.ran().succeeded().trim().parse().unwrap());
        assert!((before..=now()).contains(&told));
    }
}

#[test]
fn threads_share_a_lock_and_a_joined_threads_tcs_is_free_at_once() {
    for mut command in everywhere(&["respawn", "200"]) {
        assert_eq!(command.ran().succeeded(), "800000\n");
    }
}

#[test]
fn waits_end_by_time_out_or_by_a_send() {
    for mut command in everywhere(&["timeouts"]) {
        assert_eq!(command.ran().succeeded(), "slept: true\ntimed out: true\nOk(\"woken\")\n");
    }
}

#[test]
fn an_enclave_accepts_tcp() {
    for mut command in everywhere(&["serve"]) {
        let (mut server, address) = serve(&mut command);
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(b"tea\n").and_then(|()| stream.shutdown(Shutdown::Write)).unwrap();
        assert_eq!(
            io::read_to_string(&stream).unwrap(),
            format!("{}\nTEA\n", stream.local_addr().unwrap())
        );
        assert_eq!(server.status(), 0);
    }
}

#[test]
fn an_enclave_connects_by_name_and_hears_of_failure() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("localhost:{}", listener.local_addr().unwrap().port());
    thread::spawn(move || listener.incoming().try_for_each(|stream| stream?.write_all(b"hello")));
    // The client's end of a connection holds a port on which nothing listens.
    let holder = TcpStream::connect(&address).unwrap();
    let closed = holder.local_addr().unwrap().to_string();
    for (address, heard) in
        [(&*address, "hello\n"), (&closed, "ConnectionRefused\n"), ("no port", "InvalidInput\n")]
    {
        for mut command in everywhere(&["connect", address]) {
            assert_eq!(command.ran().succeeded(), heard);
        }
    }
}

#[test]
fn the_status_is_success_or_failure() {
    for (args, status, said) in [
        (&["return", "0"][..], 0, ""),
        (&["return", "3"], 1, "status 3"),
        (&["exit-from-thread"], 0, ""),
        (&["abort"], 1, "samovar: the enclave"),
    ] {
        for mut command in everywhere(args) {
            command.ran().ended(status, &[said]);
        }
    }
}

#[test]
fn other_threads_cannot_turn_a_failure_into_a_success() {
    for status in [0, 1].into_iter().chain([1; 20]) {
        for mut command in everywhere(&["exit-while-busy", &status.to_string()]) {
            command.ran().ended(status, &[]);
        }
    }
}

#[test]
fn a_panics_message_shows_in_debug_images_alone() {
    const MESSAGE: &str = "the kettle boiled dry";
    for mut command in everywhere(&["panic"]) {
        command.ran().ended(1, &[MESSAGE, "ordinary.rs"]);
    }
    for mut command in everywhere(&["catch"]) {
        assert_eq!(command.ran().ended(0, &[MESSAGE]).stdout, "caught: true\n");
    }
    for on in backends() {
        let ran = run_program("ordinary", &["--no-debug", "--on", on.name()], &["panic"]).ran();
        assert!(!ran.ended(1, &["--debug"]).stderr.contains(MESSAGE));
    }
}

#[test]
fn the_simulator_commits_the_heap_at_load_on_ordinary_pages() {
    let (server, _) = serve(&mut run_program("ordinary", &["--heap-size", "64M"], &["serve"]));
    let maps = fs::read_to_string(format!("/proc/{}/smaps", server.0.id())).unwrap();
    let kib = |mapping: &str, name: &str| -> u64 {
        let line = mapping.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    };
    let mut mappings = maps.split("\nSize:").skip(1).map(|rest| format!("Size:{rest}"));
    let heap = mappings.find(|mapping| kib(mapping, "Rss:") >= 64 << 10).expect("a resident heap");
    assert_eq!((kib(&heap, "Rss:"), kib(&heap, "AnonHugePages:")), (kib(&heap, "Size:"), 0));
    let huge_pages_exist = fs::exists("/sys/kernel/mm/transparent_hugepage").unwrap();
    assert_eq!(
        heap.contains(" nh"),
        huge_pages_exist,
        "huge pages are refused, whatever the default"
    );
}

#[test]
fn the_default_model_turns_the_store_bypass_mitigation_on_and_signals_stay_outside() {
    let field = |status: &str, name| {
        status.lines().find_map(|it| it.strip_prefix(name)).unwrap().trim().to_owned()
    };
    let ours =
        field(&fs::read_to_string("/proc/self/status").unwrap(), "Speculation_Store_Bypass:");
    let mitigated = ours.replace("thread vulnerable", "thread mitigated");
    for (options, expected) in [(&[][..], &mitigated), (&["--cost-model", "none"], &ours)] {
        let (mut server, _) = serve(&mut run_program("ordinary", options, &["serve"]));
        let status = eventually("the enclave's thread", || {
            let tasks = fs::read_dir(format!("/proc/{}/task", server.0.id())).unwrap();
            let mut statuses =
                tasks.filter_map(|task| fs::read_to_string(task.ok()?.path().join("status")).ok());
            statuses.find(|status| status.contains("enclave-0"))
        });
        assert_eq!(&field(&status, "Speculation_Store_Bypass:"), expected);
        let blocked = u64::from_str_radix(&field(&status, "SigBlk:"), 16).unwrap();
        assert_ne!(blocked & 1 << (libc::SIGINT - 1), 0);

        // A shell's background jobs, and so their children, ignore SIGINT.
        let ignored = u64::from_str_radix(&field(&status, "SigIgn:"), 16).unwrap();
        let signal =
            if ignored & 1 << (libc::SIGINT - 1) == 0 { libc::SIGINT } else { libc::SIGTERM };
        Command::new("kill")
            .args([format!("-{signal}"), server.0.id().to_string()])
            .ran()
            .succeeded();
        assert_eq!(server.status(), 128 + signal);
    }
}
