//! What one instruction needs and makes, as far as its timing depends on that.

use iced_x86::{
    FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register,
    UsedMemory,
};

/// The general registers in the order of their encoding, from `rax` to `r15`.
pub type GeneralRegisters = [u64; 16];

/// A set of registers: 16 general ones, 32 vectors, 8 masks, and the flags.
pub type RegisterSet = u64;

const FIRST_VECTOR: usize = 16;
const FIRST_MASK: usize = 48;
const FLAGS: RegisterSet = 1 << 56;
const VECTORS: RegisterSet = (1 << FIRST_MASK) - (1 << FIRST_VECTOR);
const STACK_POINTER: RegisterSet = 1 << 4;
const RCX: usize = 1;

/// A decoded instruction.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The instruction itself.
    pub instruction: Instruction,
    /// The registers that it reads.
    pub reads: RegisterSet,
    /// The registers that it writes.
    pub writes: RegisterSet,
    /// Its operands in memory. There are at most two.
    pub accesses: Vec<Access>,
}

/// An operand in memory.
#[derive(Clone, Debug)]
pub struct Access {
    /// The registers from which its address is computed.
    pub address_from: RegisterSet,
    /// Whether it is read or prefetched.
    pub loads: bool,
    /// Whether it is written.
    pub stores: bool,
    operand: UsedMemory,
}

impl Operation {
    /// Decodes the first instruction of `code`, which is at `address`.
    pub fn decode(code: &[u8], address: u64) -> Option<Self> {
        let instruction = crate::decode(code, address).next().filter(|it| !it.is_invalid())?;
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(&instruction);
        // A CPU tracks the pushes and pops by itself, so they wait for nothing.
        let counted = if instruction.is_stack_instruction() { !STACK_POINTER } else { !0 };
        let registers = |wanted: fn(OpAccess) -> bool| {
            let used = info.used_registers().iter().filter(|it| wanted(it.access()));
            used.fold(0, |all, it| all | set_of(it.register())) & counted
        };
        let flags = |bits: u32| if bits == 0 { 0 } else { FLAGS };
        let prefetched = is_prefetch(&instruction).then(|| prefetched(&instruction));
        let operands = info.used_memory().iter().copied().chain(prefetched);
        let access = |operand: UsedMemory| Access {
            address_from: (set_of(operand.base()) | set_of(operand.index())) & counted,
            loads: reads(operand.access()),
            stores: writes(operand.access()),
            operand,
        };
        Some(Self {
            instruction,
            reads: registers(|it| reads(it) || it == OpAccess::CondWrite)
                | flags(instruction.rflags_read()),
            writes: registers(writes) | flags(instruction.rflags_modified()),
            // A gather has many addresses, which are not in the general registers.
            accesses: operands.filter(|it| it.vsib_size() == 0).take(2).map(access).collect(),
        })
    }

    /// The address of each of its [`accesses`](Self::accesses). Segments count as starting at 0.
    pub fn addresses(&self, registers: &GeneralRegisters) -> [u64; 2] {
        let value = |register: Register, _, _| {
            Some(if register.is_gpr() { registers[register.full_register().number()] } else { 0 })
        };
        let address = |index: usize| self.accesses.get(index)?.operand.virtual_address(0, value);
        [0, 1].map(|index| address(index).unwrap_or(0))
    }

    /// If it is a repeated string instruction, the bytes that it has yet to move.
    pub fn bytes_left(&self, registers: &GeneralRegisters) -> Option<u64> {
        let it = &self.instruction;
        (it.is_string_instruction() && (it.has_rep_prefix() || it.has_repne_prefix()))
            .then(|| registers[RCX].saturating_mul(it.memory_size().size() as u64))
    }

    /// Whether it computes on vector registers, which includes all floating-point work.
    pub fn is_vector(&self) -> bool {
        (self.reads | self.writes) & VECTORS != 0
    }

    /// Whether it only asks for a cache line, and does not wait for it.
    pub fn is_prefetch(&self) -> bool {
        is_prefetch(&self.instruction)
    }

    /// Whether a CPU has to guess which instruction follows. It never guesses a return wrongly.
    pub fn is_guessed(&self) -> bool {
        use FlowControl::{ConditionalBranch, IndirectBranch, IndirectCall};
        matches!(self.instruction.flow_control(), ConditionalBranch | IndirectBranch | IndirectCall)
    }
}

