//! The functions of C's library that C code without I/O most often needs. They are weak, so a
//! program's own take their place. `memcpy` and its kin, and `strlen`, come with the compiler.
#![allow(unsafe_op_in_unsafe_fn, reason = "each has the contract of its C namesake")]

use crate::alloc::{self, Layout};
use crate::ffi::{CStr, c_char, c_int, c_uint};
use crate::{ptr, slice};

/// What `malloc` aligns to. A block's size and alignment are kept in as many bytes before it.
const ALIGNMENT: usize = 16;
const EINVAL: c_int = 22;
const ENOMEM: c_int = 12;

macro_rules! export {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        $(
            #[unsafe(no_mangle)]
            #[linkage = "weak"]
            unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
        )*
    };
}

unsafe fn allocate(size: usize, alignment: usize) -> *mut u8 {
    let alignment = alignment.max(ALIGNMENT);
    let Ok(layout) = Layout::from_size_align(size.saturating_add(alignment), alignment) else {
        return ptr::null_mut();
    };
    let start = alloc::alloc(layout);
    if start.is_null() {
        return start;
    }
    let block = start.add(alignment);
    block.cast::<[usize; 2]>().sub(1).write([size, alignment]);
    block
}

unsafe fn size_and_alignment(block: *mut u8) -> [usize; 2] {
    block.cast::<[usize; 2]>().sub(1).read()
}

unsafe fn release(block: *mut u8) {
    if !block.is_null() {
        let [size, alignment] = size_and_alignment(block);
        alloc::dealloc(
            block.sub(alignment),
            Layout::from_size_align_unchecked(size + alignment, alignment),
        );
    }
}

/// A string without its zero, of which no more than `most` bytes are read.
unsafe fn text<'a>(start: *const u8, most: usize) -> &'a [u8] {
    slice::from_raw_parts(start, (0..most).take_while(|it| *start.add(*it) != 0).count())
}

unsafe fn found(start: *const u8, index: Option<usize>) -> *const u8 {
    index.map_or(ptr::null(), |it| start.add(it))
}

export! {
    fn malloc(size: usize) -> *mut u8 { allocate(size, 1) }
    fn aligned_alloc(alignment: usize, size: usize) -> *mut u8 { allocate(size, alignment) }
    fn free(block: *mut u8) { release(block) }

    fn calloc(count: usize, size: usize) -> *mut u8 {
        let block = allocate(count.saturating_mul(size), 1);
        if !block.is_null() {
            block.write_bytes(0, count * size);
        }
        block
    }

    fn realloc(old: *mut u8, size: usize) -> *mut u8 {
        let new = allocate(size, 1);
        if !new.is_null() && !old.is_null() {
            ptr::copy_nonoverlapping(old, new, size.min(size_and_alignment(old)[0]));
            release(old);
        }
        new
    }

    fn posix_memalign(block: *mut *mut u8, alignment: usize, size: usize) -> c_int {
        if !alignment.is_power_of_two() || alignment < size_of::<usize>() {
            return EINVAL;
        }
        *block = allocate(size, alignment);
        if (*block).is_null() { ENOMEM } else { 0 }
    }

    fn strnlen(string: *const u8, most: usize) -> usize { text(string, most).len() }
    fn strncmp(one: *const u8, other: *const u8, most: usize) -> c_int { text(one, most).cmp(text(other, most)) as c_int }
    fn strcmp(one: *const u8, other: *const u8) -> c_int { strncmp(one, other, usize::MAX) }

    fn memchr(start: *const u8, byte: c_int, length: usize) -> *const u8 {
        found(start, (0..length).find(|it| *start.add(*it) == byte as u8))
    }

    fn strchr(string: *const u8, byte: c_int) -> *const u8 { memchr(string, byte, strnlen(string, usize::MAX) + 1) }

    fn strrchr(string: *const u8, byte: c_int) -> *const u8 {
        found(string, (0..=strnlen(string, usize::MAX)).rfind(|it| *string.add(*it) == byte as u8))
    }

    fn strncpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
        let copied = strnlen(from, length);
        ptr::copy_nonoverlapping(from, to, copied);
        to.add(copied).write_bytes(0, length - copied);
        to
    }

    fn strcpy(to: *mut u8, from: *const u8) -> *mut u8 { strncpy(to, from, strnlen(from, usize::MAX) + 1) }

    fn strdup(string: *const u8) -> *mut u8 {
        let copy = malloc(strnlen(string, usize::MAX) + 1);
        if copy.is_null() { copy } else { strcpy(copy, string) }
    }

    fn qsort(start: *mut u8, count: usize, size: usize, compare: extern "C" fn(*const u8, *const u8) -> c_int) {
        let mut order = Vec::from_iter((0..count).map(|it| start.add(it * size)));
        order.sort_by(|one, other| compare(*one, *other).cmp(&0));
        let sorted = Vec::from_iter(order.into_iter().flat_map(|it| slice::from_raw_parts(it, size)).copied());
        ptr::copy(sorted.as_ptr(), start, sorted.len());
    }

    fn abort() -> ! { crate::process::abort() }

    fn __assert_fail(condition: *const c_char, file: *const c_char, line: c_uint, _function: *const c_char) -> ! {
        let [condition, file] = [condition, file].map(|it| CStr::from_ptr(it).to_string_lossy());
        rtabort!("{file}:{line}: assertion failed in C: {condition}")
    }
}
