//! Which application a command is about.

use std::path::{Path, PathBuf};

use samovar_command::Result;
use samovar_command::input::{in_file, read_text};

use super::state::MARK;
use samovar_events_descriptor::{Descriptor, Kind, parse};

/// The options that name an application and its state file.
#[derive(clap::Args, Clone, Default)]
#[command(about = None, long_about = None)]
pub struct Target {
    /// The descriptor, in JSON or YAML; or a state file, which names it
    #[arg(value_name = "DESCRIPTOR")]
    pub path: PathBuf,
    /// The deployment's state, which holds keys [default: DESCRIPTOR.state]
    #[arg(long, value_name = "FILE")]
    pub result: Option<PathBuf>,
    /// Take every node to be of this type, from now on
    #[arg(long, value_name = "BACKEND")]
    pub on: Option<Kind>,
    /// Which nodes --on is about
    #[arg(long, value_name = "WHICH", default_value = "alike", requires = "on")]
    pub nodes: Nodes,
    /// Speak the original's protocol, which is not secure, to native nodes on this machine
    #[arg(long, conflicts_with = "on")]
    pub legacy: bool,
}

impl Target {
    /// The descriptor, its path, and that of the state.
    pub fn read(&self) -> Result<(Descriptor, PathBuf, PathBuf)> {
        let read = |path: &Path| parse(&read_text(path)?).map_err(in_file(path));
        let (mut path, mut value) = (self.path.clone(), read(&self.path)?);
        let mut state = self.result.clone().unwrap_or(path.with_added_extension("state"));
        if let (Some(_), Some(descriptor)) = (value.get(MARK), value["descriptor"].as_str()) {
            (state, path) = (self.path.clone(), self.path.with_file_name("").join(descriptor));
            value = read(&path)?;
        }
        let descriptor = Descriptor::from_value(&value).map_err(in_file(&path))?;
        descriptor
            .doubts
            .iter()
            .for_each(|it| samovar_host::warn(format_args!("{}", in_file(&path)(it.as_str()))));
        Ok((descriptor, path, state))
    }
}

/// Which nodes `--on` is about.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Nodes {
    /// Every node runs on the back end of --on
    #[default]
    Alike,
    /// Those of the types trustzone and sancus run on emulated boards
    Mixed,
}
