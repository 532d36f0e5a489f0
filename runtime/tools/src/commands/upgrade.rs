//! `samovar upgrade`.

use std::path::{Path, PathBuf};

use samovar_attest::{Digest, Release, TCB_EVALUATION_FLOOR, TcbStatus};
use samovar_command::Result;
use samovar_command::input::{self, in_file};
use samovar_image::ImageFile;

use super::key::upgrade_key;
use samovar_command::files;

#[derive(clap::Subcommand)]
pub enum UpgradeCommand {
    /// Sign the approval with which one release hands its data key to another
    Approve(ApproveArgs),
}

#[derive(clap::Args)]
pub struct ApproveArgs {
    /// The upgrade key that the policy names
    #[arg(long, value_name = "PEM")]
    key: PathBuf,
    /// The release that has the data: its SGXS file, or its MRENCLAVE
    #[arg(long, value_name = "IMAGE|HEX")]
    from: PathBuf,
    /// The release that is to have it
    #[arg(long, value_name = "IMAGE|HEX")]
    to: PathBuf,
    /// The old release's settings, from `samovar policy hash`
    #[arg(long, value_name = "HEX")]
    settings_hash: Digest,
    /// The new release's settings [default: the same]
    #[arg(long, value_name = "HEX")]
    new_settings_hash: Option<Digest>,
    /// The generation of the old release's data key, which a service's `upgrade` command prints
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    generation: u32,
    /// A TCB state for both ends to accept besides their policies'; may be repeated
    #[arg(long, value_name = "STATUS", value_delimiter = ',')]
    allow_tcb: Vec<TcbStatus>,
    /// The least TCB evaluation number, for an end whose policy has a lower one
    #[arg(long, value_name = "N", default_value_t = TCB_EVALUATION_FLOOR)]
    min_tcb_evaluation: u32,
    /// Where to write the approval, which is no secret [default: standard output]
    #[arg(short, long, alias = "out", value_name = "FILE")]
    output: Option<PathBuf>,
}

impl UpgradeCommand {
    pub fn run(self) -> Result<()> {
        let Self::Approve(args) = self;
        let key = upgrade_key(&input::read(&args.key)?).map_err(in_file(&args.key))?;
        let from =
            Release { mrenclave: measurement(&args.from)?, settings_hash: args.settings_hash };
        let settings_hash = args.new_settings_hash.unwrap_or(args.settings_hash);
        let to = Release { mrenclave: measurement(&args.to)?, settings_hash };
        let allow_tcb = args.allow_tcb.into_iter().collect();
        let approval =
            key.approve_generation(from, to, args.generation, allow_tcb, args.min_tcb_evaluation);
        let inputs = [&args.key, &args.from, &args.to].map(|it| Some(it.as_path()));
        files::write_or_print(args.output.as_deref(), inputs, &approval.to_json())
    }
}

fn measurement(image: &Path) -> Result<Digest> {
    if let Ok(digest) = image.to_string_lossy().parse() {
        return Ok(digest);
    }
    match ImageFile::open(image).map_err(in_file(image))? {
        ImageFile::Sgxs { image, .. } => Ok(Digest(image.mrenclave())),
        ImageFile::Elf(_) => {
            Err(in_file(image)("an ELF has no measurement; give the SGXS file from `samovar sign`"))
        }
    }
}
