//! `samovar cargo` and `samovar env`, and the runner that cargo calls back.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use clap::Args;
use samovar_command::input::in_file;
use samovar_command::text::shell_word;
use samovar_command::{Context, Error, Result, print};
use samovar_host::observe::Peaks;
use samovar_image::{Image, ImageFile, Settings, Size};
use samovar_project::{CodegenOptions, Environment, Failures, Package, SizeOptions, wrapper};

use super::image_options::check_fits;
use super::provision_options::{ProvisionOptions, SEALED_VARIABLE, STREAMS_VARIABLE};
use super::run::{to_result, to_the_end, with_name};
use samovar_options::Where;

pub const RUNNER: &str = "cargo-runner";

/// Cargo's status when a build or a test fails.
const BUILD_FAILED: i32 = 101;

#[derive(Args)]
pub struct EnvArgs {
    #[command(flatten)]
    codegen: CodegenOptions,
    #[command(flatten)]
    sizes: SizeOptions,
    #[command(flatten)]
    place: Where,
    #[command(flatten)]
    provisions: ProvisionOptions,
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
        let ProvisionOptions { stream, sealed_dir } = self.provisions;
        let streams = Vec::from_iter(stream.iter().map(ToString::to_string)).join("\n");
        environment.0.extend((!stream.is_empty()).then(|| (STREAMS_VARIABLE, streams.into())));
        let sealed_dir = sealed_dir.map(std::path::absolute).transpose().map_err(Error::usage)?;
        environment.0.extend(sealed_dir.map(|it| (SEALED_VARIABLE, it.into())));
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
    /// Cargo's status and signals are the command's own. A failed build ends with a remedy.
    pub fn run(self) -> Result<ExitCode> {
        if let Some(toolchain) = self.cargo[0].to_string_lossy().strip_prefix('+') {
            return Err(Error::usage(format!(
                "choose a toolchain with RUSTUP_TOOLCHAIN={toolchain}"
            )));
        }
        let environment = self.settings.environment()?;
        let (failures, mut cargo) =
            (Failures::new().map_err(Error::failed)?, Command::new("cargo"));
        cargo.args(&self.cargo).envs(environment.0).envs([failures.variable()]);
        let status = samovar_host::run_in_place(&mut cargo).map_err(|cause| {
            Error::usage(
                Context::aside("cannot start cargo", cause)
                    .remedy("install Rust from https://rustup.rs"),
            )
        })?;
        if status.code() == Some(BUILD_FAILED)
            && let Some(remedy) = failures.remedy(manifest_among(&self.cargo).as_deref())
        {
            samovar_command::tell(format!("samovar: {remedy}"));
        }
        drop(failures);
        Ok(samovar_host::end_as(status))
    }
}

fn manifest_among(arguments: &[OsString]) -> Option<PathBuf> {
    let mut words = arguments
        .iter()
        .flat_map(|it| it.to_str())
        .flat_map(|it| it.splitn(1 + usize::from(it.starts_with("--")), '='));
    words.find(|it| *it == "--manifest-path").and(words.next()).map(PathBuf::from)
}

/// If cargo has started this process as its wrapper of rustc, does that job.
pub fn wrap_compiler(arguments: &[OsString]) -> Option<Result<ExitCode>> {
    wrapper::is_called(arguments)
        .then(|| wrapper::run(arguments[1..].into()).map(ExitCode::from).map_err(Error::usage))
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
    #[command(flatten)]
    provisions: ProvisionOptions,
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
        Failures::note_built();
        let folder = env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
        let package = folder.as_ref().map(|it| Package::of_manifest(&it.join("Cargo.toml")));
        let package = package.transpose().map_err(Error::usage)?.flatten();
        let settings =
            |defaults| self.sizes.settings(package.as_ref(), defaults).map_err(Error::usage);
        let load = |settings| {
            check_fits(&settings, self.place.on)?;
            self.place.load(Image::from_elf(elf, settings).map_err(in_file(&path))?)
        };
        let shipped = settings(Settings { debug: true, ..Settings::default() })?;
        let is_test = path.parent().is_some_and(|folder| folder.ends_with("deps"));
        // A test's sealed folder starts empty, unless the user says where it is kept.
        let (scratch, is_kept) =
            (tempfile::tempdir().map_err(Error::failed)?, self.provisions.sealed_dir.is_some());
        let mut provisions = self.provisions.provisions();
        if is_test || path.ends_with("rust_out") {
            provisions.package = folder;
            provisions.sealed = if is_kept { provisions.sealed } else { scratch.path().into() };
        }
        if !is_test {
            return to_the_end(load(shipped)?.with_provisions(provisions), &path, self.command)
                .map(|()| ExitCode::SUCCESS);
        }
        // Tests are written for Linux, where nobody thinks about these limits.
        let roomy = settings(Settings {
            heap_size: 256 << 20,
            stack_size: 2 << 20,
            threads: 64,
            debug: true,
            ..Settings::default()
        })?;
        let enclave = load(roomy)?.with_provisions(provisions);
        let (outcome, peaks) =
            enclave.run_for_peaks(&with_name(&path, self.command)).map_err(Error::failed)?;
        peaks.inspect(|peaks| warn_of_excess(peaks, &shipped));
        match to_result(outcome) {
            // The ABI carries only "failure", and not the status of the test harness.
            Err(Error::Failed(why)) => Err(Error::TestsFailed(why)),
            outcome => outcome.map(|()| ExitCode::SUCCESS),
        }
    }
}

/// Tests get more memory than the image that is shipped, so they could pass where that would fail.
fn warn_of_excess(peaks: &Peaks, shipped: &Settings) {
    for (who, what, used, limit) in [
        ("a test", "stack", peaks.stack, shipped.stack_size),
        ("the tests", "heap", peaks.heap, shipped.heap_size),
    ] {
        if used > limit {
            samovar_host::warn(format_args!(
                "{who} used {} of {what}, but the image that you ship has only {}; if the program can need as much, set \
                 `{what}-size = {:#x}` in [package.metadata.fortanix-sgx]",
                Size(used),
                Size(limit),
                (used + used / 4).next_power_of_two()
            ));
        }
    }
}
