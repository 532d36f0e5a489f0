//! The shipped variants, and the user's.

use std::path::{Path, PathBuf};

use samovar_command::input::{in_file, read_toml};
use samovar_command::{Error, Result};

use crate::{Kind, Recipe, SOURCES};

/// In the order of a report, whose baseline is the first that runs.
const SHIPPED: [&str; 7] =
    ["native", "sim", "sgx", "jvm-local", "jvm-gramine", "native-dynamic", "native-static"];

/// Every variant that is known, whether or not it can run here.
pub struct Catalogue(pub Vec<Recipe>);

impl Catalogue {
    /// The shipped ones, and then these files. A file may replace a shipped one of its name,
    /// unless that is a back end.
    pub fn new(files: &[PathBuf], has_sgx: bool) -> Result<Self> {
        let mut recipes = Vec::new();
        for name in SHIPPED {
            let file = SOURCES.iter().find(|(path, _)| *path == format!("variants/{name}.toml"));
            let kind = Kind::parse(file.map_or("", |(_, text)| text), has_sgx);
            recipes.push(Recipe { name: name.into(), kind: kind.map_err(Error::failed)? });
        }
        for (index, path) in files.iter().enumerate() {
            let refuse = |why: &str| in_file(path)(why.to_owned());
            let mut kind = Kind::parse(&read_toml(path)?, has_sgx).map_err(|why| refuse(&why))?;
            let name = Self::name_of(path);
            let is_plain = |it: char| it.is_alphanumeric() || "-_.".contains(it);
            if name.is_empty() || !name.chars().all(is_plain) {
                return Err(refuse("its name is the variant's; use letters, digits, - and _"));
            }
            if SHIPPED[..3].contains(&&*name)
                || files[..index].iter().any(|it| Self::name_of(it) == name)
            {
                return Err(refuse("a back end or another file has that name; rename it"));
            }
            if let Kind::Commands(commands) = &mut kind {
                let path = std::path::absolute(path).map_err(|it| refuse(&it.to_string()))?;
                commands.folder = path.parent().map(Path::to_path_buf);
            }
            recipes.retain(|it| it.name != name);
            recipes.push(Recipe { name, kind });
        }
        Ok(Self(recipes))
    }

    /// The name of the variant in a file.
    pub fn name_of(file: &Path) -> String {
        file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The variant of this name.
    pub fn find(&self, name: &str) -> Result<&Recipe> {
        self.0.iter().find(|it| it.name == name).ok_or_else(|| {
            let names: Vec<_> = self.0.iter().map(|it| it.name.as_str()).collect();
            let names = names.join(", ");
            Error::usage(format!(
                "there is no variant {name:?}; choose from {names}, or add a --variant-file"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gramine_variants_run_and_are_labelled_by_what_the_machine_has() {
        for (has_sgx, loader) in [(false, "gramine-direct"), (true, "gramine-sgx")] {
            let catalogue = Catalogue::new(&[], has_sgx).unwrap();
            for name in &SHIPPED[4..] {
                let Kind::Commands(it) = &catalogue.find(name).unwrap().kind else { panic!() };
                assert!(it.start.starts_with(&format!("exec {loader} ")), "{it:?}");
                assert!(it.note.as_ref().unwrap().contains(loader), "{it:?}");
                assert_eq!(it.build.as_ref().unwrap().contains("signed"), has_sgx);
            }
        }
    }
}
