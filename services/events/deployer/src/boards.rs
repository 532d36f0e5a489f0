//! What differs for modules on TrustZone and Sancus: their programs and their slots.

use std::path::PathBuf;

use samovar_attest::Digest;
use samovar_command::{Error, Result};
use samovar_events_devices::sancus::{self, Source};
use samovar_events_devices::{Board, Program, SLOTS, Vendor, slot_of, trustzone};

use super::Deployer;
use super::build::Built;
use super::sources::has_source;
use super::state::ModuleKey;
use samovar_events_descriptor::Module;
use samovar_events_node::boards::{explain, key_for};

impl Deployer {
    /// The slots on a module's node that no instance has, but perhaps its own that `is_replaced`.
    fn free_slots(&self, module: &Module, is_replaced: bool) -> Vec<u8> {
        let others =
            self.state.modules.values().filter(|it| !is_replaced || it.name != module.name);
        let others = others.map(|it| (&it.node, it.number));
        let all = others.chain(self.state.strays.iter().map(|(node, number)| (node, *number)));
        let taken = Vec::from_iter(all.filter(|it| *it.0 == module.node).map(|it| slot_of(it.1)));
        (0..SLOTS).filter(|slot| !taken.contains(slot)).collect()
    }

    fn vendor(&self, node: &str, board: Board) -> Result<Vendor> {
        let node = self.descriptor.node(node)?;
        let key = |field, key| key_for(board, &format!("the {field} of {}", node.name), key);
        Ok(match &node.vendor_key {
            Some(given) => Vendor { id: node.vendor_id, key: key("vendor_key", Some(given))? },
            None => board.vendor(&key("node_key", node.node_key.as_ref())?, node.vendor_id),
        })
    }

    /// `key` goes into its stamp, where it has one.
    pub(super) fn build_for(
        &self,
        board: Board,
        module: &Module,
        key: [u8; 32],
        is_replaced: bool,
    ) -> Result<Built> {
        let (vendor, free) =
            (self.vendor(&module.node, board)?, self.free_slots(module, is_replaced));
        let Some(&last) = free.last() else {
            let node = &module.node;
            return Err(Error::usage(format!(
                "{node} has the {SLOTS} modules that a board holds; give {} another node",
                module.name
            )));
        };
        board.check().map_err(explain)?;
        let built = match board {
            Board::TrustZone => {
                trustzone::program(&self.stamped(module, key)?, &vendor).map(|it| (it, last))
            }
            Board::Sancus => {
                let files = Vec::from_iter(module.files.iter().map(|it| self.workspace().join(it)));
                sancus::build(self.source_in_c(module, &files)?, &vendor, &free)
            }
        };
        let (Program { bytes, measurement, key }, slot) =
            built.map_err(|cause| match explain(cause) {
                Error::Usage(cause) => Error::usage(format!("{}: {cause}", module.name)),
                cause => Error::failed(format!("{} does not build: {cause}", module.name)),
            })?;
        Ok(Built {
            program: bytes.leak(),
            is_enclave: true,
            heap_size: 0,
            mrenclave: Digest(measurement),
            on_board: Some((slot, ModuleKey { cipher: board.cipher(), key })),
        })
    }

    fn source_in_c<'a>(&self, module: &'a Module, files: &'a [PathBuf]) -> Result<Source<'a>> {
        let built_in = samovar_events_modules::find(&module.folder).map(|it| it.name);
        let built_in = built_in
            .filter(|it| sancus::has_built_in(it) && !has_source(&self.workspace(), module));
        match (built_in, files.iter().find(|it| !it.is_file())) {
            (Some(name), missing) => {
                missing.inspect(|it| {
                    samovar_host::warn(format_args!(
                        "there is no {}, so the built-in {name} is used",
                        it.display()
                    ))
                });
                Ok(Source::BuiltIn(name))
            }
            (None, Some(missing)) => {
                Err(Error::usage(format!("there is no file {}; check `files`", missing.display())))
            }
            (None, None) if files.is_empty() => Err(Error::usage(format!(
                "{} is for Sancus, which runs C; name its `files`",
                module.name
            ))),
            (None, None) => Ok(Source::Files(files, &module.cflags)),
        }
    }
}
