//! `samovar profile`.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::profile::Profile;
use samovar_command::{Error, Result, print};
use samovar_host::cost::CostModel;
use samovar_host::observe::Watch;

use super::image_options::{ImageOptions, check_fits};
use super::provision_options::ProvisionOptions;
use super::run::{to_result, with_name};
use samovar_command::files::OutputFile;
use samovar_options::{CostOption, Where};

#[derive(clap::Args)]
#[command(
    after_help = "The program's own output goes to standard error. Ctrl-C ends a server's profile."
)]
pub struct ProfileArgs {
    #[command(flatten)]
    image: ImageOptions,
    #[command(flatten)]
    place: Where,
    #[command(flatten)]
    provisions: ProvisionOptions,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Also write a flame graph of the processor time
    #[arg(long, value_name = "FILE.svg")]
    time_graph: Option<PathBuf>,
    /// Also write the samples in a file that speedscope opens
    #[arg(long, value_name = "FILE.json")]
    speedscope: Option<PathBuf>,
    /// Also write a flame graph of the exits
    #[arg(long, value_name = "FILE.svg", alias = "flamegraph", alias = "flame")]
    flame_graph: Option<PathBuf>,
    /// The program's arguments
    #[arg(last = true)]
    args: Vec<OsString>,
}

impl ProfileArgs {
    pub fn run(self) -> Result<()> {
        let (image, _) = self.image.open(|settings| check_fits(settings, self.place.on))?;
        let open = |path: &Option<PathBuf>| path.as_deref().map(OutputFile::new).transpose();
        let (flame_graph, time_graph) = (open(&self.flame_graph)?, open(&self.time_graph)?);
        let speedscope = open(&self.speedscope)?;
        // Transitions are counted and priced afterwards, so the run needs no padding, and the
        // price must not be zero.
        let chosen = self.place.cost.cost_model;
        let unpadded = chosen.unpadded();
        let price = if chosen.round_trip_ns > 0.0 { chosen } else { CostModel::default() };

        let enclave = Where { on: self.place.on, cost: CostOption { cost_model: unpadded } }
            .load(image)?
            .with_provisions(self.provisions.provisions());
        let image = enclave.image();
        let seen = enclave
            .observe(&with_name(&self.image.path, self.args), Watch::Profile)
            .map_err(Error::failed)?;
        let profile = Profile::new(&seen, &image, self.place.on, price);
        match self.json {
            true => print(serde_json::to_string_pretty(&profile).map_err(Error::failed)?),
            false => print(&profile),
        }
        if let Some(file) = flame_graph {
            file.write(profile.exit_graph().map_err(Error::failed)?)?;
        }
        if let Some(file) = time_graph {
            file.write(profile.time_graph().map_err(Error::failed)?)?;
        }
        if let Some(file) = speedscope {
            let name = self.image.path.file_name().unwrap_or_default().to_string_lossy();
            file.write(profile.speedscope(&name).to_string())?;
        }
        seen.outcome.map_or(Ok(()), to_result)
    }
}
