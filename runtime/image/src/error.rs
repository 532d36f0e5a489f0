//! Why an image was refused.

use std::io;
use std::path::{Path, PathBuf};

use crate::Size;

/// Bad input. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("cannot read {} ({cause}); check the path", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {} ({cause}); choose another output path", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("this is neither an ELF nor an SGXS image; build one with `samovar cargo build`")]
    Foreign,
    #[error("this ELF is not an SGX enclave; build it with `samovar cargo build`")]
    NotSgx,
    #[error(
        "this is {0}, and Samovar runs only Rust programs for x86_64-fortanix-unknown-sgx; run it with its \
         own tools, and compare it with Linux by `samovar bench command`"
    )]
    OtherSdk(&'static str),
    #[error("the ELF is truncated or damaged ({0}); build it again")]
    DamagedElf(String),
    #[error("the ELF cannot be an enclave: {0}")]
    UnsupportedElf(String),
    #[error(
        "the ELF has a segment of {0}, and there is not that much memory; shrink its static data, \
         or raise this process's limit"
    )]
    Memory(Size),
    #[error("the image is truncated or damaged ({0}); sign its ELF again")]
    DamagedImage(String),
    #[error("the image was not built by Rust for x86_64-fortanix-unknown-sgx; only those can run")]
    ForeignImage,
    #[error("{0}")]
    Settings(String),
    #[error("the signature (SIGSTRUCT) is not valid: {0}; sign the image again")]
    BadSignature(&'static str),
    #[error(
        "the signature (SIGSTRUCT) does not match the image: it is for MRENCLAVE {signed} and the \
         image measures {actual}; sign the image again with `samovar sign`"
    )]
    WrongSignature { signed: String, actual: String },
    #[error(
        "the image has {extension} instructions, which its signature (SIGSTRUCT) does not allow \
         (XFRM {signed:#x}); sign it with `samovar sign`, or with XFRM {needed:#x}"
    )]
    InstructionsNotAllowed { extension: &'static str, signed: u64, needed: u64 },
    #[error(
        "the key {0}; SGX needs an unencrypted PEM key from `samovar key new signing` or `openssl genrsa -3 3072`"
    )]
    BadKey(&'static str),
    #[error(
        "it is not that key's signature of this image; sign the bytes from --signing-data with \
         RSA, PKCS#1 v1.5 and SHA-256, and give the same ELF and options in both steps"
    )]
    ForeignSignature,
}

impl Error {
    pub(crate) fn read(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { path: path.to_owned(), cause }
    }

    pub(crate) fn write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}
