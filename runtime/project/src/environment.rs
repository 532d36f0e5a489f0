//! The variables under which plain cargo builds and runs enclaves.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use samovar_toolchain::{Cache, Codegen, Cpu, Rustc, SGX_TARGET, encode_flags};

use crate::{Error, Package, UserFlags};

/// Names and values of environment variables.
#[derive(Debug)]
pub struct Environment(pub Vec<(&'static str, OsString)>);

/// Refuses a CPU that the compiler does not know.
pub fn check_cpu(rustc: &Rustc, cpu: &Cpu) -> Result<(), Error> {
    match cpu {
        Cpu::Named(name) if !rustc.knows(cpu)? => {
            Err(Error::UnknownCpu(name.escape_debug().to_string()))
        }
        _ => Ok(()),
    }
}

/// The sysroot for `codegen`. If it has to be built, the user is told why the wait is long.
pub fn prepare_sysroot(rustc: &Rustc, codegen: &Codegen) -> Result<PathBuf, Error> {
    let cache = Cache::for_user()?;
    if let Some(sysroot) = samovar_toolchain::cached_sysroot(rustc, codegen, &cache) {
        return Ok(sysroot);
    }
    check_cpu(rustc, &codegen.cpu)?;
    eprintln!("samovar: building Rust's standard library for SGX, once; this takes about a minute");
    Ok(samovar_toolchain::sysroot(rustc, codegen, &cache)?)
}

impl Environment {
    /// Builds with `codegen`, and runs what is built with `runner` and its `arguments`, none of
    /// which may hold a space.
    pub fn new(codegen: &Codegen, runner: &Path, arguments: &[String]) -> Result<Self, Error> {
        let for_rustdoc = codegen.sgx_flags(&prepare_sysroot(&Rustc::current()?, codegen)?);
        // Stable rustdoc refuses these.
        let remaps = [samovar_toolchain::remap_cargo_home(), remap_target_folder()];
        let for_rustc: Vec<_> =
            for_rustdoc.iter().cloned().chain(remaps.into_iter().flatten()).collect();
        let users = UserFlags::load_in(Path::new("."), SGX_TARGET)?;
        // The user's come last, and so win.
        let merged = |ours: &[String], users: Vec<String>| {
            let others = users.into_iter().filter(|flag| !ours.contains(flag));
            encode_flags(&ours.iter().cloned().chain(others).collect::<Vec<_>>()).into()
        };
        let mut variables = vec![
            ("CARGO_BUILD_TARGET", SGX_TARGET.into()),
            ("CARGO_ENCODED_RUSTFLAGS", merged(&for_rustc, users.rustc)),
            ("CARGO_ENCODED_RUSTDOCFLAGS", merged(&for_rustdoc, users.rustdoc)),
        ];

        let mut command = runner.as_os_str().to_owned();
        // Cargo splits a runner at spaces, so such a one has to be found by its name.
        if runner.to_string_lossy().contains(char::is_whitespace) {
            let mut path = runner.parent().unwrap_or(runner).as_os_str().to_owned();
            path.extend([":".into(), env::var_os("PATH").unwrap_or_default()]);
            variables.push(("PATH", path));
            command = runner.file_name().unwrap_or_default().into();
        }
        command.push(format!(" {}", arguments.join(" ")));
        variables.push(("CARGO_TARGET_X86_64_FORTANIX_UNKNOWN_SGX_RUNNER", command));
        Ok(Self(variables))
    }
}

/// The flag that keeps the place of code from build scripts out of an image, and so out of
/// MRENCLAVE. Cargo already names the workspace's own files by relative paths.
fn remap_target_folder() -> Option<String> {
    let here = env::current_dir().ok()?;
    let manifest = here.ancestors().map(|it| it.join("Cargo.toml")).find(|it| it.is_file())?;
    let target = Package::all(&manifest).ok()?.pop()?.target_directory;
    Some(format!("--remap-path-prefix={}=/target", target.display()))
}
