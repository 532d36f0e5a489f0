//! The files that the links run, and the command for each.

use std::env;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use samovar_command::{Context, Error, Result};
use samovar_image::Image;
use samovar_toolchain::{Codegen, Hardening};

use super::Experiment;
use super::stand_in::make_view;
use crate::chain::{Linux, Setup};
use crate::fixed_cpu;

fn io_failure(cause: std::io::Error) -> Error {
    Error::usage(
        Context::aside("cannot write to the crate's target folder", cause)
            .remedy("set CARGO_TARGET_DIR"),
    )
}

impl Experiment {
    pub(super) fn build_native(&self) -> Result<()> {
        let (built, features) = self.program.build_native(&self.arguments.codegen.codegen())?;
        let elf = fs::read(&built).map_err(io_failure)?;
        let fixed = fixed_cpu::without_cpuid(&elf)
            .ok_or_else(|| Error::failed("cargo's program is not an ELF"))?;
        let scratch =
            tempfile::tempdir_in(built.parent().unwrap_or(Path::new("."))).map_err(io_failure)?;
        let library = |name| {
            self.payloads
                .find(name, samovar_host::Build::Preload)
                .map(|it| it.elf())
                .map_err(Error::usage)
        };
        let files = [
            ("plain", &*elf),
            ("fixed-cpu", &*fixed),
            ("observer.so", library("samovar_preload_observer")?),
            ("malloc.so", library("samovar_preload_malloc")?),
        ];
        for (name, bytes) in files {
            let path = scratch.path().join(name);
            fs::write(&path, bytes)
                .and_then(|()| fs::set_permissions(&path, Permissions::from_mode(0o700)))
                .map_err(io_failure)?;
        }
        self.has_cpuid.set(fixed != elf);
        self.scratch.get_or_init(|| scratch);
        self.cpu_features.get_or_init(|| features.join(","));
        Ok(())
    }

    pub(super) fn build_enclave(&self, hardening: Hardening) -> Result<()> {
        let built = self
            .program
            .build_enclave(&Codegen { hardening, ..self.arguments.codegen.codegen() })?;
        let image = Image::from_elf(fs::read(&built).map_err(io_failure)?, self.settings)
            .map_err(Error::usage)?;
        let path = self.file(hardening.name()).with_extension("sgxs");
        image.save(&path).map_err(Error::usage)?;
        self.images.borrow_mut().insert(hardening, path);
        Ok(())
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.scratch.get().expect("it was prepared").path().join(name)
    }

    pub(super) fn command(&self, setup: &Setup) -> Result<Command> {
        let mut command = match setup {
            Setup::Linux(linux) => {
                let (mut command, view) = (self.linux_command(*linux), self.file("view"));
                if let Some(sealed) = self.program.package.sealed_folder()
                    && env::current_dir()
                        .and_then(|it| make_view(&it, &sealed, &view))
                        .map_err(io_failure)?
                {
                    command.current_dir(view);
                }
                command
            }
            Setup::Enclave { hardening, on, model } => {
                let mut samovar = Command::new(env::current_exe().map_err(Error::failed)?);
                samovar
                    .arg("run")
                    .arg(&self.images.borrow()[hardening])
                    .arg("--timing")
                    .arg(self.file("record"));
                samovar.arg("--sealed-dir").arg(self.file("sealed"));
                samovar.args(["--on", on.name(), "--cost-model", &model.to_json(), "--"]);
                samovar
            }
        };
        command.args(&self.arguments.args).env("RUST_BACKTRACE", "0");
        Ok(command)
    }

    fn linux_command(&self, linux: Linux) -> Command {
        let mut command =
            Command::new(self.file(if linux.fixed_cpu { "fixed-cpu" } else { "plain" }));
        command.envs(self.program.package.fixed_variables());
        // LD_PRELOAD splits at spaces, so the folder is given apart.
        let mut libraries = self.file("").into_os_string();
        libraries
            .extend(env::var_os("LD_LIBRARY_PATH").into_iter().flat_map(|more| [":".into(), more]));
        command.env("LD_LIBRARY_PATH", libraries).env("SAMOVAR_TIMING", self.file("record"));
        command.env(
            "LD_PRELOAD",
            if linux.allocator { "observer.so malloc.so" } else { "observer.so" },
        );
        command.env("SAMOVAR_HEAP_SIZE", self.settings.heap_size.to_string());
        if !linux.allocator && self.commits_glibcs_heap.get() {
            command.env("SAMOVAR_COMMIT_BYTES", self.settings.heap_size.to_string());
        }
        if linux.fixed_cpu {
            command.env("SAMOVAR_CPU_FEATURES", self.cpu_features.get().expect("it was prepared"));
        }
        if linux.store_bypass_mitigation {
            samovar_host::with_store_bypass_mitigation(&mut command);
        }
        command
    }
}
