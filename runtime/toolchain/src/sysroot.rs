//! Building `std` for SGX, and its lower half for targets with no system.
//!
//! It is built in the library's own cargo workspace. From any other, as `rustc-build-sysroot` and
//! `-Zbuild-std` do it, cargo hashes the source's absolute path into every symbol, and MRENCLAVE
//! would differ between machines.

use std::fs;
use std::path::{Path, PathBuf};

use crate::detection::Detection;
use crate::rust_src::INSIDE_A_TOOLCHAIN;
use crate::{Cache, Codegen, Error, Rustc, SGX_TARGET, artifacts, libunwind, rust_src};

const FEATURES: &str = "backtrace,panic-unwind";

const FLAGS: [&str; 3] = [
    "-Zforce-unstable-if-unmarked",
    // Without it, a program cannot be linked with LTO.
    "-Cembed-bitcode=yes",
    // Backtraces and profiles name inlined functions from it.
    "-Cdebuginfo=1",
];

const LEAN_FLAGS: [&str; 2] = ["-Zforce-unstable-if-unmarked", "-Ccodegen-units=1"];

/// Changes to the standard library, and further files for a sysroot.
pub trait Additions {
    /// A hash of all that it adds.
    fn version(&self) -> u64;

    /// Changes a copy of the source's folder `library`.
    fn change(&self, library: &Path) -> Result<(), Error>;

    /// Adds to a sysroot that has been built. It may use `scratch`.
    fn finish(
        &self,
        rustc: &Rustc,
        codegen: &Codegen,
        sysroot: &Path,
        scratch: &Path,
    ) -> Result<(), Error>;
}

/// The sysroot for this compiler and these choices, if it has been built.
pub fn cached_sysroot(
    rustc: &Rustc,
    codegen: &Codegen,
    additions: Option<&dyn Additions>,
    cache: &Cache,
) -> Option<PathBuf> {
    cache.get(&entry_name(rustc, codegen, additions))
}

/// The sysroot for this compiler and these choices. The first use builds it, in about a minute.
pub fn sysroot(
    rustc: &Rustc,
    codegen: &Codegen,
    additions: Option<&dyn Additions>,
    cache: &Cache,
) -> Result<PathBuf, Error> {
    let flags = [codegen.std_flags(), FLAGS.map(String::from).into()].concat();
    let recipe = Recipe { target: SGX_TARGET, package: "sysroot", features: FEATURES, flags };
    recipe.for_sgx(rustc, codegen, additions, cache, &entry_name(rustc, codegen, additions))
}

/// The folder of a sysroot's libraries for `target`.
pub fn libraries(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

/// A sysroot with only what Samovar's own payloads need, which takes about half as long to build.
/// It lacks the test harness, debug information, and the bitcode for link-time optimisation. Its
/// programs must link `samovar-enclave`, which tells them the CPU's features.
pub fn lean_sysroot(rustc: &Rustc, codegen: &Codegen, cache: &Cache) -> Result<PathBuf, Error> {
    let flags = [codegen.std_flags(), LEAN_FLAGS.map(String::from).into()].concat();
    let label = format!("lean-sysroot-{}-{}", rustc.release, codegen.hardening.name());
    let name = Cache::key(
        &label,
        (&rustc.commit, &flags, libunwind::flags(codegen.hardening), Detection.version()),
    );
    let recipe = Recipe { target: SGX_TARGET, package: "std", features: "panic-unwind", flags };
    recipe.for_sgx(rustc, codegen, Some(&Detection), cache, &name)
}

/// A sysroot with `core` and `alloc` alone, compiled with `flags`.
pub fn bare_sysroot(
    rustc: &Rustc,
    target: &str,
    flags: &[String],
    cache: &Cache,
) -> Result<PathBuf, Error> {
    let label = format!("sysroot-{}-{target}", rustc.release);
    let all = [flags, &FLAGS.map(String::from)].concat();
    let recipe = Recipe { target, package: "alloc", features: "compiler-builtins-mem", flags: all };
    cache.get_or_make(&Cache::key(&label, (&rustc.commit, FLAGS, flags)), |folder| {
        recipe.make(rustc, &rust_src(rustc, cache)?, folder, |_, _| Ok(()))
    })
}

fn entry_name(rustc: &Rustc, codegen: &Codegen, additions: Option<&dyn Additions>) -> String {
    let label = format!("sysroot-{}-{}", rustc.release, codegen.hardening.name());
    let recipe = (FEATURES, FLAGS, codegen.std_flags(), libunwind::flags(codegen.hardening));
    Cache::key(&label, (&rustc.commit, recipe, additions.map(Additions::version)))
}

struct Recipe<'a> {
    target: &'a str,
    /// The one of the library's packages that depends on all that is wanted.
    package: &'a str,
    features: &'a str,
    flags: Vec<String>,
}

