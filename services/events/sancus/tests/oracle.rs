//! The base instructions against `mspdebug`'s simulator, on random programs: registers, flags,
//! memory and cycles after every instruction.

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use samovar_sancus::Machine;

const CODE: u16 = 0x8000;
const DATA: std::ops::Range<u16> = 0x1000..0x1100;
const STACK: u16 = 0x10c0;

struct Program {
    rng: Rng,
    words: Vec<u16>,
}

impl Program {
    fn here(&self) -> u16 {
        CODE + 2 * u16::try_from(self.words.len()).unwrap()
    }

    /// Those at which flags change come often.
    fn value(&mut self) -> u16 {
        let edges = [0, 1, 0x7f, 0x80, 0xff, 0x100, 0x7fff, 0x8000, 0xffff];
        if self.rng.bool() { self.rng.choice(edges).unwrap() } else { self.rng.u16(..) }
    }

    fn address(&mut self, is_byte: bool) -> u16 {
        self.rng.u16(DATA.start..DATA.start + 0x80) & !u16::from(!is_byte)
    }

    fn load(&mut self, register: u16, value: u16) {
        self.words.extend([0x4030 | register, value]);
    }

    /// A register, a mode and any further word, once `pointer` has been set up for it. The word of
    /// a symbolic operand is still its address.
    fn operand(&mut self, modes: &[u8], pointer: u16, is_byte: bool) -> (u16, u16, Option<u16>) {
        let (address, offset) = (self.address(is_byte), self.rng.u16(..));
        match *self.rng.choice(modes).unwrap() {
            b'r' => (self.rng.u16(6..16), 0, None),
            b'f' => (2, 0, None),
            b'x' => {
                self.load(pointer, address.wrapping_sub(offset));
                (pointer, 1, Some(offset))
            }
            b's' => (0, 1, Some(address)),
            b'&' => (2, 1, Some(address)),
            b'#' => (0, 3, Some(self.value())),
            b'c' => {
                let (register, mode) =
                    [(2, 2), (2, 3), (3, 0), (3, 1), (3, 2), (3, 3)][self.rng.usize(..6)];
                (register, mode, None)
            }
            mode => {
                self.load(pointer, address);
                (pointer, 2 + u16::from(mode == b'+'), None)
            }
        }
    }

    fn emit(&mut self, word: u16, operands: &[(u16, u16, Option<u16>)]) {
        self.words.push(word);
        for &(register, mode, further) in operands {
            let base = if (register, mode) == (0, 1) { self.here() } else { 0 };
            self.words.extend(further.map(|it| it.wrapping_sub(base)));
        }
    }

    fn instruction(&mut self) {
        let is_byte = self.rng.bool();
        let byte = u16::from(is_byte) << 6;
        match self.rng.u8(..16) {
            // It is defined for decimal digits alone.
            0 => {
                let mut decimal =
                    || u16::from_str_radix(&self.rng.u16(..10_000).to_string(), 16).unwrap();
                let (one, other) = (decimal(), decimal());
                self.load(6, one);
                self.words.extend([0xa036, other]);
            }
            1..9 => {
                let opcode = self.rng.choice([4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 15]).unwrap();
                let (from, to) =
                    (self.operand(b"rrfxs&#c@+", 4, is_byte), self.operand(b"rrxs&", 5, is_byte));
                self.emit(
                    opcode << 12 | from.0 << 8 | to.1 << 7 | byte | from.1 << 4 | to.0,
                    &[from, to],
                );
            }
            9..12 => {
                let opcode = self.rng.u16(..4);
                let is_byte = is_byte && opcode.is_multiple_of(2);
                let it = self.operand(b"rrxs&@+", 4, is_byte);
                self.emit(0x1000 | opcode << 7 | u16::from(is_byte) << 6 | it.1 << 4 | it.0, &[it]);
            }
            // A push and a pop.
            12 => {
                let it = self.operand(b"rxs&#@+", 4, false);
                self.emit(0x1200 | it.1 << 4 | it.0, &[it]);
                self.words.push(0x4130 | self.rng.u16(6..16));
            }
            // A jump over an increment, or back to a jump that leads on.
            13 | 14 => {
                let condition = 0x2000 | self.rng.u16(..8) << 10;
                let forms =
                    [vec![condition | 1, 0x5316], vec![0x3c01, 0x3c02, condition | 0x3fe, 0x5317]];
                self.words.extend(&forms[self.rng.usize(..2)]);
            }
            // A call of a routine that returns, at once or as an interrupt does.
            _ => {
                let (routine, flags) = (self.here() + 10, self.rng.u16(..) & 0x107);
                self.load(4, routine);
                let calls = [[0x12b0, routine], [0x4303, 0x1284]];
                let returns = [[0x4303, 0x4303, 0x4130], [0x1230, flags, 0x1300]];
                self.words.extend(calls[self.rng.usize(..2)].into_iter().chain([0x3c03]));
                self.words.extend(returns[self.rng.usize(..2)]);
            }
        }
    }

