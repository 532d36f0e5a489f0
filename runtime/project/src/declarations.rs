//! `[package.metadata.samovar]`: the variables and files that a program may see.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use samovar_system::declared::{self, Entry, Sealed};
use samovar_system::files::{SCRATCH, resolve};
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The image holds them whole, and so does every process that builds or signs it.
const MOST_EMBEDDED_BYTES: u64 = 1 << 30;
/// A folder that seems deeper than this holds a link to itself.
const DEEPEST: usize = 32;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Declarations {
    env: BTreeMap<String, Variable>,
    files: Vec<Embedded>,
    pub sealed: Option<String>,
    seal_to: SealTo,
    // Samovar's own packages use these.
    trusted: IgnoredAny,
    feature: IgnoredAny,
    payloads: IgnoredAny,
}

#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "each variable in `env` must be a string in quotes, as in \"80\", or { from-host = true }"
)]
enum Variable {
    Fixed(String),
    Passed {
        #[serde(rename = "from-host")]
        from_host: bool,
    },
}

#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "each of `files` must be a path, or { from = PATH, to = PATH }"
)]
enum Embedded {
    InPlace(String),
    Moved { from: String, to: String },
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum SealTo {
    #[default]
    Measurement,
    Signer,
}

/// What is linked into an image.
pub(crate) struct Linked {
    /// `None` if nothing is declared.
    pub bytes: Option<Vec<u8>>,
    /// The files and folders that it was made from.
    pub sources: Vec<PathBuf>,
}

/// The files that have been read, by their path in the enclave. A folder has no content.
#[derive(Default)]
struct Collected {
    contents: BTreeMap<String, Option<Vec<u8>>>,
    sources: Vec<PathBuf>,
    bytes: u64,
}

impl Declarations {
    /// Reads the files, which are relative to the `folder` of the package `owner`.
    pub fn link(&self, owner: &str, folder: &Path, is_test: bool) -> Result<Linked, String> {
        let mut files = Collected::default();
        for embedded in &self.files {
            let (Embedded::InPlace(from @ to) | Embedded::Moved { from, to }) = embedded;
            files.add(&folder.join(from), to, 0)?;
        }
        self.check(&files.contents)?;
        let variables = self.env.iter().filter_map(|(name, variable)| match variable {
            Variable::Fixed(value) => Some(Entry::Fixed(name, value)),
            Variable::Passed { from_host } => from_host.then_some(Entry::FromHost(name)),
        });
        let embedded = files.contents.iter().map(|(path, content)| {
            content.as_ref().map_or(Entry::Folder(path), |it| Entry::File(path, it))
        });
        let to_signer = self.seal_to == SealTo::Signer;
        let sealed =
            self.sealed.as_deref().map(|path| Entry::Sealed(Sealed { path, owner, to_signer }));
        let entries = Vec::from_iter(
            variables.chain(embedded).chain(sealed).chain(is_test.then_some(Entry::Testing)),
        );
        Ok(Linked {
            bytes: (!entries.is_empty()).then(|| declared::encode(entries)),
            sources: files.sources,
        })
    }

    pub fn fixed_variables(self) -> Vec<(String, String)> {
        let fixed = |(name, variable)| match variable {
            Variable::Fixed(value) => Some((name, value)),
            Variable::Passed { .. } => None,
        };
        self.env.into_iter().filter_map(fixed).collect()
    }

    fn check(&self, contents: &BTreeMap<String, Option<Vec<u8>>>) -> Result<(), String> {
        if let Some(name) = self.env.keys().find(|it| it.is_empty() || it.contains(['=', '\0'])) {
            return Err(format!("{name:?} cannot be a variable's name"));
        }
        let absolute = |path: &str| {
            resolve("/", path).map(PathBuf::from).map_err(|_| format!("{path:?} cannot be a path"))
        };
        let mut seen = BTreeMap::new();
        for (path, content) in contents {
            seen.insert(absolute(path)?, content.is_some());
        }
        let in_a_file =
            |path: &Path| path.ancestors().skip(1).any(|it| seen.get(it) == Some(&true));
        if let Some((path, _)) = seen.iter().find(|(path, is_file)| {
            in_a_file(path) || **is_file && Path::new(SCRATCH).starts_with(path)
        }) {
            return Err(format!("`files` has both a file and a folder at or above {path:?}"));
        }
        let Some(sealed) = self.sealed.as_deref().map(absolute).transpose()? else {
            return if self.seal_to == SealTo::Signer {
                Err("`seal-to` needs a `sealed` folder".into())
            } else {
                Ok(())
            };
        };
        match sealed == Path::new("/") || in_a_file(&sealed) || seen.keys().any(|it| it.starts_with(&sealed)) {
            true => Err("`sealed` must name a folder of its own, such as \"data\", that holds none of `files`".into()),
            false => Ok(()),
        }
    }
}

impl Collected {
    fn add(&mut self, from: &Path, to: &str, depth: usize) -> Result<(), String> {
        let unreadable =
            |cause: std::io::Error| format!("cannot read {from:?} for `files`: {cause}");
        let found = fs::metadata(from).map_err(unreadable)?;
        self.bytes += found.len();
        if self.bytes > MOST_EMBEDDED_BYTES
            || depth > DEEPEST
            || !found.is_dir() && !found.is_file()
        {
            return Err(format!(
                "`files` takes up to 1 GiB of ordinary files, and cannot take {from:?}"
            ));
        }
        self.sources.push(from.into());
        self.contents.insert(
            to.into(),
            found.is_file().then(|| fs::read(from)).transpose().map_err(unreadable)?,
        );
        for entry in found
            .is_dir()
            .then(|| fs::read_dir(from))
            .transpose()
            .map_err(unreadable)?
            .into_iter()
            .flatten()
        {
            let name = entry.map_err(unreadable)?.file_name();
            let name = name.to_str().ok_or_else(|| format!("{name:?} in {from:?} is not UTF-8"))?;
            self.add(&from.join(name), &format!("{to}/{name}"), depth + 1)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_wrong_declaration_is_named() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a"), "").unwrap();
        for (table, named) in [
            (json!({"file": ["a"]}), "unknown field `file`"),
            (json!({"env": {"PORT": 80}}), "in quotes"),
            (json!({"env": {"A=B": ""}}), "name"),
            (json!({"files": ["absent"]}), "absent"),
            (json!({"files": [{"from": "/dev/zero", "to": "z"}]}), "ordinary files"),
            (json!({"files": ["a", {"from": "a", "to": "a/b"}]}), "both a file and a folder"),
            (json!({"files": ["a"], "sealed": "./a"}), "of its own"),
            (json!({"sealed": "."}), "of its own"),
            (json!({"seal-to": "signer"}), "needs a `sealed`"),
        ] {
            let parsed = serde_json::from_value::<Declarations>(table).map_err(|it| it.to_string());
            let refusal = parsed.and_then(|it| it.link("app", folder.path(), false)).err().unwrap();
            assert!(refusal.contains(named), "{refusal}");
        }
    }
}
