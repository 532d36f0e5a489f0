//! The folder where slow things are made once.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, io};

use crate::Error;

/// A folder of entries, each either whole or absent. It is safe to delete between builds.
#[derive(Clone, Debug)]
pub struct Cache(PathBuf);

impl Cache {
    /// `$SAMOVAR_CACHE`, else `$XDG_CACHE_HOME/samovar`, else `~/.cache/samovar`.
    pub fn for_user() -> Result<Self, Error> {
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let root = variable("SAMOVAR_CACHE")
            .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("samovar")))
            .or_else(|| Some(env::home_dir()?.join(".cache/samovar")))
            .ok_or(Error::NoCache)?;
        std::path::absolute(&root).map(Self).map_err(Error::cache(&root))
    }

    /// A name for an entry: `label` for people, and a hash of all that the entry depends on.
    pub fn key(label: &str, inputs: impl Hash) -> String {
        let mut hasher = DefaultHasher::new();
        inputs.hash(&mut hasher);
        format!("{label}-{:016x}", hasher.finish())
    }

    /// The entry called `name`, if it has been made.
    pub fn get(&self, name: &str) -> Option<PathBuf> {
        Some(self.0.join(name)).filter(|path| path.is_dir())
    }

    /// The entry called `name`, which `make` first writes into an empty folder if it is absent.
    ///
    /// Of several processes that ask at once, one makes it and the others wait. One that is killed
    /// leaves no entry.
    pub fn get_or_make(
        &self,
        name: &str,
        make: impl FnOnce(&Path) -> Result<(), Error>,
    ) -> Result<PathBuf, Error> {
        if let Some(entry) = self.get(name) {
            return Ok(entry);
        }
        let _lock = self.lock(name).map_err(Error::cache(&self.0))?;
        if let Some(entry) = self.get(name) {
            return Ok(entry);
        }
        let (partial, entry) = (self.0.join(format!("{name}.partial")), self.0.join(name));
        if partial.exists() {
            fs::remove_dir_all(&partial).map_err(Error::cache(&partial))?;
        }
        fs::create_dir(&partial).map_err(Error::cache(&partial))?;
        make(&partial)?;
        fs::rename(&partial, &entry).map_err(Error::cache(&entry))?;
        Ok(entry)
    }

    fn lock(&self, name: &str) -> io::Result<File> {
        fs::create_dir_all(&self.0)?;
        let file = File::create(self.0.join(format!("{name}.lock")))?;
        file.lock()?;
        Ok(file)
    }
}

/// Copies a folder of source into the cache, where the copy can be changed.
pub fn copy_folder(from: &Path, to: &Path) -> Result<(), Error> {
    let copy = || {
        fs::create_dir_all(to)?;
        fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()
    };
    for entry in copy().map_err(Error::cache(to))? {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        match from.is_dir() {
            true => copy_folder(&from, &to)?,
            // Copying the file itself would keep it read-only.
            false => fs::read(from).and_then(|it| fs::write(&to, it)).map_err(Error::cache(&to))?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn builds_at_once_make_an_entry_once_and_all_see_it_whole() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache(folder.path().join("new"));
        let (made, start) = (AtomicUsize::new(0), Barrier::new(4));
        let build = || {
            start.wait();
            let entry = cache.get_or_make("entry", |folder| {
                made.fetch_add(1, Ordering::Relaxed);
                thread::sleep(Duration::from_millis(50));
                fs::write(folder.join("file"), "whole").map_err(Error::cache(folder))
            });
            assert_eq!(fs::read_to_string(entry.unwrap().join("file")).unwrap(), "whole");
        };
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(build))));
        assert_eq!(made.into_inner(), 1);
    }

    #[test]
    fn a_failed_build_leaves_nothing_for_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache(folder.path().to_owned());
        let failed = cache.get_or_make("entry", |folder| {
            fs::write(folder.join("half"), "").unwrap();
            Err(Error::NoCache)
        });
        assert!(failed.is_err() && cache.get("entry").is_none());
        assert!(!cache.get_or_make("entry", |_| Ok(())).unwrap().join("half").exists());
    }
}
