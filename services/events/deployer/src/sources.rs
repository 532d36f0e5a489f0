//! Whether a module is the user's own code or a built-in one, and whether that can be what is meant.

use std::path::{Path, PathBuf};

use samovar_command::{Error, Result};
use samovar_events_descriptor::{Descriptor, Module, unknown};
use samovar_events_modules::{BuiltIn, find};
use samovar_events_node::boards::HasBoard;

use super::Deployer;

/// The search for a forgotten workspace goes this deep, and looks at this many files and folders.
const DEPTH: usize = 3;
const MOST_ENTRIES: usize = 20_000;

/// Whether the module has code of its own.
pub(super) fn has_source(workspace: &Path, module: &Module) -> bool {
    module.binary.is_some()
        || workspace.join(&module.folder).join("Cargo.toml").is_file()
        || module.files.iter().any(|it| workspace.join(it).is_file())
}

fn built_in(workspace: &Path, module: &Module) -> Option<&'static BuiltIn> {
    find(&module.folder).filter(|_| !has_source(workspace, module))
}

pub(super) fn no_source(workspace: &Path, module: &Module) -> Error {
    Error::usage(format!(
        "{} has no Cargo.toml; give the --workspace that holds {}, or name a built-in module",
        workspace.join(&module.folder).display(),
        module.folder
    ))
}

/// Returns a module that is neither in the workspace nor built in. If there is one, the others'
/// code is likely to be elsewhere too.
pub fn unknown_source<'a>(descriptor: &'a Descriptor, workspace: &Path) -> Option<&'a Module> {
    descriptor.modules.iter().find(|it| !has_source(workspace, it) && find(&it.folder).is_none())
}

/// Returns each endpoint that the descriptor names and that its built-in module lacks, as the
/// module's name and a message.
pub fn mistakes_in_built_ins(descriptor: &Descriptor, workspace: &Path) -> Vec<(String, String)> {
    let ports = descriptor.connections.iter().flat_map(|it| it.from.iter().chain([&it.to]));
    let ports = ports.chain(descriptor.periodic.iter().map(|it| &it.entry));
    let mistakes = ports.filter_map(|port| {
        let built_in = built_in(workspace, descriptor.module(&port.module).ok()?)?;
        let names = Some((built_in.application)().names());
        let names = names.filter(|it| it.find(port.role, &port.name).is_none())?;
        let unknown = unknown(&port.role.to_string(), &port.name, names.of(port.role));
        Some((port.module.clone(), format!("in the built-in {} {unknown}", built_in.name)))
    });
    mistakes.collect()
}

/// Returns the workspace of a crate near `root` that has the module's folder and uses the SDK.
fn workspace_near(root: &Path, module: &Module) -> Option<PathBuf> {
    let is_plain = |it: &walkdir::DirEntry| {
        it.file_name() != "target" && !it.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = walkdir::WalkDir::new(root).max_depth(DEPTH - 1).into_iter();
    let entries = entries.filter_entry(|it| it.depth() == 0 || is_plain(it)).take(MOST_ENTRIES);
    entries.flatten().map(walkdir::DirEntry::into_path).find(|folder| {
        let manifest = std::fs::read_to_string(folder.join(&module.folder).join("Cargo.toml"));
        manifest.is_ok_and(|it| it.contains("samovar-events-sdk"))
    })
}

impl Deployer {
    pub(super) fn workspace(&self) -> PathBuf {
        self.state.workspace.clone().unwrap_or_else(|| self.path.with_file_name(""))
    }

    /// Says where the modules' folders are, for this command and those that follow.
    pub fn set_workspace(&mut self, workspace: &Path) -> Result<()> {
        let found = workspace.canonicalize().ok().filter(|it| it.is_dir()).ok_or_else(|| {
            Error::usage(format!("there is no folder {}; check --workspace", workspace.display()))
        })?;
        self.state.workspace = Some(found);
        Ok(())
    }

    /// Returns the name of the built-in module that stands for this one, if any does.
    pub(super) fn built_in(&self, module: &str) -> Result<Option<&'static str>> {
        Ok(built_in(&self.workspace(), self.descriptor.module(module)?).map(|it| it.name))
    }

    /// Refuses modules that cannot be built as they are described, before any is loaded. A built-in
    /// module stands in only where nothing shows that the user's own was meant.
    pub fn check_sources(&self, modules: impl IntoIterator<Item = String>) -> Result<()> {
        let workspace = self.workspace();
        let stranger =
            unknown_source(&self.descriptor, &workspace).filter(|it| it.files.is_empty());
        let mistakes = mistakes_in_built_ins(&self.descriptor, &workspace);
        for name in modules {
            let module = self.descriptor.module(&name)?;
            let is_on_board = self.kind(&module.node)?.board().is_some();
            if module.keeps_state && (is_on_board || self.state.is_legacy) {
                return Err(Error::usage(format!(
                    "{name} has `keep_state`, which boards and the legacy protocol lack; remove it, or choose another node"
                )));
            }
            if built_in(&workspace, module).is_none() {
                continue;
            }
            if let Some((_, mistake)) = mistakes.iter().find(|it| it.0 == name) {
                return Err(Error::usage(format!(
                    "if {name} is your own module, give the --workspace that holds it; {mistake}"
                )));
            }
            if self.state.workspace.is_none() {
                stranger.map_or(Ok(()), |it| Err(no_source(&workspace, it)))?;
                let near = |root: &Path| workspace_near(root, module);
                if let Some(found) = near(Path::new(".")).or_else(|| near(&workspace)) {
                    return Err(Error::usage(format!(
                        "{name} may be yours or the built-in one; give --workspace {} for yours, or --workspace {} for the built-in one",
                        found.display(),
                        workspace.display()
                    )));
                }
            }
        }
        Ok(())
    }
}
