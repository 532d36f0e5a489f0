//! Telling a folder that has lost its records from one that never had any. A service cannot, and
//! would start empty under the key and the identity that its clients know.

use std::io;
use std::path::Path;

use super::folder::write_whole;

/// An empty file beside the records' folder, made once that has held a file.
const MARK: &str = "has-records";

fn has_files(records: &Path) -> bool {
    records.read_dir().into_iter().flatten().flatten().any(|it| it.path().extension().is_none())
}

/// The records' folder is made before the first key is, so a key without it is a loss too.
pub(super) fn check(records: &Path, has_key: bool) -> io::Result<()> {
    let has_had_some = records.with_file_name(MARK).exists() || has_key && !records.exists();
    if has_had_some && !has_files(records) {
        return Err(io::Error::other(format!(
            "{} is missing or empty, though this server has stored data there; restore it from a \
             backup, or give up that data and start afresh in a new folder",
            records.display()
        )));
    }
    Ok(())
}

/// Returns whether there are records, and notes it if so.
pub(super) fn note(records: &Path) -> io::Result<bool> {
    let (mark, has_files) = (records.with_file_name(MARK), has_files(records));
    if has_files && !mark.exists() {
        write_whole(&mark, b"")?;
    }
    Ok(has_files)
}
