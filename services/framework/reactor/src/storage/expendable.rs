//! Files that a service can do without, such as waiting mail.

use std::io::{self, ErrorKind};
use std::path::Path;

/// How their names begin.
pub(super) struct Expendable(pub Vec<String>);

impl Expendable {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|start| name.starts_with(start))
    }

    /// Adds to the error of a full disk how much these files take, and how to remove the older half.
    pub fn advise(&self, folder: &Path, cause: io::Error) -> io::Error {
        if ![ErrorKind::StorageFull, ErrorKind::QuotaExceeded].contains(&cause.kind()) {
            return cause;
        }
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut files: Vec<_> = entries
            .filter(|it| self.has(&it.file_name().to_string_lossy()))
            .filter(|it| it.path().extension().is_none())
            .filter_map(|it| {
                let metadata = it.metadata().ok()?;
                Some((metadata.modified().ok()?, it.file_name(), metadata.len()))
            })
            .collect();
        files.sort_unstable();
        let Some((_, middle, _)) = files.get(files.len() / 2) else { return cause };
        let kibibytes = files.iter().map(|it| it.2).sum::<u64>().div_ceil(1 << 10);
        let names: Vec<_> = self.0.iter().map(|start| format!("-name '{start}*'")).collect();
        io::Error::other(format!(
            "{cause}. The service can do without {} files that take {kibibytes} KiB, but loses \
             what they hold. If you cannot enlarge the disk, delete the older half by running this \
             in {}: find . \\( {} \\) ! -newer {} -print0 | xargs -0 rm",
            files.len(),
            folder.display(),
            names.join(" -o "),
            middle.display()
        ))
    }
}
