//! The variants that take part.

use std::cell::OnceCell;
use std::rc::Rc;
use std::time::Duration;

use samovar_command::Result;
use samovar_lab::results::Skipped;
use samovar_lab::{Description, Request, Runner};
use samovar_runtimes::{Catalogue, Commands, Kind};

use super::arguments::Arguments;
use crate::other::Other;
use samovar_keys::SelfSigned;

/// A variant, which all cases share.
pub(super) struct Subject {
    pub name: String,
    pub runtime: Runtime,
}

pub(super) enum Runtime {
    Backend(String),
    Other(Box<Commands>, OnceCell<Result<Box<Other>>>),
}

impl Subject {
    /// Builds it for the first case that asks, which is told how long that took.
    pub fn prepare(&self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        let Runtime::Other(commands, built) = &self.runtime else { return Ok(None) };
        let mut time = None;
        let built = built.get_or_init(|| {
            let pair = SelfSigned::new(&["localhost".into()], 365)?.into_key_pair();
            let other = Other::new(*commands.clone(), &pair)?;
            time = other.build(runner)?;
            Ok(other.into())
        });
        built.as_ref().map(|_| time).map_err(Clone::clone)
    }
}

/// Those that were asked for and can run here. `description` gets their notes, and why each
/// other one cannot. Unless more is asked for, they are the back ends.
pub(super) fn choose(
    request: &Request<'_>,
    description: &mut Description,
) -> Result<Vec<Rc<Subject>>> {
    let Arguments { all, on, variant_file, .. } = request.arguments()?;
    let backends = request.launcher.backends();
    let catalogue = Catalogue::new(&variant_file, backends.iter().any(|it| it == "sgx"))?;
    on.iter().try_for_each(|name| catalogue.find(name).map(drop))?;
    let from_files: Vec<_> = variant_file.iter().map(|it| Catalogue::name_of(it)).collect();
    let asked_for = if on.is_empty() { from_files } else { on };
    let mut subjects = Vec::new();
    for recipe in catalogue.0 {
        let name = recipe.name;
        let runtime = match recipe.kind {
            Kind::Backend(backend) => {
                let mut skipped = description.skipped.iter();
                if let Some(it) = skipped.find(|it| it.what == backend && name != backend) {
                    description.skipped.push(Skipped::new(&name, &it.why));
                }
                if !backends.contains(&backend) {
                    continue;
                }
                let note = description.variant_notes.get(&backend).cloned();
                description.variant_notes.extend(note.map(|note| (name.clone(), note)));
                Runtime::Backend(backend)
            }
            Kind::Commands(_) if !all && !asked_for.contains(&name) => continue,
            Kind::Commands(commands) => {
                if let Some(why) = commands.missing() {
                    description.skipped.push(Skipped::new(name, why));
                    continue;
                }
                description
                    .variant_notes
                    .extend(commands.note.clone().map(|it| (name.clone(), it)));
                Runtime::Other(commands, OnceCell::new())
            }
        };
        subjects.push(Rc::new(Subject { name, runtime }));
    }
    Ok(subjects)
}