    fn new(seed: u64) -> Self {
        let mut program = Self { rng: Rng::with_seed(seed), words: Vec::new() };
        program.load(1, STACK);
        for register in 4..16 {
            let value = program.value();
            program.load(register, value);
        }
        (0..300).for_each(|_| program.instruction());
        program
    }
}

/// What it prints.
fn mspdebug(commands: &str) -> Option<String> {
    let mut script = tempfile::NamedTempFile::new().unwrap();
    script.write_all(commands.as_bytes()).unwrap();
    let read = format!("read {}", script.path().display());
    let mut mspdebug = Command::new(samovar_test_support::tool(&["mspdebug"])?);
    let output = mspdebug.args(["-n", "sim", &read]).stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(String::from_utf8(output.stdout).unwrap())
}

fn write_memory(address: u16, bytes: &[u8]) -> String {
    let line = |(at, bytes): (u16, &[u8])| {
        format!(
            "mw {at:#x} {}\n",
            Vec::from_iter(bytes.iter().map(|it| format!("{it:02x}"))).join(" ")
        )
    };
    (address..).step_by(16).zip(bytes.chunks(16)).map(line).collect()
}

fn numbers<'a>(text: &'a str, label: &'a str, radix: u32) -> impl Iterator<Item = u64> + 'a {
    let first = |rest: &'a str| rest.trim_start().split(|it: char| !it.is_ascii_hexdigit()).next();
    text.split(label)
        .skip(1)
        .map(move |rest| u64::from_str_radix(first(rest).unwrap(), radix).unwrap())
}

#[test]
fn random_programs_run_as_in_mspdebug() {
    for seed in 0..40 {
        let mut program = Program::new(seed);
        let code: Vec<_> = program.words.iter().flat_map(|it| it.to_le_bytes()).collect();
        let data: Vec<_> = DATA.step_by(2).flat_map(|_| program.value().to_le_bytes()).collect();
        let mut machine = Machine::new(&[0; 16], || [0; 2]);
        machine.program(CODE, &code);
        machine.program(DATA.start, &data);
        machine.registers[0] = CODE;
        let mut ours = Vec::new();
        while machine.registers[0] != program.here() {
            let pc = machine.registers[0];
            machine.step().unwrap();
            ours.push((pc, machine.registers.map(u64::from), machine.cycles()));
        }

        let script = write_memory(CODE, &code) + &write_memory(DATA.start, &data);
        let steps = "step\nsimio info t\n".repeat(ours.len());
        let clear: String = (1..16).map(|register| format!("set {register} 0\n")).collect();
        let script = format!(
            "{script}{clear}set 0 {CODE:#x}\nsimio add tracer t\n{steps}md {:#x} {}\n",
            DATA.start,
            DATA.len()
        );
        let Some(printed) = mspdebug(&script) else { return };
        let names = ["PC", "SP", "SR"]
            .map(String::from)
            .into_iter()
            .chain((3..16).map(|it| format!("R{it}")));
        // Setting a register prints the registers too.
        let registers: Vec<_> = names
            .map(|it| Vec::from_iter(numbers(&printed, &format!("{it}:"), 16).skip(16)))
            .collect();
        let cycles = Vec::from_iter(numbers(&printed, "\nMCLK:", 10));
        assert_eq!((cycles.len(), registers[15].len()), (ours.len(), ours.len()));
        let mut excess = 0;
        for (step, &(pc, own, own_cycles)) in ours.iter().enumerate() {
            let theirs: [_; 16] = std::array::from_fn(|register| registers[register][step]);
            let word = program.words[usize::from(pc - CODE) / 2];
            // The manual counts a generated constant as a register. Old versions count its mode.
            let is_constant =
                word >= 0x4000 && matches!((word >> 8 & 15, word >> 4 & 3), (3, _) | (2, 2..));
            if is_constant && printed.contains("version 0.22") {
                excess += [0, 2, 1, 1][usize::from(word >> 4 & 3)];
            }
            assert_eq!(
                (own, own_cycles + excess),
                (theirs, cycles[step]),
                "{word:#06x} at {pc:#06x}, seed {seed}"
            );
        }
        let rows =
            printed.lines().filter(|it| it.ends_with('|') && it.trim_start().starts_with("010"));
        let theirs: String = rows.flat_map(|it| it.split_whitespace().skip(1).take(16)).collect();
        assert_eq!(hex::encode(&machine.memory()[DATA.start.into()..DATA.end.into()]), theirs);
    }
}
