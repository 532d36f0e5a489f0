//! The variables under which plain cargo builds and runs enclaves.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use samovar_supplied::{StandardLibrary, version_of_substitutions};
use samovar_system::declared::{self, Entry};
use samovar_toolchain::{
    Cache, Codegen, Cpu, Rustc, SGX_TARGET, cached_sysroot, encode_flags, sysroot,
};

use crate::{Error, Package, UserFlags, wrapper};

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

/// Whether the sysroot for `codegen` has been built.
pub fn has_sysroot(rustc: &Rustc, codegen: &Codegen, cache: &Cache) -> bool {
    cached_sysroot(rustc, codegen, Some(&StandardLibrary), cache).is_some()
}

/// The sysroot for `codegen`. If it has to be built, the user is told why the wait is long.
///
/// A later Rust may have changed what Samovar's additions replace. It then gets the plain `std`.
pub fn prepare_sysroot(rustc: &Rustc, codegen: &Codegen) -> Result<PathBuf, Error> {
    let cache = Cache::for_user()?;
    let cached = cached_sysroot(rustc, codegen, Some(&StandardLibrary), &cache);
    if let Some(sysroot) = cached {
        return Ok(sysroot);
    }
    check_cpu(rustc, &codegen.cpu)?;
    let is_later = !rustc.release.starts_with(&format!("{}.", StandardLibrary::WRITTEN_FOR));
    if !is_later || cached_sysroot(rustc, codegen, None, &cache).is_none() {
        eprintln!(
            "samovar: building Rust's standard library for SGX, once; this takes about a minute"
        );
        match sysroot(rustc, codegen, Some(&StandardLibrary), &cache) {
            Err(
                samovar_toolchain::Error::Unpatchable { .. }
                | samovar_toolchain::Error::ToolFailed { .. },
            ) if is_later => {}
            outcome => return Ok(outcome?),
        }
    }
    eprintln!(
        "samovar: warning: with Rust {} an enclave has no variables, files, time-outs or tokio; for those, use RUSTUP_TOOLCHAIN={}",
        rustc.release,
        StandardLibrary::WRITTEN_FOR
    );
    Ok(sysroot(rustc, codegen, None, &cache)?)
}

impl Environment {
    /// What a build for SGX in `folder` needs besides its flags. `samovar` is this program.
    pub fn for_building(codegen: &Codegen, samovar: &Path, folder: &Path) -> Result<Self, Error> {
        let mut variables = wrapper::variables(samovar, folder)?;
        for name in ["CFLAGS_x86_64_fortanix_unknown_sgx", "CXXFLAGS_x86_64_fortanix_unknown_sgx"] {
            // Those that are left from `samovar env` are set anew, and the user's own come last.
            let (set, all) = (env::var(name).unwrap_or_default(), Codegen::default().c_flags());
            let users = set
                .split_whitespace()
                .filter(|it| !all.contains(it) && !it.starts_with("-ffile-prefix-map"));
            let remap = samovar_toolchain::remap_cargo_home()
                .filter(|it| !it.contains(char::is_whitespace));
            let remap = remap.map(|it| it.replace("--remap-path-prefix", "-ffile-prefix-map"));
            let flags =
                Vec::from_iter(codegen.c_flags().into_iter().chain(remap.as_deref()).chain(users));
            variables.push((name, flags.join(" ").into()));
        }
        Ok(Self(variables))
    }

    /// Samovar's own flags for rustc. Cargo builds again when they change, and so they also name the
    /// version of the crates that Samovar substitutes.
    pub fn flags(codegen: &Codegen) -> Result<Vec<String>, Error> {
        let mut flags = codegen.sgx_flags(&prepare_sysroot(&Rustc::current()?, codegen)?);
        flags.push(format!("--cfg=samovar_substitutes=\"{:x}\"", version_of_substitutions()));
        Ok(flags)
    }

    /// Builds with `codegen`, and runs what is built with `runner` and its `arguments`, none of
    /// which may hold a space.
    pub fn new(codegen: &Codegen, runner: &Path, arguments: &[String]) -> Result<Self, Error> {
        let common = Self::flags(codegen)?;
        // Stable rustdoc refuses these.
        let remaps = [samovar_toolchain::remap_cargo_home(), remap_target_folder()];
        let for_rustc: Vec<_> =
            common.iter().cloned().chain(remaps.into_iter().flatten()).collect();
        // Rustdoc starts rustc without the wrapper, so a documentation test is only told that it is one.
        let testing = declared::encode([Entry::Testing]);
        let make = |folder: &Path| wrapper::assemble(&testing, folder).map(drop);
        let testing = Cache::for_user()?.get_or_make(&Cache::key("testing", &testing), make)?;
        let for_rustdoc =
            [common, vec![wrapper::link_flag(&testing.join(wrapper::OBJECT))]].concat();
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

        variables.extend(Self::for_building(codegen, runner, Path::new("."))?.0);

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
