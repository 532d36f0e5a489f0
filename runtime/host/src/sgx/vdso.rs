//! Entering through `__vdso_sgx_enter_enclave`, as Linux's `asm/sgx.h` specifies it.
#![allow(unsafe_code)]

use std::arch::asm;

use sgx_isa::Enclu;

use crate::{Fault, FaultKind, Gate, PanicSink, Registers};

/// The address of the kernel's entry function.
#[derive(Clone, Copy)]
pub(crate) struct Vdso(usize);

/// `struct sgx_enclave_run`.
#[repr(C)]
#[derive(Default)]
struct Run {
    tcs: u64,
    function: u32,
    exception_vector: u16,
    exception_error_code: u16,
    exception_addr: u64,
    user_handler: u64,
    user_data: u64,
    reserved: [u64; 27],
}

const _: () = assert!(size_of::<Run>() == 256);

impl Vdso {
    pub fn find() -> Option<Self> {
        // SAFETY: both names are C strings, and RTLD_NOLOAD loads and runs nothing.
        let function = unsafe {
            let vdso =
                libc::dlopen(c"linux-vdso.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if vdso.is_null() {
                return None;
            }
            libc::dlsym(vdso, c"__vdso_sgx_enter_enclave".as_ptr())
        };
        (!function.is_null()).then_some(Self(function as usize))
    }

    pub(super) fn gate(self, tcs: u64) -> impl Gate {
        HardwareGate { vdso: self, run: Run { tcs, ..Run::default() } }
    }
}

struct HardwareGate {
    vdso: Vdso,
    run: Run,
}

impl Gate for HardwareGate {
    fn enter(
        &mut self,
        mut registers: Registers,
        panics: &mut dyn PanicSink,
    ) -> Result<Registers, Fault> {
        // SAFETY: `run` is the seventh argument, on a stack kept 16-byte aligned. The function
        // keeps only rbx, rbp and rsp: an exception wipes the rest, so all are declared as lost.
        // It fails only for a bad leaf or reserved field, and neither can occur here.
        unsafe {
            asm!(
                "push r12",
                "push r12",
                "call r13",
                "add rsp, 16",
                inout("rdi") registers[0],
                inout("rsi") registers[1],
                inout("rdx") registers[2],
                inout("r8") registers[3],
                inout("r9") registers[4],
                in("rcx") Enclu::EEnter as u64,
                in("r10") panics.address(),
                inout("r12") &raw mut self.run => _,
                inout("r13") self.vdso.0 => _,
                out("r14") _,
                out("r15") _,
                clobber_abi("C"),
            );
        }
        const GENERAL_PROTECTION: u16 = 13;
        let Run { function, exception_vector, exception_error_code, exception_addr, .. } = self.run;
        let kind = match Enclu::try_from(function) {
            Ok(Enclu::EExit) => return Ok(registers),
            // EENTER itself failed.
            Ok(Enclu::EEnter) if exception_vector == GENERAL_PROTECTION => FaultKind::BusyTcs,
            _ => FaultKind::of_exception(
                exception_vector.into(),
                exception_error_code.into(),
                exception_addr,
            ),
        };
        Err(Fault { kind, place: None })
    }
}

#[cfg(test)]
mod tests {
    use std::arch::naked_asm;

    use super::*;

    /// Stands in for the kernel and an enclave. It reports the leaf given in `rdi`, a page fault at
    /// the TCS, and returns what it got in `rcx` and `r10`, with every other register spoilt.
    #[unsafe(naked)]
    extern "C" fn stand_in() {
        naked_asm!(
            "mov rax, [rsp + 8]",
            "mov [rax + 8], edi",
            "mov word ptr [rax + 12], 14",
            "mov word ptr [rax + 14], 6",
            "mov r11, [rax]",
            "mov [rax + 16], r11",
            "mov rsi, rcx",
            "mov rdx, r10",
            "xor r12d, r12d",
            "xor r13d, r13d",
            "xor r14d, r14d",
            "xor r15d, r15d",
            "xor eax, eax",
            "ret",
        )
    }

    #[test]
    fn exits_and_exceptions_come_back_as_the_kernel_reports_them() {
        let mut gate = Vdso(stand_in as *const () as usize).gate(0x7000);
        let (eenter, eresume, eexit) = (2, 3, 4);
        assert_eq!(gate.enter([eexit, 0, 0, 8, 9], &mut 10), Ok([eexit, eenter, 10, 8, 9]));
        let kind = FaultKind::Memory { address: 0x7000, code: 6 };
        assert_eq!(gate.enter([eresume, 0, 0, 0, 0], &mut 0), Err(Fault { kind, place: None }));
    }
}
