//! Which application a command is about.

use std::path::{Path, PathBuf};

use samovar_command::input::{in_file, read_text};
use samovar_command::{Error, Result};

use super::state::{MARK, State};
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
    /// Take every node to be of this type, for the modules that this loads
    #[arg(long, value_name = "BACKEND")]
    pub on: Option<Kind>,
    /// Which nodes --on is about
    #[arg(long, value_name = "WHICH", default_value = "alike", requires = "on")]
    pub nodes: Nodes,
    /// Speak the original's protocol, which is not secure, to native nodes on this machine
    #[arg(long, conflicts_with = "on")]
    pub legacy: bool,
    /// What the command is about to do.
    #[arg(skip)]
    pub purpose: Purpose,
}

/// What a command does with the modules that the state names.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    /// It works with those that are loaded.
    #[default]
    Use,
    /// It stays running, and loads again those that end.
    Watch,
    /// It loads more.
    Deploy,
    /// It starts this machine's nodes afresh, so their modules are gone.
    Restart,
}

impl Target {
    /// The descriptor, its path, and that of the state.
    pub fn read(&self) -> Result<(Descriptor, PathBuf, PathBuf)> {
        let read = |path: &Path| parse(&read_text(path)?, path).map_err(in_file(path));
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

    /// Puts into `state` what the nodes are taken to be. An earlier `--on` or `--legacy` holds only
    /// for as long as the modules that were loaded under it, and is never applied in silence.
    pub(crate) fn choose_nodes(&self, descriptor: &Descriptor, state: &mut State) -> Result<()> {
        let asked = (self.legacy, self.on, self.nodes == Nodes::Mixed);
        let kept = (state.is_legacy, state.on, state.is_mixed);
        if state.modules.is_empty()
            || self.purpose == Purpose::Restart && !state.runs_elsewhere(descriptor)
        {
            (state.is_legacy, state.on, state.is_mixed) = asked;
        } else if asked == (false, None, false) {
            self.check_may_go_on(descriptor, state)?;
        } else if asked != kept {
            return Err(Error::usage(
                "it was deployed with another --on, --nodes or --legacy; run `reset` first",
            ));
        }
        if state.is_legacy {
            samovar_events_node::legacy::warn();
        }
        Ok(())
    }

    /// For a command that does not repeat the choice under which the modules were loaded.
    fn check_may_go_on(&self, descriptor: &Descriptor, state: &State) -> Result<()> {
        let choice = match state.on.filter(|it| *it != Kind::Sgx) {
            _ if !descriptor.nodes.iter().any(|it| it.kind == Kind::Sgx) => return Ok(()),
            _ if state.is_legacy => "--legacy".into(),
            Some(kind) => format!("--on {}", kind.name()),
            None => return Ok(()),
        };
        let fact =
            format!("nodes of the type sgx were deployed with {choice}, which protects nothing");
        if matches!(self.purpose, Purpose::Deploy | Purpose::Restart) {
            return Err(Error::usage(format!(
                "{fact}; give that again, or run `reset` to leave it"
            )));
        }
        samovar_host::warn(format_args!("{fact}"));
        Ok(())
    }
}

pub(crate) fn read_descriptor(path: &Path) -> Result<Descriptor> {
    parse(&read_text(path)?, path).and_then(|it| Descriptor::from_value(&it)).map_err(in_file(path))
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
