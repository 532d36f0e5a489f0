//! `samovar cargo` and `samovar env`, and the runner that cargo calls back.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::Args;
use samovar_command::input::in_file;
use samovar_command::text::shell_word;
use samovar_command::{Context, Error, Result, print};
use samovar_image::{Image, ImageFile, Settings};
use samovar_project::{CodegenOptions, Environment, Package, SizeOptions};

use super::image_options::check_fits;
use super::run::to_the_end;
use samovar_options::Where;

pub const RUNNER: &str = "cargo-runner";

#[derive(Args)]
pub struct EnvArgs {
    #[command(flatten)]
    codegen: CodegenOptions,
    #[command(flatten)]
    sizes: SizeOptions,
    #[command(flatten)]
    place: Where,
}

impl EnvArgs {
    fn environment(self) -> Result<Environment> {
        let mut arguments = vec![RUNNER.into(), format!("--on={}", self.place.on)];
        arguments.extend(self.sizes.to_arguments());
        let samovar = env::current_exe().map_err(Error::failed)?;
        let codegen = self.codegen.codegen();
        let mut environment =
            Environment::new(&codegen, &samovar, &arguments).map_err(Error::usage)?;
        environment.0.push(("SAMOVAR_COST_MODEL", self.place.cost.cost_model.to_json().into()));
        Ok(environment)
    }

    pub fn run(self) -> Result<()> {
        for (name, value) in self.environment()?.0 {
            print(format_args!("export {name}={}", shell_word(&value.to_string_lossy())));
        }
        Ok(())
    }
}

#[derive(Args)]
pub struct CargoArgs {
    #[command(flatten)]
    settings: EnvArgs,
    /// Cargo's command and its arguments: build, run, test, check, clippy, …
    #[arg(
        required = true,
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "CARGO_ARGS"
    )]
    cargo: Vec<OsString>,
}

impl CargoArgs {
    /// Becomes cargo, so that its status and its signals are the command's own.
    pub fn run(self) -> Result<()> {
        if let Some(toolchain) = self.cargo[0].to_string_lossy().strip_prefix('+') {
            return Err(Error::usage(format!(
                "choose a toolchain with RUSTUP_TOOLCHAIN={toolchain}"
            )));
        }
        let cause =
            Command::new("cargo").args(self.cargo).envs(self.settings.environment()?.0).exec();
        Err(Error::usage(
            Context::aside("cannot start cargo", cause)
                .remedy("install Rust from https://rustup.rs"),
        ))
    }
}

/// Lets Samovar's options stand anywhere among cargo's, up to a `--`.
pub fn own_options_first(arguments: Vec<OsString>) -> Vec<OsString> {
    if arguments.get(1).is_none_or(|command| command != "cargo") {
        return arguments;
    }
    let options = EnvArgs::augment_args(clap::Command::new("env"));
    let mut arguments = arguments.into_iter();
    let (mut ours, mut cargos): (Vec<_>, Vec<_>) =
        (arguments.by_ref().take(2).collect(), Vec::new());
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy().into_owned();
        let name = text.strip_prefix("--").and_then(|option| option.split('=').next());
        if name.is_some() && options.get_arguments().any(|option| option.get_long() == name) {
            ours.push(argument);
            ours.extend(arguments.by_ref().take(usize::from(!text.contains('='))));
        } else {
            cargos.push(argument);
            if text == "--" {
                cargos.extend(arguments.by_ref());
            }
        }
    }
    [ours, cargos].concat()
}

#[derive(Args)]
pub struct RunnerArgs {
    #[command(flatten)]
    sizes: SizeOptions,
    #[command(flatten)]
    place: Where,
    /// The ELF, and then its arguments
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<OsString>,
}

impl RunnerArgs {
    pub fn run(mut self) -> Result<ExitCode> {
        let path = PathBuf::from(self.command.remove(0));
        let ImageFile::Elf(elf) = ImageFile::open(&path).map_err(in_file(&path))? else {
            return Err(in_file(&path)("it is not an ELF; run it with `samovar run`"));
        };
        let is_test = path.parent().is_some_and(|folder| folder.ends_with("deps"));
        let mut defaults = Settings { debug: true, ..Settings::default() };
        if is_test {
            // Tests are written for Linux, where nobody thinks about these limits.
            defaults =
                Settings { heap_size: 256 << 20, stack_size: 2 << 20, threads: 64, ..defaults };
        }
        let manifest =
            env::var_os("CARGO_MANIFEST_DIR").map(|folder| Path::new(&folder).join("Cargo.toml"));
        let package =
            manifest.map(|it| Package::of_manifest(&it)).transpose().map_err(Error::usage)?;
        let settings =
            self.sizes.settings(package.flatten().as_ref(), defaults).map_err(Error::usage)?;
        check_fits(&settings)?;
        let image = Image::from_elf(elf, settings);
        match to_the_end(self.place.load(image.map_err(in_file(&path))?)?, &path, self.command) {
            // The ABI carries only "failure", and not the status of the test harness.
            Err(Error::Failed(why)) if is_test => Err(Error::TestsFailed(why)),
            outcome => outcome.map(|()| ExitCode::SUCCESS),
        }
    }
}