/// Whether it changes memory atomically, as taking a lock does.
pub fn is_atomic(instruction: &Instruction) -> bool {
    let in_memory = instruction.op_kinds().any(|it| it == OpKind::Memory);
    instruction.has_lock_prefix() || instruction.mnemonic() == Mnemonic::Xchg && in_memory
}

/// Whether it loads from anywhere but the stack and static data.
pub fn reads_through_pointer(instruction: &Instruction) -> bool {
    let mut factory = InstructionInfoFactory::new();
    let mut operands = factory.info(instruction).used_memory().iter();
    operands.any(|it| reads(it.access()) && ![Register::None, Register::RSP].contains(&it.base()))
}

fn reads(access: OpAccess) -> bool {
    use OpAccess::{CondRead, Read, ReadCondWrite, ReadWrite};
    matches!(access, Read | CondRead | ReadWrite | ReadCondWrite)
}

fn writes(access: OpAccess) -> bool {
    use OpAccess::{CondWrite, ReadCondWrite, ReadWrite, Write};
    matches!(access, Write | CondWrite | ReadWrite | ReadCondWrite)
}

fn set_of(register: Register) -> RegisterSet {
    match register {
        _ if register.is_gpr() => 1 << register.full_register().number(),
        _ if register.is_vector_register() => 1 << (FIRST_VECTOR + register.number()),
        _ if register.is_k() => 1 << (FIRST_MASK + register.number()),
        _ => 0,
    }
}

fn is_prefetch(instruction: &Instruction) -> bool {
    use Mnemonic::{Prefetchnta, Prefetcht0, Prefetcht1, Prefetcht2, Prefetchw};
    matches!(instruction.mnemonic(), Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchnta | Prefetchw)
}

/// The decoder does not count a prefetch as an access.
fn prefetched(it: &Instruction) -> UsedMemory {
    UsedMemory::new(
        it.memory_segment(),
        if it.is_ip_rel_memory_operand() { Register::None } else { it.memory_base() },
        it.memory_index(),
        it.memory_index_scale(),
        it.memory_displacement64(),
        it.memory_size(),
        OpAccess::Read,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const REGISTERS: GeneralRegisters =
        [0x1000, 3, 0, 0, 0x9000, 0, 0x500, 0x700, 0, 0, 0, 0, 0, 0, 0, 0];

    fn decoded(code: &[u8]) -> Operation {
        Operation::decode(code, 0x40).unwrap()
    }

    #[test]
    fn addresses_follow_the_manual() {
        for (code, expected, loads, stores) in [
            (&[0xff, 0x44, 0x88, 0x08][..], 0x1014, true, true), // inc dword [rax + rcx*4 + 8]
            (&[0x48, 0x8b, 0x05, 0x10, 0, 0, 0], 0x57, true, false), // mov rax, [rip + 16]
            (&[0x50], 0x8ff8, false, true),                      // push rax
            (&[0x0f, 0x18, 0x0c, 0xc8], 0x1018, true, false),    // prefetcht0 [rax + rcx*8]
        ] {
            let operation = decoded(code);
            let [access] = &operation.accesses[..] else { panic!("{operation:?}") };
            let found = (operation.addresses(&REGISTERS)[0], access.loads, access.stores);
            assert_eq!(found, (expected, loads, stores), "{code:x?}");
        }
        let lea = decoded(&[0x48, 0x8d, 0x04, 0xc8]);
        assert!(lea.accesses.is_empty());
        assert_eq!(decoded(&[0xf3, 0x48, 0xa5]).bytes_left(&REGISTERS), Some(24)); // rep movsq
    }

    #[test]
    fn only_real_dependencies_count() {
        let cleared = decoded(&[0x31, 0xc0]); // xor eax, eax
        assert_eq!((cleared.reads, cleared.writes), (0, 1 | FLAGS));
        let chosen = decoded(&[0x48, 0x0f, 0x44, 0xc1]); // cmove rax, rcx
        assert_eq!((chosen.reads, chosen.writes), (0b11 | FLAGS, 1));
        assert_eq!(decoded(&[0x50]).accesses[0].address_from, 0);
    }
}
