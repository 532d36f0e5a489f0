//! Getting the source of Rust's standard library.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Cache, Error, Rustc, tool};

pub(crate) const INSIDE_A_TOOLCHAIN: &str = "lib/rustlib/src/rust";

/// The source's folder, which holds `library/`, if it is on this machine.
pub fn find_rust_src(rustc: &Rustc, cache: &Cache) -> Option<PathBuf> {
    source_in(&rustc.root).or_else(|| source_in(&cache.get(&entry_name(rustc))?.join("env")))
}

/// The source's folder: the toolchain's own, else from rustup, else from conda-forge.
pub fn rust_src(rustc: &Rustc, cache: &Cache) -> Result<PathBuf, Error> {
    if let Some(source) = find_rust_src(rustc, cache) {
        return Ok(source);
    }
    let mut attempts = Vec::new();
    for (tool, install) in [("rustup", from_rustup as fn(_, _) -> _), ("micromamba", from_conda)] {
        let outcome = match install(rustc, cache) {
            Ok(()) => match find_rust_src(rustc, cache) {
                Some(source) => return Ok(source),
                None => "gave an incomplete one",
            },
            Err(Error::MissingTool { .. }) => "is not installed",
            Err(Error::ToolFailed { .. }) => "could not download it",
            Err(other) => return Err(other),
        };
        attempts.push(format!("{tool} {outcome}"));
    }
    Err(Error::NoRustSrc { release: rustc.release.clone(), attempts: attempts.join(", ") })
}

fn from_rustup(rustc: &Rustc, _: &Cache) -> Result<(), Error> {
    tool::run(Command::new("rustup").arg("--version"), "")?;
    eprintln!(
        "samovar: adding the component rust-src to the toolchain in {}, by rustup",
        rustc.root.display()
    );
    let mut rustup = Command::new("rustup");
    rustup.args(["component", "add", "rust-src", "--toolchain"]);
    // rustup names each toolchain's folder after the toolchain.
    tool::run(rustup.arg(rustc.root.file_name().unwrap_or_default()), "").map(drop)
}

fn from_conda(rustc: &Rustc, cache: &Cache) -> Result<(), Error> {
    let make = |folder: &Path| {
        let mut micromamba = Command::new("micromamba");
        micromamba
            .args(["create", "--yes", "--quiet", "--no-deps", "--always-copy"])
            .args(["--override-channels", "--channel", "conda-forge", "--prefix"])
            .arg(folder.join("env"))
            .arg(format!("rust-src=={}", rustc.release));
        tool::run(&mut micromamba, "").map(drop)
    };
    cache.get_or_make(&entry_name(rustc), make).map(drop)
}

fn entry_name(rustc: &Rustc) -> String {
    format!("rust-src-{}", rustc.release)
}

/// Some distributions leave libunwind out of their copy, which is then of no use here.
fn source_in(prefix: &Path) -> Option<PathBuf> {
    let source = prefix.join(INSIDE_A_TOOLCHAIN);
    let needed = ["library/Cargo.lock", crate::libunwind::SOURCE];
    needed.iter().all(|path| source.join(path).exists()).then_some(source)
}
