//! Builds an example as enclaves are built, and runs it under memcheck.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use samovar_test_support::{installed, needs};
use samovar_toolchain::{Codegen, encode_flags};

/// An example of the package under test, in release machine code.
pub struct Program(PathBuf, &'static [&'static str]);

impl Program {
    /// Builds `example` in a folder of `scratch`. On a machine that cannot run it, this says that
    /// the test is skipped, which CI does not allow.
    pub fn build(example: &str, scratch: &str) -> Option<Self> {
        can_run()?;
        let target = Path::new(scratch).join("memcheck");
        // A test runs in its package's folder, which selects the package.
        let build = Command::new(env!("CARGO"))
            .args(["build", "--locked", "--profile=payload", "--example", example, "--target-dir"])
            .arg(&target)
            .env("CARGO_ENCODED_RUSTFLAGS", encode_flags(&Codegen::SHIPPED.cpu.flags()))
            .output()
            .expect("cargo runs");
        assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
        Some(Self(target.join("payload/examples").join(example), &[]))
    }

    /// The running test's own program, as the tests' profile has built it. A case is then the name
    /// of an ignored test.
    pub fn of_this_test() -> Option<Self> {
        can_run().map(|()| {
            Self(env::current_exe().expect("a test has a path"), &["--ignored", "--exact"])
        })
    }

    /// What memcheck reports of one case, whose own checks must pass.
    pub fn reports(&self, case: &str) -> String {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--leak-check=no", "--error-limit=no"]).arg(&self.0);
        valgrind.args(self.1).arg(case);
        let run = valgrind.output().expect("valgrind runs");
        let reports = String::from_utf8_lossy(&run.stderr).into_owned();
        assert!(run.status.success(), "{reports}");
        reports
    }
}

fn can_run() -> Option<()> {
    (installed("valgrind") && needs("a CPU with AVX2", is_x86_feature_detected!("avx2")))
        .then_some(())
}
