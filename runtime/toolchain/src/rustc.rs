//! The compiler in use.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Cpu, Error, tool};

const REMEDY: &str = "install Rust from https://rustup.rs";

/// Settings of an outer cargo, or of the user, that must not reach a build of our own.
const FOREIGN_SETTINGS: [&str; 11] = [
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_INCREMENTAL",
    "CARGO_PROFILE_",
    "CARGO_TARGET_DIR",
    "CARGO_TARGET_X86_64_FORTANIX",
    "CLIPPY_",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
];

/// The compiler that cargo would use in the current folder.
#[derive(Clone, Debug)]
pub struct Rustc {
    /// The toolchain's folder.
    pub root: PathBuf,
    /// The version number, such as `1.95.0`.
    pub release: String,
    /// The hash of the compiler's source, or `unknown`.
    pub commit: String,
}

impl Rustc {
    /// Asks `$RUSTC`, or else `rustc`, about itself.
    pub fn current() -> Result<Self, Error> {
        let ask = |args: &[&str]| {
            let program = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
            tool::run(Command::new(program).args(args), REMEDY)
        };
        let version = ask(&["-vV"])?;
        let field = |name| {
            version.lines().find_map(|line| line.strip_prefix(name)).unwrap_or("unknown").to_owned()
        };
        Ok(Self {
            root: ask(&["--print", "sysroot"])?.trim_end().into(),
            release: field("release: "),
            commit: field("commit-hash: "),
        })
    }

    /// Whether the compiler knows `cpu`. It only warns about one that it does not know.
    pub fn knows(&self, cpu: &Cpu) -> Result<bool, Error> {
        let Cpu::Named(name) = cpu else { return Ok(true) };
        let list =
            tool::run(Command::new(self.program("rustc")).arg("--print=target-cpus"), REMEDY)?;
        Ok(list.lines().skip(1).any(|line| line.split_whitespace().next() == Some(name)))
    }

    /// The CPU features that code compiled with `flags` may assume.
    pub fn target_features(&self, flags: &[String]) -> Result<Vec<String>, Error> {
        let cfg =
            tool::run(Command::new(self.program("rustc")).arg("--print=cfg").args(flags), REMEDY)?;
        let features = cfg.lines().filter_map(|line| line.strip_prefix("target_feature="));
        Ok(features.map(|name| name.trim_matches('"').to_owned()).collect())
    }

    /// A `cargo build` for `target` that depends on `flags` and on nothing from the environment.
    pub fn cargo_build(&self, target: &str, flags: &[String], target_dir: &Path) -> Command {
        self.cargo("build", target, flags, target_dir)
    }

    /// The same for another of cargo's commands.
    pub fn cargo(
        &self,
        command: &str,
        target: &str,
        flags: &[String],
        target_dir: &Path,
    ) -> Command {
        let mut cargo = Command::new(self.program("cargo"));
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if FOREIGN_SETTINGS.iter().any(|prefix| text.starts_with(prefix)) {
                cargo.env_remove(&name);
            }
        }
        cargo
            .args([command, "--target", target])
            .env("RUSTC", self.program("rustc"))
            .env("CARGO_ENCODED_RUSTFLAGS", crate::encode_flags(flags))
            .env("CARGO_TARGET_DIR", target_dir)
            .env("CARGO_BUILD_BUILD_DIR", target_dir);
        cargo
    }

    /// The toolchain's own copy of a program: rustup's proxy picks a toolchain by the folder.
    pub fn program(&self, name: &str) -> PathBuf {
        Some(self.root.join("bin").join(name)).filter(|path| path.exists()).unwrap_or(name.into())
    }
}

/// The flag that keeps the place of cargo's downloads out of an image, and so out of MRENCLAVE.
pub fn remap_cargo_home() -> Option<String> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")))?;
    Some(format!("--remap-path-prefix={}=/cargo", home.display()))
}
