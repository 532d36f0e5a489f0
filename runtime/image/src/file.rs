//! Images on disk: `NAME.sgxs` with `NAME.sig` beside it, as Fortanix's tools keep them.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use samovar_durable::{Readers, Staged};

use crate::{Error, Image, Layout, Signature, sgxs};

/// What a file given as an image turned out to be.
#[derive(Debug)]
pub enum ImageFile {
    /// An ELF, which still needs its settings.
    Elf(Vec<u8>),
    /// An SGXS image.
    Sgxs {
        /// The image.
        image: Box<Image>,
        /// Whether it had a signature. If not, it was given one by the built-in key.
        signed: bool,
    },
}

impl ImageFile {
    /// Reads a file, telling its kind by its content.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let bytes = read_known(path)?;
        if !bytes.starts_with(sgxs::MAGIC) {
            return Ok(Self::Elf(bytes));
        }
        let signature = match signature_path(path) {
            path if path.exists() => Some(Signature::parse(&read_at_most(&path, 4096)?)?),
            _ => None,
        };
        let signed = signature.is_some();
        let image = Image::from_layout(Layout::read_sgxs(&bytes)?, signature)?;
        Ok(Self::Sgxs { image: Box::new(image), signed })
    }
}

/// Where the signature of the image at `path` is kept.
pub fn signature_path(path: &Path) -> PathBuf {
    path.with_extension("sig")
}

impl Image {
    /// Writes the SGXS file and its signature. A failure leaves earlier files as they were.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        let signature_path = signature_path(path);
        if signature_path == path {
            let cause = io::Error::other("that is its signature's name");
            return Err(Error::write(path)(cause));
        }
        let signature = self.signature().sigstruct().as_ref();
        let staged = [
            (stage(path, |file| self.layout().write_sgxs(file))?, path),
            (stage(&signature_path, |file| file.write_all(signature))?, &signature_path),
        ];
        for (file, path) in staged {
            file.replace().map_err(Error::write(path))?;
        }
        Ok(())
    }
}

/// Writes a file that can take the place of `path` in one step.
fn stage(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<Staged, Error> {
    let staged = || {
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        Staged::new(path, Readers::Any, write)
    };
    staged().map_err(Error::write(path))
}

/// Reads a whole ELF or SGXS file, and only the start of anything else, which may be endless.
fn read_known(path: &Path) -> Result<Vec<u8>, Error> {
    let mut file = File::open(path).map_err(Error::read(path))?;
    let mut bytes = Vec::new();
    (&mut file).take(8).read_to_end(&mut bytes).map_err(Error::read(path))?;
    if !bytes.starts_with(sgxs::MAGIC) && !bytes.starts_with(&object::elf::ELFMAG) {
        let is_gramines =
            [".manifest.sgx", ".manifest"].iter().any(|it| path.to_string_lossy().ends_with(it));
        return Err(if is_gramines {
            Error::OtherSdk("the manifest of a Gramine enclave")
        } else {
            Error::Foreign
        });
    }
    file.read_to_end(&mut bytes).map_err(Error::read(path))?;
    Ok(bytes)
}

/// Reads into one allocation, so that a caller can wipe every copy.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::with_capacity(usize::try_from(limit).unwrap_or(0) + 1);
    let read = File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    read.map_err(Error::read(path))?;
    Ok(bytes)
}
