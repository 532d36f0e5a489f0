//! What the fuzz targets share. Each gives its whole input to every parser of its kind, so an input
//! is a file that `samovar` takes too.

use std::path::{Path, PathBuf};
use std::{env, fs};

use samovar_report::{CompareArgs, ReportArgs};

/// A path in the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Writes first inputs into the folder `$FUZZ_SEEDS`, if that is set.
pub fn sow<S: IntoIterator<Item: AsRef<[u8]>>>(seeds: impl FnOnce() -> S) {
    let Some(folder) = env::var_os("FUZZ_SEEDS") else { return };
    for (number, seed) in seeds().into_iter().enumerate() {
        fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).unwrap();
    }
}

/// `samovar report` and `samovar compare` on a file. What `report` writes, it must read again.
pub fn report(file: &Path) {
    let folder = tempfile::tempdir().unwrap();
    let importers = [
        samovar_aggregate_bench::IMPORTERS,
        samovar_boundary_bench::IMPORTERS,
        samovar_messaging_bench::IMPORTERS,
        samovar_stream_bench::IMPORTERS,
    ]
    .concat();
    let out = folder.path().to_owned();
    if (ReportArgs { files: vec![file.into()], out: Some(out.clone()), one_run: true })
        .run(&importers)
        .is_ok()
    {
        let compare = CompareArgs {
            old: file.into(),
            new: out,
            threshold: 0.05,
            level: 0.05,
            markdown: true,
            allow_different_setups: true,
            allow_missing: true,
        };
        let error = compare.run(&importers).err().map(|it| it.to_string()).unwrap_or_default();
        assert!(!error.contains("results.json\": "), "{error}");
    }
}

/// A file that holds `bytes`, in a folder that goes with it.
pub fn file_of(bytes: &[u8]) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input");
    fs::write(&path, bytes).unwrap();
    (folder, path)
}
