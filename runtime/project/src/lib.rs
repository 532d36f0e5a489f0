//! A user's own crate: what its manifest asks of an enclave, and what cargo needs to build one.

mod environment;
mod manifest;
mod options;
mod user_flags;

pub use environment::{Environment, check_cpu, prepare_sysroot};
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
}
