//! A variant's file.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;

use serde::Deserialize;

/// One variant.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// Its file's name, without `.toml`.
    pub name: String,
    /// How it runs.
    pub kind: Kind,
}

/// How a variant runs.
#[derive(Clone, Debug)]
pub enum Kind {
    /// As Samovar's own server, on the back end of this name.
    Backend(String),
    /// By shell commands.
    Commands(Box<Commands>),
}

/// The keys of a file; `docs/guides/java.md` describes them.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Commands {
    /// A few words that go wherever the variant is named.
    pub note: Option<String>,
    backend: Option<String>,
    needs: BTreeMap<String, String>,
    pub(crate) build: Option<String>,
    pub(crate) start: String,
    pub(crate) ready: Option<String>,
    pub(crate) probe: Option<String>,
    pub(crate) stop: Option<String>,
    pub(crate) host: Option<String>,
    pub(crate) port: Option<NonZero<u16>>,
    with_sgx: Option<Box<Self>>,
    /// Where a user's file lies.
    #[serde(skip)]
    pub(crate) folder: Option<PathBuf>,
}

impl Kind {
    /// The error names the cause and the remedy, but not the file.
    pub(crate) fn parse(text: &str, has_sgx: bool) -> Result<Self, String> {
        let mut plain: Commands = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let (line, cause) = (before.split('\n').count(), error.message().replace('\n', "; "));
            format!("line {line}: {cause}; a variant has lines like `start = 'exec ./server'`")
        })?;
        let on_hardware = plain.with_sgx.take().map(|it| it.over(plain.clone()).checked());
        // A mistake shows on any machine, and not only on one that uses that part.
        let (plain, on_hardware) = (plain.checked()?, on_hardware.transpose()?);
        Ok(on_hardware.filter(|_| has_sgx).unwrap_or(plain))
    }
}

impl Commands {
    /// What to install, if it cannot run here.
    pub fn missing(&self) -> Option<String> {
        crate::missing(self.needs.iter().map(|(tool, remedy)| (tool.as_str(), remedy.as_str())))
    }

    fn over(self, base: Self) -> Self {
        Self {
            note: self.note.or(base.note),
            backend: self.backend.or(base.backend),
            needs: base.needs.into_iter().chain(self.needs).collect(),
            build: self.build.or(base.build),
            start: if self.start.is_empty() { base.start } else { self.start },
            ready: self.ready.or(base.ready),
            probe: self.probe.or(base.probe),
            stop: self.stop.or(base.stop),
            host: self.host.or(base.host),
            port: self.port.or(base.port),
            ..self
        }
    }

    fn checked(mut self) -> Result<Kind, &'static str> {
        match self.backend.take() {
            Some(_) if self != Self::default() => {
                Err("`backend` goes alone; remove the other keys")
            }
            Some(name) if ["native", "sim", "sgx"].contains(&&*name) => Ok(Kind::Backend(name)),
            Some(_) => Err("`backend` is native, sim or sgx; give `start` for anything else"),
            None if self.with_sgx.is_some() => Err("`with-sgx` is inside itself; keep one"),
            None if self.start.trim().is_empty() => {
                Err("there is no `start`; give the server's command, above any [table]")
            }
            None if self.ready.is_some() && self.probe.is_some() => {
                Err("`ready` and `probe` both say when it is ready; keep one")
            }
            None => Ok(Kind::Commands(Box::new(self))),
        }
    }
}
