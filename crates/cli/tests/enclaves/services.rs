//! Sockets, variables, files, C and tokio, through the crate in `tests/services`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::{env, fs};

use samovar_image::{Image, ImageFile, Settings};
use samovar_toolchain::SGX_TARGET;
use tempfile::tempdir;

use crate::support::{Ran, Run, SAMOVAR, cargo_in, in_repository, installed, samovar, target_dir};

fn folder() -> PathBuf {
    in_repository("crates/cli/tests/services")
}

fn image() -> PathBuf {
    static BUILT: OnceLock<Ran> = OnceLock::new();
    BUILT.get_or_init(|| cargo_in(&folder(), &["build", "--locked"]).ran()).succeeded();
    target_dir().join(SGX_TARGET).join("debug/services")
}

/// Runs the program, with its sealed folder and its simulated machine in `home`.
fn run(home: &Path, options: &[&str], args: &[&str]) -> Command {
    let mut command = samovar(["run"]);
    command.arg(image()).arg("--sealed-dir").arg(home).args(options).arg("--").args(args);
    command.env("SAMOVAR_MACHINE", home.join("machine.json"));
    command
}

#[test]
fn blocking_and_asynchronous_sockets_behave_as_on_linux() {
    let ran = cargo_in(&folder(), &["test", "--locked"]).ran();
    let output = ran.ended(0, &["samovar: tokio 1.", "is built with Samovar's changes"]);
    assert!(["3 passed", "4 passed"].iter().all(|it| output.stdout.contains(it)), "{output:?}");
}

#[test]
fn only_declared_variables_and_files_are_there_and_a_refusal_names_the_key() {
    let home = tempdir().unwrap();
    let run = |args| {
        run(home.path(), &[], args).env("PASSED", "p").env("HIDDEN", "h").env("FIXED", "f").ran()
    };
    let variables = run(&["variables"]);
    let expected = "[Some(\"from the manifest\"), Some(\"p\"), None]\n";
    assert_eq!(variables.ended(0, &["env.HIDDEN = { from-host = true }"]).stdout, expected);
    assert_eq!(run(&["read", "/etc/motd"]).succeeded(), "embedded text\n");
    assert!(run(&["read", "/etc/passwd"]).succeeded().contains("add it to `files`"));
    run(&["write", "/etc/motd", "other"]).ended(1, &["`sealed`"]);
}

#[test]
fn a_sealed_folder_of_format_1_opens_goes_on_and_shows_any_change() {
    let home = tempdir().unwrap();
    let sample = in_repository("crates/cli/tests/faults/samples/sealed-folder-1/.");
    Command::new("cp").arg("-R").args([&sample, home.path()]).ran().succeeded();
    let run = |args| run(home.path(), &[], args).ran().succeeded().to_owned();
    run(&["write", "/data/later", "a secret"]);
    assert_eq!(run(&["read", "/data/note"]), "kept in format 1");
    assert_eq!(run(&["read", "/data/later"]), "a secret");

    let identity = fs::read_dir(home.path().join("services")).unwrap().next().unwrap().unwrap();
    let path = identity.path().join("journal");
    let mut journal = fs::read(&path).unwrap();
    assert!(!["secret", "later"].iter().any(|it| String::from_utf8_lossy(&journal).contains(it)));
    *journal.last_mut().unwrap() ^= 1;
    fs::write(path, journal).unwrap();
    assert!(run(&["read", "/data/note"]).contains("damaged or altered"));
}

#[test]
fn a_sealed_folder_that_cannot_be_had_stops_the_start_or_the_signing() {
    let home = tempdir().unwrap();
    fs::write(home.path().join("services"), "").unwrap();
    run(home.path(), &[], &["c"]).ran().ended(1, &["cannot use the sealed folder", "--sealed-dir"]);
    samovar(["sign", "-o"]).args([home.path().join("a.sgxs"), image()]).ran().refused(&["--key"]);
}

#[test]
fn a_named_stream_reaches_a_command_and_c_has_a_heap() {
    let home = tempdir().unwrap();
    let run = |options, args| run(home.path(), options, args).ran();
    assert_eq!(run(&["--stream", "up=exec:tr a-z A-Z"], &["stream", "up"]).succeeded(), "THROUGH");
    run(&[], &["stream", "up"]).ended(1, &["--stream"]);
    assert_eq!(run(&[], &["c"]).succeeded(), "5\n");
    run(&[], &["deadlock"]).ended(1, &["deadlocked", "services::main"]);
}

#[test]
fn inspect_says_which_runner_an_image_needs_and_that_its_c_is_hardened() {
    let inspect = |image| samovar(["inspect", "--json"]).arg(image).ran().json();
    let (ours, plain) = (inspect(image()), inspect(crate::support::program("chatty")));
    assert_eq!([&ours["runner"], &ours["hardening"]], ["samovar", "lvi"]);
    assert!(ours["needs"].to_string().contains("a sealed folder"), "{ours}");
    assert_eq!(plain["needs"].to_string(), "[]");
}

#[test]
fn no_folder_of_this_machine_is_measured() {
    let image = ImageFile::open(&image()).unwrap();
    let ImageFile::Elf(elf) = image else { panic!("cargo makes an ELF") };
    let image = Image::from_elf(elf, Settings::default()).unwrap();
    let regions = image.layout().regions.iter().filter_map(|it| it.content.bytes());
    let text = String::from_iter(regions.map(String::from_utf8_lossy));
    assert!(text.contains("/rustc/"));
    for folder in ["rustlib/src", "/sysroot-", ".cargo/registry", env!("CARGO_TARGET_TMPDIR")] {
        assert!(!text.contains(folder), "{folder}");
    }
}

/// Pricing it is left out, as that builds it three more times with optimisation.
#[test]
fn the_second_tutorial_leads_to_a_counter_behind_attested_tls() {
    if !installed("curl") {
        return;
    }
    let (home, example) = (tempdir().unwrap(), in_repository("examples/counter"));
    let readme = fs::read_to_string(example.join("README.md")).unwrap();
    let blocks = readme.split("```").filter_map(|it| it.strip_prefix("sh\n"));
    let commands = String::from_iter(blocks.filter(|it| !it.contains("bench crate")));
    for name in ["src", "Cargo.lock"] {
        Command::new("cp").arg("-Rp").args([&example.join(name), home.path()]).ran().succeeded();
    }
    let manifest = fs::read_to_string(example.join("Cargo.toml")).unwrap();
    let manifest = manifest.replace("../..", in_repository("").to_str().unwrap());
    fs::write(home.path().join("Cargo.toml"), manifest).unwrap();

    let (ours, others) = (Path::new(SAMOVAR).parent().unwrap(), env::var("PATH").unwrap());
    let ran = Command::new("sh")
        .arg("-ec")
        .arg(format!("trap 'kill $SERVER 2>/dev/null || true' EXIT\n{commands}"))
        .current_dir(home.path())
        .env("PATH", format!("{}:{others}", ours.display()))
        .env("CARGO_TARGET_DIR", target_dir())
        .env("SAMOVAR_MACHINE", home.path().join("machine.json"))
        .ran();
    let output = &ran.ended(0, &[]).stdout;
    let numbers = output.lines().filter_map(|it| it.strip_prefix("Hello, visitor "));
    assert_eq!(Vec::from_iter(numbers), ["1", "2", "1"], "{output}");
    assert!(output.contains("accepted") && output.contains("1 passed"), "{output}");
}
