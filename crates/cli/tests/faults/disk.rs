//! A small disk that only one test can see.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use crate::support::{Run, installed, needs};

const INSIDE: &str = "SAMOVAR_TEST_HAS_OWN_MOUNTS";

/// Whether the calling test may mount disks. If not, this has run it again where it may.
pub fn has_own_mounts() -> bool {
    if env::var_os(INSIDE).is_some() {
        return true;
    }
    let unshare = || {
        let mut command = Command::new("unshare");
        let is_root = rustix::process::geteuid().is_root();
        command.args((!is_root).then_some("--map-root-user")).arg("--mount");
        command
    };
    if installed("unshare") && needs("mount namespaces", unshare().arg("true").ran().status == 0) {
        // A folder cannot be removed from within while a disk is mounted on it.
        let (folder, test) = (tempfile::tempdir().unwrap(), thread::current());
        let mut again = unshare();
        again.arg(env::current_exe().unwrap()).args(["--exact", test.name().unwrap()]);
        let ran = again.env(INSIDE, "1").env("TMPDIR", folder.path()).ran();
        assert!(ran.succeeded().contains("1 passed"), "{ran:?}");
    }
    false
}

pub struct Disk {
    ballast: PathBuf,
}

impl Disk {
    pub fn mount(folder: &Path) -> Self {
        fs::create_dir_all(folder).unwrap();
        let options = ["-t", "tmpfs", "-o", "size=32m", "tmpfs"];
        Command::new("mount").args(options).arg(folder).ran().succeeded();
        Self { ballast: folder.join("ballast") }
    }

    /// Also takes what has been freed since the last time.
    pub fn fill(&self) {
        let mut ballast = File::options().create(true).append(true).open(&self.ballast).unwrap();
        let error = io::copy(&mut io::repeat(1), &mut ballast).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }

    pub fn free(&self) {
        fs::remove_file(&self.ballast).unwrap();
    }
}
