//! Variables and the current folder, as the manifest declares them.

use super::host::{ask, lock};
use super::portable::declared::{self, Entry};
use super::portable::fields::Reader;
use super::portable::files::resolve;
use super::portable::wire::{Op, Request};
use crate::collections::BTreeSet;
use crate::ffi::{OsStr, OsString};
use crate::os::fortanix_sgx::ffi::OsStrExt;
use crate::path::{Path, PathBuf};
use crate::sync::{Mutex, Once, OnceLock};
use crate::sys::env::sgx as store;
pub use crate::sys::env::sgx::Env;
use crate::{io, slice};

unsafe extern "C" {
    #[linkage = "extern_weak"]
    static SAMOVAR_DECLARED: *const u8;
    safe static DEBUG: u8;
}

/// The folder that the program has changed to.
static CURRENT: Mutex<Option<String>> = Mutex::new(None);

pub fn declared() -> impl Iterator<Item = Entry<'static>> {
    // SAFETY: the symbol is absent, or `samovar cargo` has put a mark and one field there.
    let field = unsafe {
        SAMOVAR_DECLARED.as_ref().map_or(&[][..], |_| {
            let length = SAMOVAR_DECLARED.add(declared::MARK.len());
            slice::from_raw_parts(length.add(8), length.cast::<usize>().read_unaligned())
        })
    };
    declared::entries(field)
}

pub fn is_debug() -> bool {
    DEBUG != 0
}

fn is_test() -> bool {
    declared().any(|it| it == Entry::Testing)
}

/// For a test: the package's folder and cargo's variables, as fields.
fn package() -> Reader<'static> {
    static PACKAGE: OnceLock<Vec<u8>> = OnceLock::new();
    let fetch =
        || is_test().then(|| ask(Request::new(Op::Package, &[], &[])).ok())?.map(|it| it.bytes);
    Reader(PACKAGE.get_or_init(|| fetch().unwrap_or_default()))
}

/// The folder in which the program starts.
pub fn start() -> String {
    package().text().and_then(|it| resolve("/", it).ok()).unwrap_or_else(|| "/".into())
}

pub fn current() -> String {
    let changed = lock(&CURRENT).clone();
    changed.unwrap_or_else(start)
}

pub fn getcwd() -> io::Result<PathBuf> {
    Ok(current().into())
}

pub fn chdir(path: &Path) -> io::Result<()> {
    if !crate::fs::metadata(path)?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let path = super::fs::absolute(path)?;
    *lock(&CURRENT) = Some(path);
    Ok(())
}

/// Puts the declared variables into the store, before anything else is.
fn fill() {
    static FILLED: Once = Once::new();
    // SAFETY: the SGX store is behind a lock.
    let set = |name: &str, value: &[u8]| {
        drop(unsafe { store::setenv(name.as_ref(), OsStr::from_bytes(value)) })
    };
    FILLED.call_once(|| {
        let mut cargos = package();
        cargos.bytes();
        while let Some((name, value)) = cargos.text().zip(cargos.bytes()) {
            set(name, value);
        }
        for entry in declared() {
            match entry {
                Entry::Fixed(name, value) => set(name, value.as_bytes()),
                Entry::FromHost(name) => {
                    match ask(Request::new(Op::Variable, &[], name.as_bytes())) {
                        Ok(answer) if answer.value == 1 && !answer.bytes.contains(&0) => {
                            set(name, &answer.bytes)
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    });
}

pub fn env() -> Env {
    fill();
    store::env()
}

pub fn getenv(name: &OsStr) -> Option<OsString> {
    fill();
    store::getenv(name).or_else(|| {
        mention(name.to_str()?);
        None
    })
}

/// Lets the runner say that a variable is not declared. Only a debug image tells what it reads.
fn mention(name: &str) {
    static MENTIONED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    // Rust's own library reads these in every program, some of them while it panics.
    let is_rusts = ["RUST_BACKTRACE", "RUST_LIB_BACKTRACE", "RUST_MIN_STACK"].contains(&name);
    let is_declared = || {
        declared().any(|it| matches!(it, Entry::Fixed(it, _) | Entry::FromHost(it) if it == name))
    };
    if is_debug()
        && !is_rusts
        && !is_test()
        && !is_declared()
        && lock(&MENTIONED).insert(name.into())
    {
        drop(ask(Request::new(Op::Undeclared, &[], name.as_bytes())));
    }
}

pub unsafe fn setenv(name: &OsStr, value: &OsStr) -> io::Result<()> {
    fill();
    // SAFETY: the caller's promise.
    unsafe { store::setenv(name, value) }
}

pub unsafe fn unsetenv(name: &OsStr) -> io::Result<()> {
    fill();
    // SAFETY: the caller's promise.
    unsafe { store::unsetenv(name) }
}
