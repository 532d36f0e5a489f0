//! Gives an unmodified Linux program the allocator of an enclave, through `LD_PRELOAD`.
//!
//! These are the functions that glibc's manual asks of a replacement `malloc`, as far as Rust's
//! `std` and glibc itself call them.
#![allow(
    unsafe_code,
    clippy::missing_safety_doc,
    reason = "each has the contract of its C namesake"
)]

use std::ptr;

use samovar_arena::with_heap;

/// C's `malloc`.
#[unsafe(no_mangle)]
pub extern "C" fn malloc(size: usize) -> *mut u8 {
    // SAFETY: any size is allowed.
    with_heap(|heap| unsafe { heap.c_malloc(size) })
}

/// C's `calloc`.
#[unsafe(no_mangle)]
pub extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    let Some(size) = count.checked_mul(size) else { return ptr::null_mut() };
    // SAFETY: any size is allowed.
    with_heap(|heap| unsafe { heap.calloc(size, 1) })
}

/// C's `realloc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn realloc(block: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: the caller's promise.
    with_heap(|heap| unsafe { heap.c_realloc(block, size) })
}

/// C's `free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn free(block: *mut u8) {
    // SAFETY: the caller's promise.
    with_heap(|heap| unsafe { heap.c_free(block) });
}

/// C's `aligned_alloc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aligned_alloc(alignment: usize, size: usize) -> *mut u8 {
    // SAFETY: the caller's promise that the alignment is a power of two.
    with_heap(|heap| unsafe { heap.c_memalign(alignment, size) })
}

/// glibc's `memalign`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn memalign(alignment: usize, size: usize) -> *mut u8 {
    // SAFETY: as above.
    unsafe { aligned_alloc(alignment, size) }
}

/// POSIX's `posix_memalign`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn posix_memalign(block: &mut *mut u8, alignment: usize, size: usize) -> i32 {
    // SAFETY: as above.
    *block = unsafe { aligned_alloc(alignment, size) };
    if block.is_null() { libc::ENOMEM } else { 0 }
}
