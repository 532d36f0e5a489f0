//! This module provides a faster `memcpy` for enclaves that move many bytes.
//!
//! The SGX target's own `memcpy` is three `rep` instructions, which are slow to start, and on some
//! CPUs slow throughout when the two addresses are not aligned alike.
#![allow(unsafe_code)]

/// Copies `len` bytes from `source` to `target` with AVX and returns `target`, like C's `memcpy`.
///
/// It branches only on the length and the target's alignment. It is not hardened against load value
/// injection (LVI). Do not use it on memory outside the enclave, which must be written in whole
/// words.
///
/// # Safety
/// The CPU must have AVX. `source` must be readable and `target` writable for `len` bytes, and
/// they must be the same or not overlap.
#[unsafe(naked)]
pub unsafe extern "C" fn copy(target: *mut u8, source: *const u8, len: usize) -> *mut u8 {
    // Each range of lengths copies a piece from the start and one to the end, which may overlap.
    // Only registers that the C convention leaves to the callee are changed.
    core::arch::naked_asm!(
        "mov rax, rdi",
        "cmp rdx, 32; jb 5f",
        "vmovdqu ymm0, [rsi]; vmovdqu ymm1, [rsi + rdx - 32]",
        "cmp rdx, 64; jbe 4f",
        // The middle goes 64 bytes at a time, from the target's first aligned place to its last 64.
        "lea r8, [rdx - 64]; vmovdqu ymm2, [rsi + r8]",
        "mov ecx, edi; neg ecx; and ecx, 31",
        "jmp 3f",
        "2: vmovdqu ymm3, [rsi + rcx]; vmovdqu ymm4, [rsi + rcx + 32]",
        "vmovdqa [rdi + rcx], ymm3; vmovdqa [rdi + rcx + 32], ymm4",
        "add rcx, 64",
        "3: cmp rcx, r8; jb 2b",
        "vmovdqu [rdi + r8], ymm2",
        "4: vmovdqu [rdi], ymm0; vmovdqu [rdi + rdx - 32], ymm1",
        "vzeroupper; ret",
        "5: cmp edx, 16; jb 6f",
        "vmovdqu xmm0, [rsi]; vmovdqu xmm1, [rsi + rdx - 16]",
        "vmovdqu [rdi], xmm0; vmovdqu [rdi + rdx - 16], xmm1; ret",
        "6: cmp edx, 8; jb 7f",
        "mov rcx, [rsi]; mov r8, [rsi + rdx - 8]",
        "mov [rdi], rcx; mov [rdi + rdx - 8], r8; ret",
        "7: cmp edx, 4; jb 8f",
        "mov ecx, [rsi]; mov r8d, [rsi + rdx - 4]",
        "mov [rdi], ecx; mov [rdi + rdx - 4], r8d; ret",
        "8: sub edx, 1; jb 9f",
        "movzx ecx, byte ptr [rsi + rdx]; mov [rdi + rdx], cl; jmp 8b",
        "9: ret",
    )
}

/// Makes [`copy`] the `memcpy` of this program, if it is an enclave that is built for AVX.
#[macro_export]
macro_rules! replace_memcpy {
    () => {
        #[cfg(all(target_env = "sgx", target_feature = "avx"))]
        #[allow(unsafe_code, reason = "`copy` keeps the contract of the weak symbol that it replaces")]
        mod memcpy {
            core::arch::global_asm!(
                ".globl memcpy; .hidden memcpy; memcpy: jmp {}",
                sym $crate::copy::copy,
            );
        }
    };
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_at_every_alignment_is_copied_and_nothing_else() {
        assert!(is_x86_feature_detected!("avx"), "enclaves need AVX2");
        let source: Vec<u8> = (1..=251).cycle().take(5000).collect();
        for len in (0..300).chain([4095, 4096, 4097]) {
            for (from, to) in (0..33).flat_map(|to| [0, 1, 17].map(|from| (from, to + 64))) {
                let (mut got, mut due) = (vec![0; to + len + 64], vec![0; to + len + 64]);
                due[to..][..len].copy_from_slice(&source[from..][..len]);
                let target = got[to..].as_mut_ptr();
                // SAFETY: the CPU has AVX, and the two vectors have `len` bytes from there on.
                assert_eq!(unsafe { super::copy(target, source[from..].as_ptr(), len) }, target);
                assert!(got == due, "{len} bytes from {from} to {to}");
            }
        }
    }
}
