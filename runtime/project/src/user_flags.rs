//! The compiler flags that the user has set, wherever cargo would find them.
//!
//! Cargo takes flags from one source only, so ours must be merged with the user's by hand.

use std::path::{self, Path};

use samovar_toolchain::{Hardening, SGX_TARGET};

use crate::Error;

/// The user's flags for one target.
#[derive(Debug, Default)]
pub struct UserFlags {
    /// For rustc.
    pub rustc: Vec<String>,
    /// For rustdoc.
    pub rustdoc: Vec<String>,
}

impl UserFlags {
    /// What cargo would use for `target` in `folder`, less what cannot apply to it.
    pub fn load_in(folder: &Path, target: &str) -> Result<Self, Error> {
        let failed =
            |error: cargo_config2::Error| Error::Config(error.to_string().replace('\n', " "));
        let config =
            cargo_config2::Config::load_with_cwd(path::absolute(folder).unwrap_or(folder.into()))
                .map_err(failed)?;
        let usable = |flags: Option<cargo_config2::Flags>| {
            let flags = joined(flags.map(|it| it.flags).unwrap_or_default());
            let for_linux = |flag: &str| target == SGX_TARGET && is_for_the_linux_linker(flag);
            flags.into_iter().filter(|flag| !is_ours(flag) && !for_linux(flag)).collect()
        };
        Ok(Self {
            rustc: usable(config.rustflags(target).map_err(failed)?),
            rustdoc: usable(config.rustdocflags(target).map_err(failed)?),
        })
    }
}

/// Makes one word of an option and its value, so that it can be recognised.
fn joined(flags: Vec<String>) -> Vec<String> {
    let mut words = Vec::<String>::new();
    for flag in flags {
        match words.last_mut() {
            Some(last) if last == "-C" => last.push_str(&flag),
            Some(last) if last == "--sysroot" || last == "--cap-lints" => {
                *last += &format!("={flag}")
            }
            _ => words.push(flag),
        }
    }
    // Cargo learns what a target cannot build from rustc's warnings, which that flag would hide.
    let quiet = |word: String| match &*word {
        "--cap-lints=allow" => vec!["--cap-lints=warn".into(), "-Awarnings".into()],
        _ => vec![word],
    };
    words.into_iter().flat_map(quiet).collect()
}

/// Left over from `samovar env`. These must match the sysroot, so they are always set anew.
fn is_ours(flag: &str) -> bool {
    ["--sysroot=", "--cfg=samovar_substitutes="].iter().any(|it| flag.starts_with(it))
        || flag == Hardening::OFF_FLAG
        || flag.ends_with(crate::wrapper::OBJECT)
}

/// People set a faster linker for all targets at once. Enclaves are linked by lld itself, which
/// takes none of a C compiler's options.
fn is_for_the_linux_linker(flag: &str) -> bool {
    let argument = flag.strip_prefix("-Clink-arg=").or(flag.strip_prefix("-Clink-args="));
    let for_a_c_compiler = ["-fuse-ld", "--ld-path", "-Wl,", "-rdynamic", "-B/"];
    flag.starts_with("-Clinker=")
        || argument.is_some_and(|it| for_a_c_compiler.iter().any(|start| it.starts_with(start)))
}
