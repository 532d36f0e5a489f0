//! `samovar cargo` and `samovar env`, on crates that know nothing of Samovar.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{
    Run, SAMOVAR, backends, cargo_in, installed, samovar, target_dir, write_files,
};
use samovar_toolchain::{Cache, Rustc, SGX_TARGET};
use tempfile::{TempDir, tempdir};

/// A crate in a folder with a space in its name. `more` goes at the end of its manifest.
fn new_crate(name: &str, more: &str, files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("my crate ").tempdir().unwrap();
    let manifest =
        format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n{more}\n[workspace]\n");
    write_files(folder.path(), &[&[("Cargo.toml", manifest.as_str())], files].concat());
    folder
}

const REPORTER: &str = r#"
fn main() {
    let features = (cfg!(target_env = "sgx"), cfg!(target_feature = "avx2"), cfg!(target_feature = "aes"));
    println!("{features:?} {:?}", std::env::args().skip(1).collect::<Vec<_>>());
    std::process::exit(std::env::args().any(|arg| arg == "fail").into());
}
"#;

const TESTED: &str = r#"
/// ```
/// assert!(tested::in_enclave());
/// ```
pub fn in_enclave() -> bool { cfg!(target_env = "sgx") }

#[test] fn runs_inside() { assert!(in_enclave()) }
#[test] #[should_panic(expected = "planned")] fn unwinds() { panic!("planned") }
#[test] fn has_room() { assert_eq!(std::hint::black_box(vec![1u8; 100 << 20]).len(), 100 << 20) }
#[test] #[ignore] fn broken() { println!("its own output"); assert_eq!(1 + 1, 3) }
"#;

#[test]
fn run_passes_arguments_and_status_and_builds_for_avx2() {
    let folder = new_crate("reporter", "", &[("src/main.rs", REPORTER)]);
    for on in backends() {
        let run = |args: &[&str]| {
            cargo_in(folder.path(), &["run", "-q", "--on", on.name(), "--"]).args(args).ran()
        };
        let expected = "(true, true, true) [\"--threads\", \"two words\", \"--\"]\n";
        assert_eq!(run(&["--threads", "two words", "--"]).succeeded(), expected);
        run(&["fail"]).ended(1, &[]);
    }
}

#[test]
fn hardening_is_on_unless_turned_off_and_then_std_is_without_it_too() {
    let folder =
        new_crate("hardening", "[profile.release]\nlto = true", &[("src/main.rs", REPORTER)]);
    for (args, expected) in [
        (&["build", "--release"][..], "lvi"),
        (&["build", "--hardening", "none", "--release"], "none"),
    ] {
        cargo_in(folder.path(), args).ran().succeeded();
        let elf = target_dir().join(SGX_TARGET).join("release/hardening");
        assert_eq!(samovar(["inspect", "--json"]).arg(&elf).ran().json()["hardening"], expected);
        samovar(["run"]).arg(elf).ran().succeeded();
    }

    // A user's own flags can still unharden their crate above a hardened `std`; that shows.
    let flag = "-Ctarget-feature=-lvi-load-hardening,-lvi-cfi";
    cargo_in(folder.path(), &["build"]).env("RUSTFLAGS", flag).ran().succeeded();
    let elf = target_dir().join(SGX_TARGET).join("debug/hardening");
    assert_eq!(samovar(["inspect", "--json"]).arg(elf).ran().json()["hardening"], "partial");
}

#[test]
fn test_unwinds_filters_and_fails_as_cargo_does() {
    let folder = new_crate("tested", "", &[("src/lib.rs", TESTED)]);
    for on in backends() {
        let test =
            |args: &[&str]| cargo_in(folder.path(), &["test", "--on", on.name()]).args(args).ran();
        let all = test(&[]);
        assert!(all.succeeded().contains("3 passed; 0 failed; 1 ignored"), "{}", all.stdout);
        assert!(all.stdout.contains("in_enclave (line 2) ... ok"), "{}", all.stdout);
        assert!(
            test(&["--lib", "unwinds"])
                .succeeded()
                .contains("1 passed; 0 failed; 0 ignored; 0 measured; 3 filtered")
        );
        let failed = test(&["--lib", "--", "--ignored"]);
        for part in ["broken ... FAILED", "its own output", "left: 2"] {
            assert!(failed.ended(101, &[]).stdout.contains(part), "{}", failed.stdout);
        }
    }
}

#[test]
fn the_users_flags_apply_from_wherever_they_are_set() {
    let source = "#[test] fn flagged() { assert!(cfg!(all(mine, target_env = \"sgx\", target_feature = \"avx2\"))) }";
    let folder = new_crate(
        "flagged",
        "[lints.rust]\nunexpected_cfgs = \"allow\"",
        &[("src/lib.rs", source)],
    );
    let test = || cargo_in(folder.path(), &["test", "--lib"]);
    test().ran().ended(101, &[]);
    test()
        .env("RUSTFLAGS", "--cfg mine -D warnings --cap-lints allow -C link-arg=-fuse-ld=mold")
        .ran()
        .succeeded();
    test().env("CARGO_ENCODED_RUSTFLAGS", "--cfg\x1fmine").ran().succeeded();
    for table in ["build".to_owned(), format!("target.{SGX_TARGET}")] {
        write_files(
            folder.path(),
            &[(".cargo/config.toml", &format!("[{table}]\nrustflags = [\"--cfg=mine\"]"))],
        );
        test().ran().succeeded();
    }
}

