//! `samovar sign`.

use std::path::PathBuf;

use samovar_command::input::{self, in_file};
use samovar_command::{Error, Result, print};
use samovar_image::{
    Image, ImageFile, Product, Settings, Signer, SigningKey, Unsigned, signature_path,
};
use samovar_project::{Package, SizeOptions};
use samovar_system::declared::Entry;

use super::inspect::Description;
use samovar_command::files;

#[derive(clap::Args)]
pub struct SignArgs {
    /// An ELF from `samovar cargo build`
    elf: PathBuf,
    /// The image to write; its signature goes beside it as .sig [default: ELF.sgxs]
    #[arg(short, long, alias = "out", value_name = "IMAGE.sgxs")]
    output: Option<PathBuf>,
    #[command(flatten)]
    sizes: SizeOptions,
    /// Make a debug image: its panics print, and it keeps no secret
    #[arg(long)]
    debug: bool,
    /// An RSA-3072 key with exponent 3 [default: the built-in key, which is public]
    #[arg(long, value_name = "PEM")]
    key: Option<PathBuf>,
    /// Which of the signer's products this is (ISVPRODID)
    #[arg(long, value_name = "N", default_value_t)]
    product_id: u16,
    /// Its security version (ISVSVN)
    #[arg(long, value_name = "N", default_value_t)]
    svn: u16,
    /// For a key in an HSM, step 1: write the bytes to sign, and no image
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "signature", "output"])]
    signing_data: Option<PathBuf>,
    /// Step 2, with the same ELF and options: the HSM's signature of those bytes
    #[arg(long, value_name = "FILE", requires = "public_key", conflicts_with = "key")]
    signature: Option<PathBuf>,
    /// Step 2: the public half of the HSM's key
    #[arg(long, value_name = "PEM", requires = "signature")]
    public_key: Option<PathBuf>,
}

impl SignArgs {
    pub fn run(self) -> Result<()> {
        let path = &self.elf;
        let ImageFile::Elf(elf) = ImageFile::open(path).map_err(in_file(path))? else {
            return Err(in_file(path)("it is an SGXS image already; give its ELF"));
        };
        let key = match &self.key {
            Some(path) => SigningKey::open(path).map_err(in_file(path))?,
            None => SigningKey::built_in(),
        };
        let output = self.output.clone().unwrap_or_else(|| path.with_added_extension("sgxs"));
        let inputs =
            [Some(path), self.key.as_ref(), self.signature.as_ref(), self.public_key.as_ref()];
        let outputs = match &self.signing_data {
            Some(data) => vec![data.clone()],
            None => vec![output.clone(), signature_path(&output)],
        };
        for written in outputs {
            files::check_not_an_input(&written, inputs.map(|it| it.map(PathBuf::as_path)))?;
        }
        // Only the flag makes a debug image, so that none is released by accident.
        let settings = self
            .sizes
            .settings(Package::of_program(path).as_ref(), Settings::default())
            .map_err(Error::usage)?;
        let settings = Settings { debug: self.debug, ..settings };
        let product = Product { id: self.product_id, svn: self.svn };
        let mut image = Image::sign(elf, settings, product, &key).map_err(in_file(path))?;
        let is_sealed_to_signer = |it| matches!(it, Entry::Sealed(it) if it.to_signer);
        let is_built_in =
            self.key.is_none() && self.signature.is_none() && self.signing_data.is_none();
        if is_built_in && !self.debug && samovar_host::declarations(&image).any(is_sealed_to_signer)
        {
            return Err(Error::usage(
                "its sealed folder is sealed to the signer, and anyone can sign with the built-in key; give a --key of your own",
            ));
        }
        let unsigned = Unsigned::new(image.mrenclave(), self.debug, product);
        if let Some(data) = &self.signing_data {
            files::write(data, &unsigned.signing_data())?;
            print(format_args!("MRENCLAVE {}", hex::encode(image.mrenclave())));
            return Ok(());
        }
        if let (Some(signature), Some(key)) = (&self.signature, &self.public_key) {
            let signer = Signer::from_pem(&input::read(key)?).map_err(in_file(key))?;
            let complete = unsigned.complete(&signer, &input::read_binary(signature)?);
            image = complete.and_then(|it| image.with_signature(it)).map_err(in_file(signature))?;
        }
        image.save(&output).map_err(in_file(&output))?;
        print(Description::new(&image, true));
        Ok(())
    }
}
