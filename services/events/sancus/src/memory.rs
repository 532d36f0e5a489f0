//! Memory, and who may use it, which depends on the program counter alone.
//!
//! | | A module's entry | The rest of its text | Its data | The LED, if no module has it |
//! | --- | --- | --- | --- | --- |
//! | That module | read, execute | read, execute | read, write | read |
//! | Any other code | execute | | | read |

use samovar_spongent::Wrap128;

use crate::alu::Width;
use crate::peripherals::{END, LED};
use crate::{Fault, Layout, Machine};

/// A protected module.
pub(crate) struct Module {
    pub layout: Layout,
    pub id: u16,
    pub key: Wrap128,
}

impl Machine {
    /// The module whose text has this address.
    pub(crate) fn module_at(&self, address: u16) -> Option<&Module> {
        self.modules.iter().flatten().find(|it| it.layout.text.contains(&address))
    }

    pub(crate) fn current(&self) -> Option<&Module> {
        self.modules[self.inside?].as_ref()
    }

    /// The next instruction is at `address`.
    pub(crate) fn arrive(&mut self, address: u16) -> Result<(), Fault> {
        let (refused, mut inside) = (Fault::Jump { pc: self.pc, address }, None);
        for (place, module) in self.modules.iter().enumerate() {
            let Some(Module { layout: Layout { text, data }, .. }) = module else { continue };
            let may_run = self.inside == Some(place) || address == text.start;
            if data.contains(&address) || (text.contains(&address) && !may_run) {
                return Err(refused);
            }
            inside = inside.or(text.contains(&address).then_some(place));
        }
        if inside != self.inside {
            self.caller = self.current().map_or(0, |it| it.id);
        }
        (self.pc, self.inside) = (address, inside);
        Ok(())
    }

    /// Layouts are aligned, so both bytes of a word have the same rights.
    fn allows(&self, address: u16, writes: bool) -> bool {
        for (place, module) in self.modules.iter().enumerate() {
            let Some(Module { layout: Layout { text, data }, .. }) = module else { continue };
            if data.contains(&address) || text.contains(&address) {
                return self.inside == Some(place) && !(writes && text.contains(&address));
            }
        }
        !(writes && address & !1 == LED)
    }

    pub(crate) fn read(&mut self, address: u16, width: Width) -> Result<u16, Fault> {
        if !self.allows(address, false) {
            return Err(Fault::Read { pc: self.pc, address });
        }
        let even = usize::from(address & !1);
        let word = match address {
            ..END => self.peripherals.read(address & !1, self.cycles),
            _ => u16::from_le_bytes([self.memory[even], self.memory[even + 1]]),
        };
        Ok(if width == Width::Byte { word >> (8 * (address & 1)) & 0xff } else { word })
    }

    pub(crate) fn write(&mut self, address: u16, width: Width, value: u16) -> Result<(), Fault> {
        if !self.allows(address, true) {
            return Err(Fault::Write { pc: self.pc, address });
        }
        match (address, width) {
            (..END, Width::Byte) => self.peripherals.write(address, value & 0xff, self.cycles),
            (..END, Width::Word) => self.peripherals.write(address & !1, value, self.cycles),
            (_, Width::Byte) => self.memory[usize::from(address)] = value.to_le_bytes()[0],
            (_, Width::Word) => self.program(address & !1, &value.to_le_bytes()),
        }
        Ok(())
    }
}
