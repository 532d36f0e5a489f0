//! Rust's own tests of `std`, read from rust-src and run by `samovar cargo test`.

use std::path::Path;

use crate::support::{Run, backends, cargo_in, write_files};
use samovar_host::Backend;
use samovar_toolchain::{Cache, Rustc};

/// Each suite's file, and the fewest tests that it may have.
const SUITES: [(&str, &str, u32); 4] = [
    ("sync", "sync/lib.rs", 300),
    ("thread", "thread.rs", 3),
    ("thread_local", "thread_local/lib.rs", 10),
    ("panic", "panic.rs", 1),
];

#[test]
fn sync_thread_thread_local_and_panic_pass_in_an_enclave() {
    let source =
        samovar_toolchain::rust_src(&Rustc::current().unwrap(), &Cache::for_user().unwrap())
            .unwrap();
    let mut manifest = String::from(
        r#"
        cargo-features = ["profile-rustflags"]
        [package]
        name = "std-suites"
        edition = "2024"
        # One test has a thousand threads at once.
        metadata.fortanix-sgx = { threads = 1100, stack-size = "256K" }
        [dev-dependencies]
        rand = { version = "=0.9.2", default-features = false, features = ["alloc"] }
        rand_xorshift = "=0.4.0"
        # `sync` leaves it to Rust's own build system to turn this feature on.
        [profile.dev.package.std-suites]
        rustflags = ["-Zcrate-attr=feature(sync_poison_mod)", "-Awarnings"]
        [workspace]
        "#,
    );
    for (name, file, _) in SUITES {
        let path = source.join("library/std/tests").join(file);
        manifest += &format!("[[test]]\nname = {name:?}\npath = {path:?}\n");
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("std-suites");
    write_files(&folder, &[("Cargo.toml", &manifest)]);

    let test = |on: Backend, name, args: &[&str]| {
        let mut cargo = cargo_in(&folder, &["test", "--on", on.name(), "--test", name, "--"]);
        cargo
            .args(args)
            .env("CARGO_TARGET_DIR", folder.join("target"))
            .env("RUSTC_BOOTSTRAP", "1")
            .ran()
    };
    for on in backends() {
        for (name, _, fewest) in SUITES {
            let ran = test(on, name, &["--skip", "available_parallelism"]);
            let summary = ran.succeeded().split("test result: ok. ").nth(1).unwrap();
            let passed: u32 = summary.split(' ').next().unwrap().parse().unwrap();
            println!("{name} on {on}: {summary}");
            assert!(passed >= fewest && summary.contains(" 0 failed"), "{name}: {summary}");
        }
        // Rust expects this call to fail in an enclave, and in Samovar's `std` it works.
        let ran = test(on, "thread", &["available_parallelism"]);
        assert!(ran.stdout.contains("did not panic as expected"), "{ran:?}");
    }
}
