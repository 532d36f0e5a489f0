//! A file that remembers what has been spent on each person of a data set.
//!
//! It is JSON, one object to a line: a [`Head`], and then an [`Entry`] for each release.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use samovar_aggregate_mechanism::Budget;
use samovar_aggregate_mechanism::series::Cost;
use samovar_command::input::{decode, in_file};
use samovar_command::text::significant;
use samovar_command::{Cause, Context, Error, Result, tell};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const LARGEST: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Head {
    samovar_ledger: u32,
    total: Budget,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    cost: Cost,
    release: String,
}

/// An open ledger. Other commands wait for it.
pub struct Ledger {
    file: File,
    path: PathBuf,
    total: Budget,
    spent: Cost,
    /// What must be written before the next entry.
    preface: String,
}

impl Ledger {
    /// A new one needs its `total`, and an old one keeps its own.
    pub fn open(path: &Path, total: Option<Budget>) -> Result<Self> {
        let no_total = || {
            in_file(path)(
                "there is no ledger here yet; to begin one, give --total-rho, or --total-epsilon and --total-delta",
            )
        };
        if total.is_none() && !path.exists() {
            return Err(no_total());
        }
        let (mut bytes, mut options) = (Vec::new(), File::options());
        let opened = options.read(true).append(true).create(true).open(path).and_then(|file| {
            if !file.metadata()?.is_file() {
                return Err(std::io::Error::other("it is not an ordinary file"));
            }
            file.lock()?;
            (&file).take(LARGEST + 1).read_to_end(&mut bytes).map(|_| file)
        });
        let file = opened.map_err(|why| {
            in_file(path)(Context::aside("cannot open it", why).remedy("check the path"))
        })?;
        let (total, spent, preface) = if bytes.is_empty() {
            let total = total.ok_or_else(no_total)?;
            (total, Cost::default(), line(&Head { samovar_ledger: FORMAT, total }))
        } else {
            let (own, spent) = parse(&bytes).map_err(in_file(path))?;
            if total.is_some_and(|it| it != own) {
                return Err(in_file(path)(
                    "it was begun with another total, which cannot change; leave out the total",
                ));
            }
            (own, spent, if bytes.ends_with(b"\n") { "" } else { "\n" }.into())
        };
        Ok(Self { file, path: path.into(), total, spent, preface })
    }

    /// Refuses a cost that is more than is left.
    pub fn check(&self, cost: Cost) -> Result<()> {
        let after = self.spent.plus(cost);
        // The first run was chosen before anything was published, so it may divide delta as it likes.
        if after.rho <= self.most_rho(after) * (1.0 + 1e-10)
            || self.spent.rho == 0.0 && cost.is_within(self.total)
        {
            return Ok(());
        }
        let (path, left) = (self.path.display(), self.left(self.spent));
        Err(Error::failed(match self.most_rho(after) {
            0.0 => format!(
                "{path}: selecting keys takes more delta than is left; give --keys or a smaller --delta"
            ),
            _ => format!(
                "{path}: this run needs rho {}, and {left} is left; give a smaller budget, or reuse what was published",
                significant(cost.rho)
            ),
        }))
    }

    /// Runs are chosen after seeing earlier ones, so the limits on rho and on their deltas are fixed beforehand.
    fn most_rho(&self, spent: Cost) -> f64 {
        let for_keys = match self.total {
            Budget::Approximate { delta, .. } => delta / 2.0,
            Budget::Rho(_) => Cost::MOST_DELTA,
        };
        if spent.delta > for_keys * (1.0 + 1e-10) {
            0.0
        } else {
            Cost { delta: for_keys, ..spent }.most_rho(self.total)
        }
    }

    /// Rounded down, so that a run can ask for it.
    fn left(&self, spent: Cost) -> f64 {
        ((self.most_rho(spent) * (1.0 + 1e-11) - spent.rho).max(0.0) * 1e6).floor() / 1e6
    }

    /// Records a release, durably. Nothing of it may be shown before this succeeds.
    pub fn debit(mut self, cost: Cost, release: String) -> Result<()> {
        self.check(cost)?;
        let left = self.left(self.spent.plus(cost));
        let text = self.preface + &line(&Entry { cost, release });
        let folder = self.path.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
        let written = self.file.write_all(text.as_bytes()).and_then(|()| self.file.sync_all());
        let written = written.and_then(|()| File::open(folder)?.sync_all());
        written.map_err(|why| in_file(&self.path)(Context::aside("cannot write it", why)))?;
        let spent = self.spent.plus(cost);
        let used = significant(spent.rho);
        tell(format_args!(
            "{}: rho {used} has been spent, and {left} is left",
            self.path.display()
        ));
        Ok(())
    }
}

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it has only numbers and text") + "\n"
}

fn parse(bytes: &[u8]) -> Result<(Budget, Cost), Cause> {
    // Entries are added as UTF-8.
    if bytes.len() as u64 > LARGEST || bytes.contains(&0) {
        return Err("it is no ledger, or is not saved as UTF-8; check the path".into());
    }
    let text = decode(bytes);
    let mut lines = (1..).zip(text.split(['\n', '\r'])).filter(|(_, it)| !it.trim().is_empty());
    let head = lines.next().and_then(|(_, it)| serde_json::from_str::<Head>(it).ok());
    let Head { samovar_ledger, total } = head.ok_or("it is no ledger; check the path")?;
    if samovar_ledger != FORMAT {
        return Err("a later release of Samovar wrote it; use that release".into());
    }
    let spent = lines.try_fold(Cost::default(), |spent, (number, line)| {
        let cost = serde_json::from_str::<Entry>(line).ok().map(|it| it.cost);
        let cost = cost.filter(|it| it.rho >= 0.0 && it.delta >= 0.0 && it.distance >= 0.0);
        cost.map(|it| spent.plus(it)).ok_or_else(|| {
            format!("line {number} is damaged; restore it, as what it spent must still count")
        })
    });
    Ok((total, spent?))
}
