//! The image that a command is given.

use std::path::{Path, PathBuf};

use clap::Args;
use samovar_command::input::in_file;
use samovar_command::{Error, Result};
use samovar_image::{Image, ImageFile, Settings};
use samovar_project::{Package, SizeOptions};

/// Refuses an enclave that could not be loaded here, before it is hashed, which would take long.
pub fn check_fits(settings: &Settings, on: samovar_host::Backend) -> Result<()> {
    on.check_memory(settings.memory()).map_err(Error::usage)
}

/// An image to run or look at.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct ImageOptions {
    /// An SGXS file, with its .sig beside it, or an ELF from `samovar cargo build`
    #[arg(value_name = "IMAGE")]
    pub path: PathBuf,
    #[command(flatten)]
    sizes: SizeOptions,
    /// The ELF of an SGXS file, for function names [default: IMAGE without .sgxs, or with .elf]
    #[arg(long, value_name = "ELF")]
    symbols: Option<PathBuf>,
}

impl ImageOptions {
    /// The image, and whether it came with a signature. An ELF is signed with the built-in key,
    /// once `settle` has had the last word on its settings.
    pub fn open(&self, settle: impl FnOnce(&mut Settings) -> Result<()>) -> Result<(Image, bool)> {
        let path = &self.path;
        let (mut image, signed) = match ImageFile::open(path).map_err(in_file(path))? {
            ImageFile::Elf(elf) => {
                let defaults = Settings { debug: true, ..Settings::default() };
                let mut settings = self
                    .sizes
                    .settings(Package::of_program(path).as_ref(), defaults)
                    .map_err(Error::usage)?;
                settle(&mut settings)?;
                return Ok((Image::from_elf(elf, settings).map_err(in_file(path))?, false));
            }
            ImageFile::Sgxs { image, signed } => (*image, signed),
        };
        if !self.sizes.to_arguments().is_empty() {
            return Err(in_file(path)(
                "its sizes are part of its measurement; give them to `samovar sign`",
            ));
        }
        let mut attach = |elf: &Path| matches!(ImageFile::open(elf), Ok(ImageFile::Elf(elf)) if image.attach_symbols(&elf));
        match &self.symbols {
            Some(elf) if !attach(elf) => {
                return Err(in_file(elf)(
                    "it is not this image's ELF; give the one that was signed",
                ));
            }
            Some(_) => {}
            None => {
                _ = ["", "elf"]
                    .map(|it| path.with_extension(it))
                    .iter()
                    .any(|elf| elf != path && attach(elf))
            }
        }
        Ok((image, signed))
    }
}