impl Recipe<'_> {
    /// The cache's entry `name`, which is made with an unwinder if it is absent.
    fn for_sgx(
        &self,
        rustc: &Rustc,
        codegen: &Codegen,
        additions: Option<&dyn Additions>,
        cache: &Cache,
        name: &str,
    ) -> Result<PathBuf, Error> {
        cache.get_or_make(name, |folder| {
            let (original, copy) = (rust_src(rustc, cache)?, folder.join("source"));
            if let Some(additions) = additions {
                crate::copy_folder(&original.join("library"), &copy.join("library"))?;
                additions.change(&copy.join("library"))?;
            }
            self.make(
                rustc,
                if additions.is_some() { &copy } else { &original },
                folder,
                |scratch, lib| {
                    libunwind::build(
                        &original,
                        codegen.hardening,
                        scratch,
                        &lib.join("libunwind.a"),
                    )
                },
            )?;
            additions.map_or(Ok(()), |additions| {
                additions.finish(rustc, codegen, folder, &copy)?;
                fs::remove_dir_all(&copy).map_err(Error::cache(&copy))
            })
        })
    }

    /// `first` is given a scratch folder, and the folder of the libraries.
    fn make(
        &self,
        rustc: &Rustc,
        source: &Path,
        folder: &Path,
        first: impl FnOnce(&Path, &Path) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (scratch, lib) = (folder.join("build"), libraries(folder, self.target));
        for folder in [&scratch, &lib] {
            fs::create_dir_all(folder).map_err(Error::cache(folder))?;
        }
        first(&scratch, &lib)?;
        for files in self.build(rustc, source, &scratch)? {
            // Cargo takes the hash out of the name of the package's own `rlib`.
            let name = files.iter().filter_map(|it| it.file_stem()).max_by_key(|it| it.len());
            for file in &files {
                let target = lib.join(name.unwrap_or_default());
                let target = target.with_extension(file.extension().unwrap_or_default());
                fs::copy(file, &target).map_err(Error::cache(&target))?;
            }
        }
        fs::remove_dir_all(&scratch).map_err(Error::cache(&scratch))
    }

    /// Returns the files of each library of the sysroot.
    fn build(
        &self,
        rustc: &Rustc,
        source: &Path,
        scratch: &Path,
    ) -> Result<Vec<Vec<PathBuf>>, Error> {
        let library = source.join("library");
        let mut flags = self.flags.clone();
        // The names that the official `std` has. Cargo gives rustc both relative and absolute paths.
        let official = format!("/rustc/{}/library", rustc.commit);
        flags.push(format!("--remap-path-prefix=={official}"));
        // Even for a copy, rustc names inlined code by the toolchain's own source, if it has that.
        for folder in [&library, &rustc.root.join(INSIDE_A_TOOLCHAIN).join("library")] {
            flags.push(format!("--remap-path-prefix={}={official}", folder.display()));
        }
        flags.extend(crate::remap_cargo_home());

        let mut cargo = rustc.cargo_build(self.target, &flags, scratch);
        cargo
            .args(["--release", "--locked", "--features", self.features, "--manifest-path"])
            .arg(library.join(self.package).join("Cargo.toml"))
            .current_dir(scratch)
            .env("RUSTC_BOOTSTRAP", "1")
            // Keeps `std`'s dependencies apart from the same crates in a user's program.
            .env("__CARGO_DEFAULT_LIB_METADATA", "samovar-sysroot");
        let for_target = scratch.join(self.target);
        let is_library = |file: &PathBuf| {
            file.starts_with(&for_target)
                && file.extension().is_some_and(|it| it == "rlib" || it == "rmeta")
        };
        let built = artifacts(&mut cargo)?.into_iter();
        Ok(built.map(|it| it.files.into_iter().filter(is_library).collect()).collect())
    }
}
