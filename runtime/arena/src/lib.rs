//! Gives a Linux program the allocator of an enclave: dlmalloc behind a spin lock, on one heap of
//! fixed size that is committed on ordinary pages before `main`.
//!
//! Linking this crate is all it takes. Without it a baseline pays for page faults and enjoys
//! thread caches that an enclave does not, and ratios against it can be wrong many times over.
//!
//! `SAMOVAR_HEAP_SIZE` gives the size in bytes.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::UnsafeCell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{hint, ptr};

use dlmalloc::Dlmalloc;

const DEFAULT_SIZE: usize = 32 << 20;

#[global_allocator]
static ARENA: Arena = Arena {
    locked: AtomicBool::new(false),
    heap: UnsafeCell::new(Dlmalloc::new_with_allocator(OneHeap(AtomicBool::new(false)))),
};

// SAFETY: the loader calls the functions in this section before `main`, early ones first.
#[unsafe(link_section = ".init_array.00200")]
#[used]
static COMMIT_BEFORE_MAIN: extern "C" fn() = {
    extern "C" fn first_allocation() {
        drop(hint::black_box(Box::new(0u8)));
    }
    first_allocation
};

/// Lends the heap to `work`, which must not allocate in any other way.
#[inline]
pub fn with_heap<T>(work: impl FnOnce(&mut Dlmalloc<OneHeap>) -> T) -> T {
    ARENA.with(work)
}

struct Arena {
    locked: AtomicBool,
    heap: UnsafeCell<Dlmalloc<OneHeap>>,
}

// SAFETY: `heap` is reached only through `with`, under the lock.
unsafe impl Sync for Arena {}

impl Arena {
    #[inline]
    fn with<T>(&self, work: impl FnOnce(&mut Dlmalloc<OneHeap>) -> T) -> T {
        while self.locked.swap(true, Ordering::Acquire) {
            while self.locked.load(Ordering::Relaxed) {
                hint::spin_loop();
            }
        }
        // SAFETY: this thread holds the lock.
        let result = work(unsafe { &mut *self.heap.get() });
        self.locked.store(false, Ordering::Release);
        result
    }
}

// SAFETY: dlmalloc's functions have the same contracts as these.
unsafe impl GlobalAlloc for Arena {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        self.with(|heap| unsafe { heap.malloc(layout.size(), layout.align()) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        self.with(|heap| unsafe { heap.calloc(layout.size(), layout.align()) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        self.with(|heap| unsafe { heap.free(block, layout.size(), layout.align()) });
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        self.with(|heap| unsafe { heap.realloc(block, layout.size(), layout.align(), size) })
    }
}

/// Hands dlmalloc the whole heap once, and never takes any back. The flag says if it has.
pub struct OneHeap(AtomicBool);

// SAFETY: the memory is a new mapping that nothing else uses.
unsafe impl dlmalloc::Allocator for OneHeap {
    fn alloc(&self, _wanted: usize) -> (*mut u8, usize, u32) {
        let size = heap_size();
        let heap = if self.0.swap(true, Ordering::Relaxed) { None } else { commit(size) };
        heap.map_or((ptr::null_mut(), 0, 0), |heap| (heap, size, 0))
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    /// An enclave cannot trust its unmeasured heap to start as zeros, so it always clears.
    fn allocates_zeros(&self) -> bool {
        false
    }

    fn page_size(&self) -> usize {
        4096
    }
}

/// `std::env` would allocate.
fn heap_size() -> usize {
    // SAFETY: `getenv` returns null or a C string, which is read before anything can change it.
    let text = unsafe {
        libc::getenv(c"SAMOVAR_HEAP_SIZE".as_ptr()).as_ref().map(|it| CStr::from_ptr(it))
    };
    text.and_then(|text| text.to_str().ok()?.parse().ok()).unwrap_or(DEFAULT_SIZE)
}

fn commit(size: usize) -> Option<*mut u8> {
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping, written only within its size.
    unsafe {
        let heap = libc::mmap(ptr::null_mut(), size, access, flags, -1, 0);
        if heap == libc::MAP_FAILED {
            return None;
        }
        libc::madvise(heap, size, libc::MADV_NOHUGEPAGE);
        if libc::madvise(heap, size, libc::MADV_POPULATE_WRITE) != 0 {
            heap.cast::<u8>().write_bytes(0, size);
        }
        Some(heap.cast())
    }
}

#[cfg(test)]
mod tests {
    use super::DEFAULT_SIZE;

    #[test]
    fn the_heap_is_resident_from_the_start_and_never_grows() {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let resident = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        let kib: usize = resident.split_whitespace().next().unwrap().parse().unwrap();
        assert!(kib << 10 >= DEFAULT_SIZE);
        assert!(Vec::<u8>::new().try_reserve(DEFAULT_SIZE / 2).is_ok());
        assert!(Vec::<u8>::new().try_reserve(DEFAULT_SIZE).is_err());
    }
}
