//! Finding the user's program, and building it for either target with the same instructions.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use samovar_command::{Error, Result};
use samovar_project::{Environment, Failures, Package, UserFlags};
use samovar_toolchain::{Codegen, NATIVE_TARGET, Rustc, SGX_TARGET, encode_flags};

pub(crate) struct Program {
    pub package: Package,
    pub name: String,
    features: Option<String>,
}

impl Program {
    pub fn find(path: &Path, wanted: Option<&str>, features: Option<String>) -> Result<Self> {
        let manifest = if path.is_dir() { path.join("Cargo.toml") } else { path.into() };
        if !manifest.is_file() || !manifest.ends_with("Cargo.toml") {
            return Err(Error::usage(format!(
                "{path:?} is not a crate; give the folder that holds its Cargo.toml"
            )));
        }
        let packages = match Package::of_manifest(&manifest).map_err(Error::usage)? {
            Some(package) => vec![package],
            None => Package::all(&manifest).map_err(Error::usage)?,
        };
        let all: Vec<_> =
            packages.iter().flat_map(|it| it.programs().map(move |name| (it, name))).collect();
        let chosen = |(package, name): &&(&Package, &str)| {
            wanted.or(package.default_run.as_deref()).is_none_or(|it| it == *name)
        };
        match all.iter().filter(chosen).collect::<Vec<_>>()[..] {
            [&(package, name)] => {
                Ok(Self { package: package.clone(), name: name.into(), features })
            }
            _ if all.is_empty() => Err(Error::usage(format!(
                "{path:?} has no program; add a src/main.rs that does the work to measure"
            ))),
            _ => {
                let names: Vec<_> = all.iter().map(|(_, name)| *name).collect();
                Err(Error::usage(format!("choose a program with --bin: {}", names.join(", "))))
            }
        }
    }

    /// The ELF for Linux, and the CPU features that it was compiled for.
    pub fn build_native(&self, codegen: &Codegen) -> Result<(PathBuf, Vec<String>)> {
        let flags = self.with_users(NATIVE_TARGET, codegen.cpu.flags())?;
        let rustc = Rustc::current().map_err(Error::usage)?;
        samovar_project::check_cpu(&rustc, &codegen.cpu).map_err(Error::usage)?;
        let features = rustc.target_features(&flags).map_err(Error::usage)?;
        Ok((self.build(NATIVE_TARGET, "native", &flags, Environment(Vec::new()))?, features))
    }

    pub fn build_enclave(&self, codegen: &Codegen) -> Result<PathBuf> {
        let flags =
            self.with_users(SGX_TARGET, Environment::flags(codegen).map_err(Error::usage)?)?;
        let samovar = std::env::current_exe().map_err(Error::failed)?;
        let variables =
            Environment::for_building(codegen, &samovar, self.folder()).map_err(Error::usage)?;
        self.build(SGX_TARGET, codegen.hardening.name(), &flags, variables)
    }

    fn with_users(&self, target: &str, mut flags: Vec<String>) -> Result<Vec<String>> {
        flags.extend(UserFlags::load_in(self.folder(), target).map_err(Error::usage)?.rustc);
        Ok(flags)
    }

    fn folder(&self) -> &Path {
        self.package.manifest_path.parent().unwrap_or(Path::new("."))
    }

    /// Each set of flags has a target folder of its own, so that none evicts another or the user's.
    fn build(
        &self,
        target: &str,
        label: &str,
        flags: &[String],
        variables: Environment,
    ) -> Result<PathBuf> {
        let mut cargo = Command::new("cargo");
        cargo.current_dir(self.folder()).args([
            "build",
            "--release",
            "--target",
            target,
            "--bin",
            &self.name,
        ]);
        cargo.arg("--target-dir").arg(self.package.target_directory.join("samovar").join(label));
        cargo.args(self.features.iter().map(|features| format!("--features={features}")));
        cargo.env("CARGO_ENCODED_RUSTFLAGS", encode_flags(flags)).stderr(Stdio::inherit());
        let failures = Failures::new().map_err(Error::failed)?;
        cargo.envs(variables.0).envs([failures.variable()]);
        let failed = || {
            let remedy =
                (target == SGX_TARGET).then(|| failures.remedy(Some(&self.package.manifest_path)));
            let remedy = remedy.flatten().unwrap_or("mend what cargo reports above".into());
            Error::usage(format!("{} does not build for {target}; {remedy}", self.name))
        };
        let mut built = samovar_toolchain::artifacts(&mut cargo).map_err(|_| failed())?.into_iter();
        built
            .rfind(|it| it.name == self.name && it.executable.is_some())
            .and_then(|it| it.executable)
            .ok_or_else(failed)
    }
}
