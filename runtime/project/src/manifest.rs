//! `[package.metadata.fortanix-sgx]`, read through `cargo metadata`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use samovar_image::{Settings, Size};
use serde::Deserialize;
use serde_json::Value;

use crate::Error;
use crate::declarations::{Declarations, Linked};

/// Settings that are given, by a manifest or by flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "as in `Settings`")]
pub struct Overrides {
    pub heap_size: Option<u64>,
    pub stack_size: Option<u64>,
    pub threads: Option<u32>,
    pub ssa_frame_size: Option<u32>,
    pub debug: Option<bool>,
}

impl Overrides {
    /// `settings` with what is given here in place of their own.
    pub fn over(self, settings: Settings) -> Settings {
        Settings {
            heap_size: self.heap_size.unwrap_or(settings.heap_size),
            stack_size: self.stack_size.unwrap_or(settings.stack_size),
            threads: self.threads.unwrap_or(settings.threads),
            ssa_frame_size: self.ssa_frame_size.unwrap_or(settings.ssa_frame_size),
            debug: self.debug.unwrap_or(settings.debug),
        }
    }

    fn parse(table: &Value) -> Result<Self, String> {
        let mut overrides = Self::default();
        for (key, value) in table.as_object().ok_or("it is not a table")? {
            let wrong = |wanted: &str| format!("{key} = {value} is not {wanted}");
            let size = || {
                let written = value.as_str().and_then(|text| text.parse().ok()).map(|Size(it)| it);
                value
                    .as_u64()
                    .or(written)
                    .ok_or_else(|| wrong("a size, such as 0x2000000 or \"32M\""))
            };
            let count =
                || value.as_u64().and_then(|it| it.try_into().ok()).ok_or_else(|| wrong("a count"));
            match key.as_str() {
                "heap-size" => overrides.heap_size = Some(size()?),
                "stack-size" => overrides.stack_size = Some(size()?),
                "threads" => overrides.threads = Some(count()?),
                "ssaframesize" => overrides.ssa_frame_size = Some(count()?),
                "debug" => {
                    overrides.debug = Some(value.as_bool().ok_or_else(|| wrong("true or false"))?)
                }
                // Fortanix's tools would pass over these slips, and leave the default in force.
                "heap_size" | "stack_size" => {
                    return Err(format!("{key} is spelt {}", key.replace('_', "-")));
                }
                _ => {}
            }
        }
        Ok(overrides)
    }
}

/// One package of a workspace.
#[derive(Clone, Debug, Deserialize)]
pub struct Package {
    /// Its name.
    pub name: String,
    /// Its `Cargo.toml`.
    pub manifest_path: PathBuf,
    /// The program that `cargo run` picks, if the manifest names one.
    pub default_run: Option<String>,
    /// Where its workspace is built.
    #[serde(skip)]
    pub target_directory: PathBuf,
    metadata: Value,
    targets: Vec<Target>,
}

#[derive(Clone, Debug, Deserialize)]
struct Target {
    name: String,
    kind: Vec<String>,
}

impl Package {
    /// Every package in the workspace of `manifest`.
    pub fn all(manifest: &Path) -> Result<Vec<Self>, Error> {
        #[derive(Deserialize)]
        struct Workspace {
            packages: Vec<Package>,
            target_directory: PathBuf,
        }
        let failed = |cause: &dyn ToString| Error::Manifest {
            manifest: manifest.display().to_string(),
            cause: cause.to_string().lines().next().unwrap_or_default().to_owned(),
        };
        let output = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args([
                "metadata",
                "--format-version=1",
                "--no-deps",
                "--color=never",
                "--quiet",
                "--manifest-path",
            ])
            .arg(manifest)
            .output()
            .map_err(|cause| failed(&cause))?;
        if !output.status.success() {
            return Err(failed(&String::from_utf8_lossy(&output.stderr)));
        }
        let Workspace { packages, target_directory } =
            serde_json::from_slice(&output.stdout).map_err(|cause| failed(&cause))?;
        Ok(packages
            .into_iter()
            .map(|it| Self { target_directory: target_directory.clone(), ..it })
            .collect())
    }

