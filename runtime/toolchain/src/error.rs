//! What can go wrong while building.

use std::io;
use std::path::{Path, PathBuf};

/// A failure to set up or use the toolchain.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("cannot start `{program}` ({cause}); {remedy}")]
    MissingTool { program: String, cause: io::Error, remedy: &'static str },
    #[error("`{program}` failed:\n{output}")]
    ToolFailed { program: String, output: String },
    #[error(
        "the source of Rust's standard library is missing ({attempts}); run `rustup component add \
         rust-src`, or install micromamba so that rust-src {release} can come from conda-forge"
    )]
    NoRustSrc { release: String, attempts: String },
    #[error("{file} is not as Samovar expects it")]
    Unpatchable { file: String },
    #[error("there is no home folder to keep the SGX sysroot in; set SAMOVAR_CACHE to a folder")]
    NoCache,
    #[error("cannot write {} ({cause}); set SAMOVAR_CACHE to a writable folder", path.display())]
    Cache { path: PathBuf, cause: io::Error },
}

impl Error {
    /// For a failure to write at `path`, in the cache.
    pub fn cache(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Cache { path: path.to_owned(), cause }
    }
}
