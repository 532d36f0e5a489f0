//! Tells memcheck which bytes are secret, by the client requests of `memcheck.h`.

#![allow(unsafe_code)]

const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
const GET_VBITS: usize = 0x4d43_0008;

/// From now on, memcheck reports each branch and address that depends on `values`.
pub fn classify<T>(values: &mut [T]) {
    request([
        MAKE_MEM_UNDEFINED,
        values.as_mut_ptr().expose_provenance(),
        size_of_val(values),
        0,
        0,
        0,
    ]);
}

/// The way back for finished results that are to be checked. They must still be secret: if
/// none of their bits were, memcheck would have lost track, and its silence would prove nothing.
pub fn declassify<T>(values: &mut [T]) {
    let (address, len) = (values.as_mut_ptr().expose_provenance(), size_of_val(values));
    let mut undefined = vec![0_u8; len];
    request([GET_VBITS, address, undefined.as_mut_ptr().expose_provenance(), len, 0, 0]);
    assert!(undefined.iter().any(|&bits| bits != 0), "nothing is secret; run this under valgrind");
    define(values);
}

/// Takes `value` to be public.
pub fn trust<T: Copy>(value: T) -> T {
    let mut values = [value];
    define(&mut values);
    values[0]
}

fn define<T>(values: &mut [T]) {
    request([
        MAKE_MEM_DEFINED,
        values.as_mut_ptr().expose_provenance(),
        size_of_val(values),
        0,
        0,
        0,
    ]);
}

fn request(arguments: [usize; 6]) {
    // SAFETY: the rotations add up to two whole turns, so a CPU changes only the flags. Valgrind
    // reads the arguments, answers in `rdx`, and writes only to a buffer that they lend it.
    unsafe {
        std::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") 0_usize => _,
            options(nostack),
        );
    }
}
