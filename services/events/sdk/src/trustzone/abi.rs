//! What the loader gives a module: see `loader.c`. The loader is trusted, and has one thread.

#![allow(unsafe_code, reason = "it calls the loader's C, and is the allocator")]

use alloc::boxed::Box;
use core::alloc::{GlobalAlloc, Layout};
use core::ptr;
use core::sync::atomic::{AtomicPtr, Ordering};

use super::Instance;

#[repr(C)]
pub(super) struct Services {
    allocate: extern "C" fn(alignment: usize, size: usize) -> *mut u8,
    release: unsafe extern "C" fn(*mut u8),
    random: unsafe extern "C" fn(*mut u8, usize),
    panic: extern "C" fn(u32) -> !,
}

/// One call. All of it is in the secure world, and lasts from call to call.
#[repr(C)]
pub struct Call {
    pub(super) services: &'static Services,
    pub(super) instance: Option<Box<Instance>>,
    pub(super) key: [u8; 16],
    pub(super) kind: u32,
    pub(super) milliseconds: u32,
    pub(super) request_length: usize,
    pub(super) reply_length: usize,
    pub(super) request: [u8; 0x20000],
    pub(super) reply: [u8; 0x40000],
}

static SERVICES: AtomicPtr<Services> = AtomicPtr::new(ptr::null_mut());

pub(super) fn serve_from(services: &'static Services) {
    SERVICES.store(ptr::from_ref(services).cast_mut(), Ordering::Relaxed);
}

fn services() -> &'static Services {
    // SAFETY: the module's only entry calls `serve_from` first, with a reference that lasts.
    unsafe { &*SERVICES.load(Ordering::Relaxed) }
}

pub(super) fn fill_random(bytes: &mut [u8]) {
    // SAFETY: it writes this many bytes, and no others.
    unsafe { (services().random)(bytes.as_mut_ptr(), bytes.len()) };
}

/// The processor's counter. Where the secure world may not read it, the module ends.
pub(super) fn ticks() -> u64 {
    let ticks;
    // SAFETY: it reads a register, and touches no memory.
    unsafe { core::arch::asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nomem, nostack)) };
    ticks
}

struct Heap;

// SAFETY: the loader's `memalign` gives a block of this size and alignment, or null.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        (services().allocate)(layout.align(), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller had the block from `alloc`.
        unsafe { (services().release)(block) }
    }
}

#[global_allocator]
static HEAP: Heap = Heap;

/// The message stays here, as it may hold a secret.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    (services().panic)(1)
}