#[test]
fn check_and_clippy_see_the_code_for_the_enclave() {
    let source =
        "#[cfg(target_env = \"sgx\")] pub fn none(list: &[u8]) -> bool { list.len() == 0 }";
    let folder = new_crate("linted", "", &[("src/lib.rs", source)]);
    cargo_in(folder.path(), &["check"]).ran().succeeded();
    if installed("cargo-clippy") {
        cargo_in(folder.path(), &["clippy", "--", "-D", "warnings"])
            .ran()
            .ended(101, &["len_zero"]);
    }
    write_files(folder.path(), &[("src/lib.rs", "pub use std::os::unix;")]);
    cargo_in(folder.path(), &["check"]).ran().ended(101, &["unix"]);
}

#[test]
fn env_lets_plain_cargo_do_the_same_even_from_a_path_with_spaces() {
    let folder = new_crate("by-env", "", &[("src/main.rs", REPORTER)]);
    fs::copy(SAMOVAR, folder.path().join("samovar")).unwrap();
    let script =
        r#"eval "$(./samovar env)" && cargo run -q -- plain && ./samovar cargo run -q -- again"#;
    let mut shell = Command::new("sh");
    let ran =
        shell.args(["-c", script]).current_dir(&folder).env("CARGO_TARGET_DIR", target_dir()).ran();
    assert_eq!(ran.succeeded(), "(true, true, true) [\"plain\"]\n(true, true, true) [\"again\"]\n");
}

#[test]
fn each_package_of_a_workspace_gets_its_own_settings() {
    let source = "fn main() { println!(\"{}\", Vec::<u8>::new().try_reserve(3 << 20).is_ok()) }";
    let member = |name: &str, heap: &str| {
        format!(
            "[package]\nname = \"{name}\"\nedition = \"2024\"\n[package.metadata.fortanix-sgx]\nheap-size = {heap}"
        )
    };
    let folder = tempdir().unwrap();
    write_files(
        folder.path(),
        &[
            (
                "Cargo.toml",
                "[workspace]\nresolver = \"3\"\nmembers = [\"small\", \"large\", \"wrong\"]",
            ),
            ("small/Cargo.toml", &member("small", "0x200000")),
            ("large/Cargo.toml", &member("large", "\"4M\"")),
            ("wrong/Cargo.toml", &member("wrong", "true")),
            ("small/src/main.rs", source),
            ("large/src/main.rs", source),
            ("wrong/src/main.rs", source),
        ],
    );
    let run = |args: &[&str]| cargo_in(folder.path(), &["run", "-q"]).args(args).ran();
    assert_eq!(run(&["-p", "small"]).succeeded(), "false\n");
    assert_eq!(run(&["-p", "large"]).succeeded(), "true\n");
    assert_eq!(run(&["-p", "small", "--heap-size=8M"]).succeeded(), "true\n");
    run(&["-p", "wrong"]).refused(&["wrong/Cargo.toml", "heap-size = true is not a size"]);
}

#[test]
fn wrong_settings_are_refused_before_anything_is_built() {
    for (option, why) in [
        ("--cpu=abacus", "target-cpus"),
        ("--hardening=lots", "`lvi` or `none`"),
        ("--cost-model=missing.json", "cannot be read"),
    ] {
        samovar(["cargo", "build", option]).ran().refused(&[why]);
    }
    samovar(["cargo", "build", "--cpu=znver3"])
        .env("SAMOVAR_CACHE", "/proc/cache")
        .ran()
        .ended(2, &["SAMOVAR_CACHE"]);
}

#[test]
fn with_no_way_to_get_rust_src_it_says_what_to_install() {
    let folder = tempdir().unwrap();
    let rustc = format!(
        "#!/bin/sh\n[ \"$1\" = -vV ] && echo 'release: 1.95.0' || echo '{}'\n",
        folder.path().display()
    );
    write_files(folder.path(), &[("script", &rustc)]);
    Command::new("install").args(["script", "rustc"]).current_dir(&folder).ran().succeeded();
    let mut build = samovar(["cargo", "build"]);
    build.env_remove("RUSTC").env("PATH", folder.path()).env("SAMOVAR_CACHE", folder.path());
    build.ran().ended(
        2,
        &["rustup is not installed", "rustup component add rust-src", "install micromamba"],
    );
}

#[test]
fn rust_src_comes_from_conda_forge_when_rustup_cannot_supply_it() {
    if !installed("micromamba") {
        return;
    }
    let unknown_to_rustup = Rustc {
        root: Path::new("/nowhere/no such toolchain").into(),
        release: "1.95.0".into(),
        commit: String::new(),
    };
    let source =
        samovar_toolchain::rust_src(&unknown_to_rustup, &Cache::for_user().unwrap()).unwrap();
    assert!(source.join("library/std/src/sys/pal/sgx/abi/entry.S").is_file());
}
