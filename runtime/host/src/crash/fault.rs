//! From an x86 exception to its cause in the program.

use samovar_image::code::{self, Instruction, Mnemonic};
use samovar_image::{Image, Size};
use sgx_isa::SecinfoFlags;

use crate::{Fault, FaultKind};

/// Bits of a page fault's error code.
const WRITE: u64 = 1 << 1;
const FETCH: u64 = 1 << 4;

pub(super) fn explain(fault: Fault, image: &Image, base: u64, thread: usize) -> String {
    let offset = |address: u64| address.checked_sub(base).filter(|it| *it < image.layout().size);
    let instruction = fault.place.and_then(|place| {
        let at = offset(place.rip)?;
        code::decode(image.layout().bytes_from(at)?, at).next()
    });
    match fault.kind {
        FaultKind::BusyTcs => "the CPU refused to enter a TCS: it is busy, and each thread needs its own \
            (--threads); or its flags or the signature's XFRM are invalid, so sign it with `samovar sign`".into(),
        FaultKind::Memory { address, code } => {
            let stack = &image.threads()[thread].stack;
            let unmapped_below_stack = |at: u64| {
                let next = image.layout().regions.iter().find(|region| region.range.end > at);
                next.is_some_and(|region| at < stack.start && region.range.start == stack.start)
            };
            // A frame larger than the guard steps over it, and only the stack pointer shows that.
            let rsp = fault.place.map(|place| place.rsp);
            if offset(address).is_some_and(unmapped_below_stack)
                || rsp.is_some_and(|rsp| rsp < base + stack.start)
            {
                return format!(
                    "stack overflow in the enclave: each thread has {}; raise `stack-size` in \
                     [package.metadata.fortanix-sgx], or --stack-size",
                    Size(image.stack_size())
                );
            }
            bad_access(image, address, offset(address), code)
        }
        _ if instruction.is_some_and(|it| code::is_illegal(&it)) => illegal(instruction),
        FaultKind::Instruction => match image.check_instructions_allowed() {
            Err(refusal) if instruction.is_none_or(|it| code::is_avx512(&it)) => refusal.to_string(),
            _ => illegal(instruction),
        },
        FaultKind::Exception(vector) => {
            let name = match vector {
                0 => "a division by zero or its overflow",
                1 | 3 => "a breakpoint",
                13 => {
                    "a protection fault: a bad address, a misaligned vector or a privileged instruction"
                }
                _ => "an exception",
            };
            format!("the enclave hit {name} (vector {vector}); look at its unsafe code")
        }
    }
}

fn bad_access(image: &Image, address: u64, offset: Option<u64>, code: u64) -> String {
    let region = offset.and_then(|offset| image.layout().region_at(offset));
    let is_code = region.is_some_and(|region| region.flags.contains(SecinfoFlags::X));
    let what = match region {
        _ if code & FETCH != 0 => "jumped to memory that is not its code",
        Some(region) if region.is_tcs() => "touched a TCS, which only the CPU may",
        Some(_) if is_code => "tried to write to its code, which is fixed at load",
        Some(_) => "tried to write to read-only memory",
        None if code & WRITE != 0 => "tried to write to unmapped memory",
        None => "tried to read unmapped memory",
    };
    let place =
        offset.map_or_else(|| format!("address {address:#x}"), |it| format!("offset {it:#x}"));
    format!("the enclave {what} ({place}); no setting allows that, so look at its unsafe code")
}

fn illegal(instruction: Option<Instruction>) -> String {
    let Some(instruction) = instruction else {
        return "the enclave ran an illegal instruction, such as SYSCALL or CPUID; `samovar inspect` \
                lists them, and `--on sim` says where"
            .into();
    };
    let remedy = match instruction.mnemonic() {
        Mnemonic::Syscall | Mnemonic::Sysenter | Mnemonic::Int => {
            "which is illegal in SGX; reach the host through `std` or a usercall".into()
        }
        Mnemonic::Cpuid => {
            "which is illegal in SGX; choose features at build time, with --cpu".into()
        }
        Mnemonic::Ud2 => "the compiler's mark for an abort or for unreachable code".into(),
        Mnemonic::Enclu => {
            "with a leaf or operand that the simulator refuses; see docs/reference/simulator.md"
                .into()
        }
        _ if code::is_illegal(&instruction) => "which is illegal in SGX; remove it".into(),
        _ => format!(
            "which needs {:?} of this CPU; build with a lower --cpu",
            instruction.cpuid_features()
        ),
    };
    format!("the enclave ran {}, {remedy}", code::name(&instruction))
}
