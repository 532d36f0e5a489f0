//! Preloaded into a user's native program by `samovar bench crate`.
//!
//! It times the program from just before `main` to its exit, as an enclave is timed without its
//! loading, and notes the files and variables that it uses, which an enclave lacks. At exit it
//! writes records of `name value`, each ended by a zero byte, to the file `$SAMOVAR_TIMING`.
#![allow(unsafe_code)]

mod cpuid;
mod first_touch;
mod uses;

use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs};

use first_touch::Usage;

/// The start, with what one page fault costs.
static STARTED: OnceLock<(Usage, Duration, Instant)> = OnceLock::new();

// SAFETY: the loader calls the functions in this section before `main`.
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = start;

extern "C" fn start() {
    if let Ok(features) = env::var("SAMOVAR_CPU_FEATURES") {
        cpuid::answer_with_only(&features);
    }
    let fault = first_touch::time_a_fault();
    if let Some(bytes) = env::var("SAMOVAR_COMMIT_BYTES").ok().and_then(|it| it.parse().ok()) {
        first_touch::commit_heap(bytes);
    }
    // A heap that is committed at the first allocation must not be charged to the program.
    drop(std::hint::black_box(Box::new(0u8)));
    // SAFETY: the function lasts as long as the process.
    unsafe { libc::atexit(finish) };
    STARTED.get_or_init(|| (Usage::now(), fault, Instant::now()));
}

extern "C" fn finish() {
    let Some(((usage, fault, started), path)) = STARTED.get().zip(env::var_os("SAMOVAR_TIMING"))
    else {
        return;
    };
    let seconds = usage.without_faults(started.elapsed().as_secs_f64(), *fault);
    // Whoever asked notices a missing file.
    let _ = fs::write(path, format!("seconds {seconds}\0{}", uses::records()));
}
