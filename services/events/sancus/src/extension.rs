//! Sancus's instructions, with the opcodes and registers of its core. Each leaves its result, or 0,
//! in `r15`.
//!
//! | Word | Does | With |
//! | --- | --- | --- |
//! | `0x1380` | Wipes this module and ends its protection | `r15`: where to go on |
//! | `0x1381` | Protects a module, and gives its ID | `r11`: the vendor; `r12` to `r15`: the layout |
//! | `0x1382`, `0x1383` | Gives the ID of the module at `r14`, or of the caller, if its hash is as expected | `r15`: the hash |
//! | `0x1384`, `0x1385` | Wraps, unwraps | `r9`: the key, or 0 for the module's; `r10` to `r11`: associated data; `r12` to `r13`: input; `r14`: output; `r15`: the tag |
//! | `0x1386`, `0x1387` | Gives the ID of the module at `r15`, or of the caller | |
//! | `0x1388` | Sets the lowest address of the stack | `r15` |

use std::ops::Range;

use samovar_spongent::Wrap128;
use zeroize::Zeroizing;

use crate::alu::Width;
use crate::memory::Module;
use crate::operand::PC;
use crate::peripherals::END;
use crate::{Fault, Layout, Machine, keys};

/// The core does one of SPONGENT's 170 rounds in a cycle. The cycles between permutations, and
/// around an instruction, are estimates from its state machines.
const PERMUTATION: u64 = 173;
const CONTROL: u64 = 4;

/// The core keeps the IDs from here up for interrupts.
const IDS: u16 = 0xfff0;

/// The cycles of SpongeWrap, which absorbs the key each time.
fn wrapping(associated: usize, text: usize) -> u64 {
    let blocks = |len: usize| len.div_ceil(2).max(1) as u64;
    PERMUTATION * (8 + blocks(associated) + blocks(text) + 7)
}

/// A result, and the cycles that it took.
type Done = Result<(u16, u64), Fault>;

impl Machine {
    pub(crate) fn extension(&mut self, word: u16) -> Result<u64, Fault> {
        let [.., r14, r15] = self.registers;
        let id_at = |address| self.module_at(address).map_or(0, |it| it.id);
        let (result, cycles) = match word & 15 {
            0 => self.unprotect(),
            1 => self.protect(),
            2 => self.verify(id_at(r14)),
            3 => self.verify(self.caller),
            4 => self.wrap(true),
            5 => self.wrap(false),
            6 => Ok((id_at(r15), 0)),
            7 => Ok((self.caller, 0)),
            _ => {
                self.stack_guard = r15;
                return Ok(1);
            }
        }?;
        self.registers[15] = result;
        Ok(CONTROL + cycles)
    }

    fn protect(&mut self) -> Done {
        let [.., nonce, vendor, r12, r13, r14, r15] = self.registers;
        let (text, data) = (r12..r13, r14..r15);
        let meet =
            |one: &Range<u16>, other: &Range<u16>| one.start < other.end && other.start < one.end;
        let is_taken = |own: &Range<u16>| {
            let mut layouts = self.modules.iter().flatten().map(|it| &it.layout);
            layouts.any(|it| meet(own, &it.text) || meet(own, &it.data))
        };
        let is_sound = (r12 | r13 | r14 | r15) % 2 == 0 && END <= r12 && r12 < r13 && r14 <= r15;
        // A nonce asks for an encrypted text, which this does not load.
        let is_possible = is_sound && !meet(&text, &data) && nonce == 0 && self.last_id + 1 < IDS;
        if is_possible && (is_taken(&text) || is_taken(&data)) {
            return Err(Fault::Overlap { pc: self.pc });
        }
        let free = self.modules.iter().position(Option::is_none);
        let Some(place) = free.filter(|_| is_possible) else { return Ok((0, 0)) };

        let layout = Layout { text, data };
        let identity = self.identity(&layout);
        let key = keys::module_key(&keys::of_vendor(&self.node_key, vendor), &identity);
        let cycles = wrapping(2, 0) + wrapping(identity.len(), 0) + self.wipe(&layout.data);
        self.last_id += 1;
        self.modules[place] = Some(Module { layout, id: self.last_id, key: Wrap128::new(&key) });
        Ok((self.last_id, cycles))
    }

    fn unprotect(&mut self) -> Done {
        let Some(module) = self.inside.take().and_then(|place| self.modules[place].take()) else {
            return Ok((0, 0));
        };
        (self.registers[PC], self.caller) = (self.registers[15] & !1, module.id);
        Ok((self.registers[15], self.wipe(&module.layout.text) + self.wipe(&module.layout.data)))
    }

    fn wipe(&mut self, range: &Range<u16>) -> u64 {
        self.memory[range.start.into()..range.end.into()].fill(0);
        self.peripherals.is_lit &= !range.contains(&crate::LED);
        range.len() as u64 / 2
    }

    fn identity(&self, layout: &Layout) -> Vec<u8> {
        layout.identity(&self.memory[layout.text.start.into()..layout.text.end.into()])
    }

    fn verify(&mut self, id: u16) -> Done {
        let expected = self.read_block(self.registers[15])?;
        let Some(module) = self.modules.iter().flatten().find(|it| it.id == id) else {
            return Ok((0, 0));
        };
        let identity = self.identity(&module.layout);
        Ok((id * u16::from(keys::hash(&identity) == *expected), wrapping(identity.len(), 0)))
    }

    /// It has only the rights of the code that executes it.
    fn wrap(&mut self, seals: bool) -> Done {
        let [.., key, r10, r11, r12, r13, output, tag] = self.registers;
        let key = match (key, self.current()) {
            (0, None) => return Ok((0, 0)),
            (0, Some(module)) => module.key.clone(),
            _ => Wrap128::new(&*self.read_block(key)?),
        };
        let (associated, mut text) = (self.read_bytes(r10..r11)?, self.read_bytes(r12..r13)?);
        let is_done = if seals {
            self.write_bytes(tag, &key.seal(&associated, &mut text)).map(|()| true)?
        } else {
            key.open(&associated, &mut text, &*self.read_block(tag)?).into()
        };
        self.write_bytes(output, &text)?;
        Ok((is_done.into(), wrapping(associated.len(), text.len())))
    }

    fn read_bytes(
        &mut self,
        range: impl Iterator<Item = u16>,
    ) -> Result<Zeroizing<Vec<u8>>, Fault> {
        let bytes = range.map(|at| Ok(self.read(at, Width::Byte)?.to_le_bytes()[0]));
        bytes.collect::<Result<_, _>>().map(Zeroizing::new)
    }

    fn read_block(&mut self, address: u16) -> Result<Zeroizing<[u8; 16]>, Fault> {
        let bytes = self.read_bytes((0..16).map(|at| address.wrapping_add(at)))?;
        Ok(std::array::from_fn(|at| bytes[at]).into())
    }

    fn write_bytes(&mut self, address: u16, bytes: &[u8]) -> Result<(), Fault> {
        let mut places = (0..=u16::MAX).map(|at| address.wrapping_add(at)).zip(bytes);
        places.try_for_each(|(at, &byte)| self.write(at, Width::Byte, byte.into()))
    }
}
