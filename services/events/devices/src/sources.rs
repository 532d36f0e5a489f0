//! The sources that this program carries, to compile where a board is wanted.

use std::fs;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry, File, include_dir};
use samovar_toolchain::{Cache, Error};

static FIRMWARE: Dir = include_dir!("$CARGO_MANIFEST_DIR/firmware");

/// Every file in `folder`, at any depth.
pub(crate) fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let of_entry = |entry: &'static DirEntry| match entry {
        DirEntry::Dir(inner) => files(inner),
        DirEntry::File(file) => vec![file],
    };
    folder.entries().iter().flat_map(of_entry).collect()
}

/// The entry of the cache that holds these files, with their paths in it.
pub(crate) fn unpack(label: &str, files: &[(PathBuf, &[u8])]) -> Result<PathBuf, Error> {
    Cache::for_user()?.get_or_make(&Cache::key(label, files), |folder| {
        files.iter().try_for_each(|(path, content)| write(&folder.join(path), content))
    })
}

pub(crate) fn write(path: &Path, content: &[u8]) -> Result<(), Error> {
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, content))
        .map_err(Error::cache(path))
}

/// The folder of the firmware's sources. Its name changes with them.
pub(crate) fn firmware() -> Result<PathBuf, Error> {
    let files = files(&FIRMWARE).into_iter().map(|it| (it.path().into(), it.contents()));
    unpack("firmware", &Vec::from_iter(files))
}

/// The files of C and of assembly that are right in `folder`, in the order of their names.
pub(crate) fn code_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut all: Vec<_> =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<std::io::Result<_>>()?;
    all.retain(|it| it.extension().is_some_and(|it| it == "c" || it == "S"));
    all.sort();
    Ok(all)
}
