//! Builds the payloads for SGX and for Linux, and packs them for the `samovar` command to embed.
//!
//! The command's build script calls [`build`], which runs cargo again for each target.

mod pack;
mod registry;

use std::path::{Path, PathBuf};
use std::{env, fs};

use samovar_toolchain::{Cache, Codegen, Cpu, Hardening, NATIVE_TARGET, Rustc, SGX_TARGET};

use registry::{Entry, Way};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each takes a run of cargo.
const WAYS: [Way; 5] = [Way::Native, Way::NativeAvx512, Way::Preload, Way::Sgx, Way::SgxLvi];

/// Natively, `sha2` would find SHA instructions at run time, which in an enclave it does not.
const NO_RUN_TIME_DETECTION: &str = r#"--cfg=sha2_backend="soft""#;

/// Writes `payloads.rs` into `OUT_DIR`, with the statics `ALL`, `RUSTC` and `CPU_FLAGS`.
pub fn build() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (workspace, entries) = registry::read()?;
    let bundle = Bundle { rustc: Rustc::current()?, workspace, folder: lasting_folder(&out) };
    let mut listed = Vec::new();
    for way in WAYS {
        let entries: Vec<_> = entries.iter().filter(|it| it.way == way).collect();
        listed.extend(pack::pack(&bundle.compile(way, &entries)?, &out)?);
    }
    let (statics, all): (Vec<_>, Vec<_>) = listed.into_iter().unzip();
    let (statics, count, all) = (statics.join("\n"), all.len(), all.join(",\n"));
    let (rustc, cpu_flags) = (&bundle.rustc.release, Codegen::SHIPPED.cpu.flags().join(" "));
    let source = format!(
        "{statics}
        static ALL: [Payload; {count}] = [{all}];
        const RUSTC: &str = {rustc:?};
        const CPU_FLAGS: &str = {cpu_flags:?};"
    );
    watch(&bundle.workspace.join("Cargo.toml"));
    watch(&bundle.workspace.join("Cargo.lock"));
    Ok(fs::write(out.join("payloads.rs"), source)?)
}

struct Bundle {
    rustc: Rustc,
    workspace: PathBuf,
    folder: PathBuf,
}

impl Bundle {
    /// Builds the wanted ones of `entries`, and gives each with its ELF.
    fn compile<'a>(&self, way: Way, entries: &[&'a Entry]) -> Result<Vec<(&'a Entry, PathBuf)>> {
        let wanted = || entries.iter().copied().filter(|it| it.is_wanted);
        if wanted().next().is_none() {
            return Ok(Vec::new());
        }
        let (target, mut flags) = self.target_and_flags(way)?;
        flags.push(NO_RUN_TIME_DETECTION.into());
        flags.extend(samovar_toolchain::remap_cargo_home());
        // One target under two sets of flags would be rebuilt each time.
        let folder = self.folder.join(match way {
            Way::SgxLvi => "payloads-lvi",
            Way::NativeAvx512 => "payloads-avx512",
            _ => "payloads",
        });
        let mut cargo = self.rustc.cargo_build(target, &flags, &folder);
        cargo.current_dir(&self.workspace).args(["--locked", "--profile=payload"]);
        // The packages decide the libraries' features. All are named, wanted or not, so that an
        // image has the same measurement whichever services are built beside it.
        cargo.args(entries.iter().map(|it| format!("--package={}", it.package)));
        if way != Way::Preload {
            cargo.args(wanted().map(|it| format!("--bin={}", it.name)));
        }
        let mut built = samovar_toolchain::artifacts(&mut cargo)?;
        built.retain(|artifact| artifact.is_local);
        for package in built.iter().filter_map(|artifact| artifact.manifest.parent()) {
            watch(&package.join("Cargo.toml"));
            watch(&package.join("src"));
        }
        let product = |entry: &'a Entry| {
            let mut named = built.iter().filter(|artifact| artifact.name == entry.name);
            let product = named.find_map(|it| it.executable.as_ref().or(it.files.first()));
            let product = product.ok_or(format!("{} builds no {}", entry.package, entry.name))?;
            Ok((entry, product.clone()))
        };
        wanted().map(product).collect()
    }

    fn target_and_flags(&self, way: Way) -> Result<(&'static str, Vec<String>)> {
        let codegen = match way {
            Way::Sgx => Codegen::SHIPPED,
            Way::SgxLvi => Codegen { hardening: Hardening::Lvi, ..Codegen::SHIPPED },
            Way::NativeAvx512 => {
                return Ok((NATIVE_TARGET, Cpu::Named("x86-64-v4".into()).flags()));
            }
            _ => return Ok((NATIVE_TARGET, Codegen::SHIPPED.cpu.flags())),
        };
        let sysroot = samovar_toolchain::lean_sysroot(&self.rustc, &codegen, &Cache::for_user()?)?;
        Ok((SGX_TARGET, codegen.sgx_flags(&sysroot)))
    }
}

/// The outer build's target folder. Building in the outer profile's own would deadlock on its lock,
/// and `OUT_DIR` differs between build, test and clippy.
fn lasting_folder(out: &Path) -> PathBuf {
    let profile = out.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent);
    profile.and_then(Path::parent).unwrap_or(out).into()
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
