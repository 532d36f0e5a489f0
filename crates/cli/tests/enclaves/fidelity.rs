//! What hardware refuses, the simulator refuses, and it says why.

use crate::support::{
    Run, SAMOVAR, backends, installed, program, programs_folder, run_program, samovar,
};
use samovar_host::Backend;

#[test]
fn each_limit_names_its_setting_and_raising_that_helps() {
    for (args, cause, option, enough, printed) in [
        (["threads", "5"], "all its TCSs are in use (threads = 5)", "--threads", "6", "5000\n"),
        (["allocate", "9"], "heap is exhausted (8 MiB)", "--heap-size", "10M", "9\n"),
        (
            ["recurse", "1000"],
            "stack overflow in the enclave: each thread has 256 KiB",
            "--stack-size",
            "2M",
            "1001\n",
        ),
    ] {
        for on in backends().iter().map(|on| on.name()) {
            run_program("ordinary", &["--on", on], &args).ran().ended(1, &[cause, option]);
            assert_eq!(
                run_program("ordinary", &["--on", on, option, enough], &args).ran().succeeded(),
                printed
            );
        }
        run_program("ordinary", &["--no-debug"], &args).ran().ended(1, &[cause, option]);
    }
}

#[test]
fn forbidden_accesses_and_instructions_fault() {
    for (command, cause, function) in [
        ("write-code", "write to its code", "unruly::scribble"),
        ("write-constant", "write to read-only memory", "unruly::scribble"),
        ("write-null", "write to unmapped memory", "unruly::scribble"),
        ("write-tcs", "touched a TCS", "unruly::scribble"),
        ("run-stack", "jumped to memory that is not its code", "unruly::leap"),
        ("syscall", "SYSCALL", "unruly::ask_linux"),
    ] {
        for on in backends() {
            let ran = run_program("unruly", &["--on", on.name()], &[command]).ran();
            assert_eq!(ran.ended(1, &[cause]).stdout, "");
            if on == Backend::Sim {
                ran.ended(1, &[function, "unruly::main", "src/bin/unruly.rs:"]);
            }
        }
    }
}

#[test]
fn a_fault_in_another_thread_is_not_lost_when_main_returns() {
    for on in backends().repeat(10) {
        let mut command = run_program("unruly", &["--on", on.name()], &["fault-in-background"]);
        command.ran().ended(1, &["write to unmapped memory"]);
    }
}

#[test]
fn cpuid_faults_where_the_cpu_can_trap_it() {
    let ran = run_program("unruly", &[], &["cpuid"]).ran();
    if std::fs::read_to_string("/proc/cpuinfo").unwrap().contains(" cpuid_fault") {
        ran.ended(1, &["ran CPUID", "unruly::ask_the_cpu"]);
    } else {
        ran.ended(0, &["warning", "CPUID", "samovar inspect"]);
    }
}

#[test]
fn inspect_names_the_functions_with_illegal_instructions() {
    let illegal = |name| {
        let json = samovar(["inspect", "--json"]).arg(program(name)).ran().json();
        let found = json["illegal_instructions"].as_array().unwrap().iter();
        let mut found: Vec<_> =
            found.map(|it| format!("{} in {}", it["instruction"], it["function"])).collect();
        found.sort();
        found
    };
    assert_eq!(
        illegal("unruly"),
        [r#""CPUID" in "unruly::ask_the_cpu""#, r#""SYSCALL" in "unruly::ask_linux""#]
    );
    assert_eq!(illegal("ordinary"), [""; 0]);
}

#[test]
fn a_panic_and_an_abort_show_where_they_happened() {
    run_program("ordinary", &[], &["panic"])
        .ran()
        .ended(1, &["ordinary::explode", "ordinary::main"]);
    run_program("ordinary", &[], &["abort"]).ran().ended(1, &["aborted", "ordinary::main"]);
    run_program("ordinary", &[], &["allocate", "9"]).ran().ended(1, &["ordinary::hoard"]);
}

#[test]
fn a_signed_image_takes_its_names_from_its_own_elf_alone() {
    let folder = tempfile::tempdir().unwrap();
    let image = folder.path().join("image.sgxs");
    samovar(["sign", "-o"]).arg(&image).arg(program("unruly")).ran().succeeded();
    let crash = |symbols: Option<&str>| {
        let mut command = samovar(["run"]);
        command
            .arg(&image)
            .args(symbols.map(|name| format!("--symbols={}", program(name).display())));
        command.args(["--", "write-null"]).ran()
    };
    crash(None).ended(1, &["enclave backtrace", "--symbols"]);
    crash(Some("unruly")).ended(1, &["unruly::scribble"]);
    crash(Some("ordinary")).refused(&["not this image's ELF"]);
    std::fs::copy(program("unruly"), folder.path().join("image")).unwrap();
    crash(None).ended(1, &["unruly::scribble"]);
}

#[test]
fn gdb_breaks_in_an_enclave_function_and_sees_its_caller() {
    if !installed("gdb") {
        return;
    }
    let mut gdb = std::process::Command::new("gdb");
    gdb.args(["-batch", "-nx", "-iex", "set debuginfod enabled off"])
        .current_dir(programs_folder());
    for command in ["set breakpoint pending on", "break hoard", "run", "backtrace", "continue"] {
        gdb.args(["-ex", command]);
    }
    let ran = gdb
        .args(["--args", SAMOVAR, "run"])
        .arg(program("ordinary"))
        .args(["--", "allocate", "1"])
        .ran();
    let frames: Vec<_> = ran.succeeded().lines().filter(|line| line.starts_with('#')).collect();
    let at = frames.iter().position(|frame| frame.contains("hoard ()")).expect(&ran.stdout);
    assert!(frames[at + 1].contains("main () at src/bin/ordinary.rs"), "{}", ran.stdout);
    assert!(ran.stdout.contains("exited normally"));
}
