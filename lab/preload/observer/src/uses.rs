//! Standing in for the C functions through which Rust's `std` reaches files and variables.

use std::collections::BTreeSet;
use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::sync::Mutex;

const MOST_RECORDS: usize = 32;

static USED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

unsafe extern "C" {
    static environ: *const *const c_char;
}

pub(crate) fn records() -> String {
    USED.lock().map(|used| used.iter().map(String::as_str).collect()).unwrap_or_default()
}

/// It may be called from inside an allocator, which then asks only for what `is_runtime` covers.
fn note(kind: &str, name: &CStr) {
    let of_the_runtime = ["SAMOVAR_", "RUST_", "/proc/self/", "/sys/fs/cgroup"];
    let is_runtime =
        of_the_runtime.iter().any(|start| name.to_bytes().starts_with(start.as_bytes()));
    if !is_runtime
        && let Ok(mut used) = USED.try_lock()
        && used.len() < MOST_RECORDS
    {
        used.insert(format!("{kind} {}\0", name.to_string_lossy()));
    }
}

/// C's `getenv`.
#[unsafe(no_mangle)]
unsafe extern "C" fn getenv(name: *const c_char) -> *const u8 {
    // SAFETY: the caller passes a C string, and `environ` is a list of them that ends with null.
    unsafe {
        let (name, mut entry) = (CStr::from_ptr(name), environ);
        note("variable", name);
        while !entry.is_null() && !(*entry).is_null() {
            if let Some([b'=', value @ ..]) =
                CStr::from_ptr(*entry).to_bytes_with_nul().strip_prefix(name.to_bytes())
            {
                return value.as_ptr();
            }
            entry = entry.add(1);
        }
    }
    ptr::null()
}

/// glibc's `open64`. On x86-64 its optional argument is passed as a fixed one is.
#[unsafe(no_mangle)]
unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: libc::mode_t) -> c_int {
    // SAFETY: the caller passes a C string.
    unsafe {
        note("file", CStr::from_ptr(path));
        libc::openat(libc::AT_FDCWD, path, flags, mode)
    }
}
