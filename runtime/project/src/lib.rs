//! A user's own crate: what its manifest asks of an enclave, and what cargo needs to build one.

mod declarations;
mod environment;
mod failures;
mod manifest;
mod options;
mod remedies;
mod user_flags;
pub mod wrapper;

pub use environment::{Environment, check_cpu, has_sysroot, prepare_sysroot};
pub use failures::Failures;
pub use manifest::{Overrides, Package};
pub use options::{CodegenOptions, SizeOptions};
pub use user_flags::UserFlags;

/// Why a crate cannot be built or read. Each message names the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Toolchain(#[from] samovar_toolchain::Error),
    #[error(transparent)]
    Settings(#[from] samovar_image::Error),
    #[error("rustc knows no CPU `{0}`; give `avx2`, or one from `rustc --print target-cpus`")]
    UnknownCpu(String),
    #[error("cannot read cargo's configuration ({0}); mend it")]
    Config(String),
    #[error("cargo cannot read {manifest} ({cause}); mend it")]
    Manifest { manifest: String, cause: String },
    #[error("[package.metadata.fortanix-sgx] in {manifest} is wrong ({cause}); mend it")]
    Metadata { manifest: String, cause: String },
    #[error("[package.metadata.samovar] in {manifest} is wrong ({cause}); mend it")]
    Declared { manifest: String, cause: String },
    #[error(
        "Samovar adapts {name} to enclaves in the versions {versions}, and cannot adapt {version}; choose \
         another with `cargo update {name} --precise VERSION`, or update Samovar"
    )]
    Unsupported { name: &'static str, version: String, versions: String },
    #[error("{name} needs Samovar's additions to std, which are written for Rust {rust}; build with RUSTUP_TOOLCHAIN={rust}", rust = samovar_supplied::StandardLibrary::WRITTEN_FOR)]
    NoAdditions { name: &'static str },
    #[error("cannot {what} ({cause})")]
    Io { what: &'static str, cause: std::io::Error },
}

impl Error {
    fn io(what: &'static str) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { what, cause }
    }
}
