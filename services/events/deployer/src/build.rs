//! From a module in a descriptor to its stamped program.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use samovar_attest::Digest;
use samovar_command::{Error, Result};
use samovar_events_devices::trustzone;
use samovar_events_modules::WEB;
use samovar_events_node::boards::HasBoard;
use samovar_events_protocol::Stamp;
use serde_json::Value;

use super::Deployer;
use super::sources::{has_source, no_source};
use super::state::ModuleKey;
use samovar_events_descriptor::{Kind, Module};
use samovar_events_node::boards::explain;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Mode {
    Debug,
    Release,
}

/// The options that say how modules are built.
#[derive(clap::Args, Clone, Default)]
#[command(about = None, long_about = None)]
pub struct BuildOptions {
    /// Cargo's profile, for modules that have a folder; a debug build shows its host what it prints [default: release on sgx nodes, and debug on others]
    #[arg(long)]
    mode: Option<Mode>,
    /// Where the modules' folders are [default: the last one given, or else beside the descriptor]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
}

/// A program that is ready to load.
pub struct Built {
    pub program: &'static [u8],
    pub is_enclave: bool,
    pub heap_size: u64,
    pub mrenclave: Digest,
    /// The slot that it is for, and the key that it gets there.
    pub on_board: Option<(u8, ModuleKey)>,
}

impl Deployer {
    /// `key` goes into its stamp. On a board it takes another slot than an earlier instance,
    /// unless that `is_replaced`.
    pub fn build(&self, module: &str, key: [u8; 32], is_replaced: bool) -> Result<Built> {
        let module = self.descriptor.module(module)?;
        let kind = self.kind(&module.node)?;
        if let Some(board) = kind.board() {
            return self.build_for(board, module, key, is_replaced);
        }
        let (program, heap_size) = (&*self.stamped(module, key)?.leak(), module.heap_size);
        let is_enclave = kind != Kind::Native;
        let measured =
            is_enclave.then(|| samovar_events_node::launch(program, heap_size).mrenclave());
        let mrenclave = measured.transpose()?.unwrap_or(Digest([0; 32]));
        Ok(Built { program, is_enclave, heap_size, mrenclave, on_board: None })
    }

    pub(super) fn stamped(&self, module: &Module, key: [u8; 32]) -> Result<Vec<u8>> {
        let (mut program, name) = self.program(module, self.kind(&module.node)?)?;
        let places: Vec<_> = memchr::memmem::find_iter(&program, &Stamp::BLANK).collect();
        let [place] = places[..] else {
            let name = &module.name;
            return Err(Error::usage(format!(
                "the program of {name} is no module; make it with samovar_events_sdk::program!"
            )));
        };
        Stamp { key, name }.write(&mut program[place..]);
        Ok(program)
    }

    /// With the name for its stamp.
    fn program<'a>(&self, module: &'a Module, kind: Kind) -> Result<(Vec<u8>, &'a str)> {
        if has_source(&self.workspace(), module) {
            let path = match &module.binary {
                Some(binary) => self.workspace().join(binary),
                None => self.compile(module, kind)?,
            };
            let unreadable = |cause| {
                Error::usage(format!("cannot read {} ({cause}); check the path", path.display()))
            };
            let file = std::fs::metadata(&path).map_err(unreadable)?;
            if !file.is_file() || file.len() > samovar_events_node::LARGEST_PROGRAM as u64 {
                return Err(unreadable(std::io::Error::other("it is no file of up to 512 MiB")));
            }
            return Ok((std::fs::read(&path).map_err(unreadable)?, &module.name));
        }
        let name = samovar_events_modules::find(&module.folder).map(|it| it.name);
        let name = name.ok_or_else(|| no_source(&self.workspace(), module))?;
        let program = match (self.state.is_legacy, kind) {
            (true, _) if name == WEB => {
                return Err(Error::usage("the module web has no legacy form; leave --legacy out"));
            }
            (_, Kind::Trustzone) if name == WEB => {
                return Err(Error::usage("the module web needs sockets; give it another node"));
            }
            (true, _) => self.context.legacy.elf(),
            (_, Kind::Trustzone) => &trustzone::built_in().map_err(explain)?,
            (_, Kind::Native) => self.context.program.native(),
            _ => self.context.program.sgx(),
        };
        Ok((program.into(), name))
    }

    fn compile(&self, module: &Module, kind: Kind) -> Result<PathBuf> {
        let folder = self.workspace().join(&module.folder);
        if !folder.join("Cargo.toml").is_file() {
            return Err(Error::usage(format!(
                "{} is in C, which only a sancus node runs; give it one, or a crate as its `folder`",
                module.name
            )));
        }
        let (mut cargo, verb) = match kind {
            Kind::Trustzone => (trustzone::cargo_build().map_err(explain)?, &[][..]),
            Kind::Native => (Command::new("cargo"), &["build"][..]),
            _ => (
                Command::new(std::env::current_exe().map_err(Error::failed)?),
                &["cargo", "build"][..],
            ),
        };
        cargo.args(verb);
        let legacy = self.state.is_legacy.then(|| "samovar-events-sdk/legacy".into());
        let features: Vec<_> = module.features.iter().cloned().chain(legacy).collect();
        cargo.args([
            "--message-format=json-render-diagnostics",
            &format!("--features={}", features.join(",")),
        ]);
        let is_release = self.build.mode.map_or(kind == Kind::Sgx, |it| it == Mode::Release);
        cargo.args(is_release.then_some("--release"));
        let built = cargo.current_dir(folder).stderr(Stdio::inherit()).output();
        let built = built
            .map_err(|cause| Error::usage(format!("cannot start cargo ({cause}); install Rust")))?;
        let messages = serde_json::Deserializer::from_slice(&built.stdout)
            .into_iter::<Value>()
            .map_while(Result::ok);
        let programs: Vec<_> =
            messages.filter_map(|it| it["executable"].as_str().map(PathBuf::from)).collect();
        match (built.status.success(), &programs[..]) {
            (true, [program]) => Ok(program.clone()),
            (true, _) => Err(Error::usage(format!(
                "{} builds {} programs; give it one",
                module.folder,
                programs.len()
            ))),
            (false, _) => Err(Error::failed(format!(
                "{} does not build; see cargo's message above",
                module.name
            ))),
        }
    }
}
