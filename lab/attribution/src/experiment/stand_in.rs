//! Giving the Linux program what stands for an enclave's empty sealed folder.

use std::os::unix::fs::symlink;
use std::path::{Component, Path};
use std::{fs, io};

/// Makes `view` anew, to show all that `folder` holds, but for an empty folder at the path `sealed`.
/// Returns false, and makes nothing, if that path does not lie inside `folder`.
pub(super) fn make_view(folder: &Path, sealed: &Path, view: &Path) -> io::Result<bool> {
    let names = Vec::from_iter(sealed.components().filter(|it| *it != Component::CurDir));
    if !names.iter().all(|it| matches!(it, Component::Normal(_))) {
        return Ok(false);
    }
    if view.exists() {
        fs::remove_dir_all(view)?;
    }
    fs::create_dir_all(view.join(sealed))?;
    let (mut real, mut shown) = (folder.to_owned(), view.to_owned());
    for name in names {
        let entries = fs::read_dir(&real).into_iter().flatten().flatten();
        for entry in entries.filter(|it| it.file_name() != name.as_os_str()) {
            symlink(entry.path(), shown.join(entry.file_name()))?;
        }
        real.push(name);
        shown.push(name);
    }
    Ok(true)
}

#[test]
fn each_view_has_the_users_files_and_an_empty_sealed_folder() {
    let (folder, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (folder, view) = (folder.path(), scratch.path().join("view"));
    fs::create_dir_all(folder.join("var/data")).unwrap();
    let files = ["top", "var/beside", "var/data/own"];
    files.iter().for_each(|it| fs::write(folder.join(it), it).unwrap());
    for _ in 0..2 {
        assert!(make_view(folder, "./var/data".as_ref(), &view).unwrap());
        assert_eq!(files.map(|it| view.join(it).exists()), [true, true, false]);
        fs::write(view.join(files[2]), "of a run").unwrap();
    }
    assert!(files.iter().all(|it| fs::read_to_string(folder.join(it)).unwrap() == *it));
    assert!(!make_view(folder, "../data".as_ref(), &view).unwrap());
}
