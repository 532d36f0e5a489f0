//! Why an enclave could not start.

use std::io;
use std::path::PathBuf;

use samovar_image::Size;

/// The image, the settings or this machine stand in the way. Each message names the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(transparent)]
    Image(#[from] samovar_image::Error),
    #[error(
        "this CPU lacks {0}, which the code uses; use a CPU with AVX2 and AES-NI, or build your own code with `--cpu x86-64`"
    )]
    Cpu(String),
    #[error(
        "the enclave commits {needed} at load and this machine has {available} free; lower heap-size, stack-size or threads"
    )]
    Memory { needed: Size, available: Size },
    #[error("cannot {action} ({cause}); check this process's limits, and `samovar doctor`")]
    Os { action: &'static str, cause: io::Error },
    #[error("SGX is not usable here ({0}); `samovar doctor` says why, and `--on sim` needs no SGX")]
    NoSgx(String),
    #[error("the SGX driver refused the image ({0}); try it with `--on sim`, which explains more")]
    Driver(String),
    #[error("cannot use the deployment's {} ({cause}); check the folder, or restore it from a backup", path.display())]
    Deployment { path: PathBuf, cause: io::Error },
    #[error("cannot use {}: another process is using it; stop the server that runs there", .0.display())]
    InUse(PathBuf),
    #[error("{} is missing, though a release has a sealed key; restore it, or write into it the folder name of the release in use", .0.display())]
    NoCurrentRelease(PathBuf),
    #[error("this image is kept in {} with another signature; use that one, or change the image or its settings and upgrade", .0.display())]
    KeptWithOtherSignature(PathBuf),
    #[error("the deployment in {} has no key to replace; activate a release first", .0.display())]
    NothingToReseal(PathBuf),
    #[error(transparent)]
    Policy(#[from] samovar_attest::Invalid),
    #[error(transparent)]
    Sealed(io::Error),
    #[error("there is no payload {0:?} for this back end")]
    NoPayload(String),
    #[error("the cost model {0}")]
    CostModel(String),
}

impl Error {
    pub(crate) fn os(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Os { action, cause }
    }
}