    /// The package of `manifest`, unless that only defines a workspace.
    pub fn of_manifest(manifest: &Path) -> Result<Option<Self>, Error> {
        let wanted = fs::canonicalize(manifest).ok();
        Ok(Self::all(manifest)?
            .into_iter()
            .find(|it| fs::canonicalize(&it.manifest_path).ok() == wanted))
    }

    /// The package with a target of `elf`'s name, in the project that holds `elf` or else in the
    /// current one. There is none if cargo is not installed or cannot read the project.
    pub fn of_program(elf: &Path) -> Option<Self> {
        let file = elf.file_name()?.to_str()?.replace('-', "_");
        // Cargo adds a hash to the name of a test.
        let unhashed =
            file.rsplit_once('_').filter(|(_, hash)| hash.len() == 16).map(|(name, _)| name);
        let name = unhashed.unwrap_or(&file);
        [fs::canonicalize(elf).ok(), env::current_dir().ok()]
            .into_iter()
            .filter_map(|start| {
                start?.ancestors().map(|it| it.join("Cargo.toml")).find(|it| it.is_file())
            })
            .flat_map(|manifest| Self::all(&manifest).unwrap_or_default())
            .find(|package| package.targets.iter().any(|it| it.name.replace('-', "_") == name))
    }

    /// What its manifest asks of an enclave.
    pub fn overrides(&self) -> Result<Overrides, Error> {
        let Some(table) = self.metadata.get("fortanix-sgx") else {
            return Ok(Overrides::default());
        };
        let manifest = self.manifest_path.display().to_string();
        Overrides::parse(table).map_err(|cause| Error::Metadata { manifest, cause })
    }

    /// The variables and files that its manifest declares, as they are linked into an image.
    pub(crate) fn declared(&self, is_test: bool) -> Result<Linked, Error> {
        let table = self.metadata.get("samovar").map(Declarations::deserialize).transpose();
        let folder = self.manifest_path.parent().unwrap_or(Path::new("."));
        let linked = table
            .map_err(|it| it.to_string())
            .and_then(|it| it.unwrap_or_default().link(&self.name, folder, is_test));
        linked.map_err(|cause| Error::Declared {
            manifest: self.manifest_path.display().to_string(),
            cause,
        })
    }

    /// The variables whose values its manifest fixes.
    pub fn fixed_variables(&self) -> Vec<(String, String)> {
        self.declarations_if_right().fixed_variables()
    }

    /// The path of its sealed folder, as the manifest has it.
    pub fn sealed_folder(&self) -> Option<PathBuf> {
        self.declarations_if_right().sealed.map(PathBuf::from)
    }

    /// Building the enclave reports any that are wrong.
    fn declarations_if_right(&self) -> Declarations {
        let table = self.metadata.get("samovar").and_then(|it| Declarations::deserialize(it).ok());
        table.unwrap_or_default()
    }

    /// The names of its programs.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.targets.iter().filter(|target| target.kind == ["bin"]).map(|it| it.name.as_str())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn takes_fortanixs_keys_and_names_a_wrong_one() {
        let table = json!({"heap-size": 4096, "stack-size": "1M", "threads": 3, "debug": false, "runner": "x"});
        let settings =
            Overrides::parse(&table).unwrap().over(Settings { debug: true, ..Settings::default() });
        assert_eq!(
            settings,
            Settings {
                heap_size: 4096,
                stack_size: 1 << 20,
                threads: 3,
                ssa_frame_size: 1,
                debug: false
            }
        );
        for (key, value) in
            [("heap-size", json!(-1)), ("threads", json!("many")), ("heap_size", json!(1))]
        {
            assert!(Overrides::parse(&json!({key: value})).unwrap_err().contains(key));
        }
    }
}
