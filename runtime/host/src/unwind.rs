//! Walking an enclave thread's stack by the image's own unwind tables. Only the simulator lets a
//! host read that stack; on hardware every walk is empty.

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{ExplicitModuleSectionInfo, Module, Unwinder as _};
use samovar_image::{Image, Thread};

use crate::{Platform, Position};

const DEEPEST: usize = 256;
const LFENCE: [u8; 3] = [0x0f, 0xae, 0xe8];
/// The opcode of a POP into the first register.
const POP: u8 = 0x58;

pub(crate) struct Unwinder<'a> {
    image: &'a Image,
    platform: &'a dyn Platform,
    thread: &'a Thread,
    tables: UnwinderX86_64<&'a [u8]>,
    cache: CacheX86_64,
}

impl<'a> Unwinder<'a> {
    pub fn new(image: &'a Image, platform: &'a dyn Platform, thread: usize) -> Self {
        let (layout, runtime, base) = (image.layout(), image.runtime(), platform.base());
        let sections = ExplicitModuleSectionInfo {
            text_svma: Some(runtime.text.clone()),
            eh_frame_svma: Some(runtime.eh_frame.clone()),
            eh_frame: layout.bytes(&runtime.eh_frame),
            eh_frame_hdr_svma: Some(runtime.eh_frame_hdr.clone()),
            eh_frame_hdr: layout.bytes(&runtime.eh_frame_hdr),
            ..ExplicitModuleSectionInfo::default()
        };
        let mut tables = UnwinderX86_64::new();
        tables.add_module(Module::new(
            String::new(),
            base..base + runtime.text.end,
            base,
            sections,
        ));
        Self {
            image,
            platform,
            thread: &image.threads()[thread],
            tables,
            cache: CacheX86_64::new(),
        }
    }

    /// Where the thread made the usercall that it is in, from what `std`'s entry code saved: the
    /// control words, rbx, rbp, r12 to r15, and above them the return address.
    pub fn usercall_place(&self) -> Option<Position> {
        const LAST_RSP: u64 = 0x10;
        let saved = self.platform.peek(self.thread.locals + LAST_RSP)?;
        let word = |index: u64| self.stack_word(saved.checked_add(8 * index)?);
        Some(Position { rbp: word(2)?, rip: word(7)?.checked_sub(1)?, rsp: saved + 8 * 8 })
    }

    /// Where a function was called, given its first instruction, with the return address on top.
    pub fn caller_of_new_call(&self, place: Position) -> Option<Position> {
        Some(Position {
            rip: self.stack_word(place.rsp)?.checked_sub(1)?,
            rsp: place.rsp + 8,
            ..place
        })
    }

    /// As [`walk`](Self::walk), for a thread that was interrupted at any instruction. The tables do
    /// not describe the fenced jumps that hardening puts in place of a return or an indirect call.
    pub fn walk_interrupted(&mut self, place: Position, offsets: &mut Vec<u64>) {
        let at = place.rip.wrapping_sub(self.platform.base());
        let fenced_jump = [0, LFENCE.len() as u64].into_iter().find_map(|back| {
            let start = at.checked_sub(back + 2)?;
            let (before, rest) = self.image.layout().bytes_from(start)?.split_first_chunk::<2>()?;
            match rest.strip_prefix(&LFENCE)? {
                [0xff, jump @ 0xe0..=0xe7, ..] | [0x41, 0xff, jump @ 0xe0..=0xe7, ..] => {
                    Some(before[1] == POP + (jump & 7))
                }
                _ => None,
            }
        });
        match (fenced_jump, self.caller_of_new_call(place)) {
            // The return address has been popped, but nothing has overwritten it.
            (Some(true), _) => {
                self.walk(Position { rsp: place.rsp.wrapping_sub(8), ..place }, offsets)
            }
            (Some(false), Some(caller)) => {
                self.walk(caller, offsets);
                offsets.insert(0, at);
            }
            _ => self.walk(place, offsets),
        }
    }

    /// Replaces `offsets` by one offset within each active call, innermost first.
    pub fn walk(&mut self, mut place: Position, offsets: &mut Vec<u64>) {
        let (image, base) = (self.image, self.platform.base());
        let code =
            |address: u64| address.checked_sub(base).filter(|it| image.runtime().text.contains(it));
        offsets.clear();
        if code(place.rip).is_none() {
            // A call through a bad pointer.
            let Some(caller) = self.caller_of_new_call(place) else { return };
            place = caller;
        }
        let (platform, thread) = (self.platform, self.thread);
        let mut read = |address| stack_word(platform, thread, address).ok_or(());
        let registers = UnwindRegsX86_64::new(place.rip, place.rsp, place.rbp);
        let mut frames = self.tables.iter_frames(place.rip, registers, &mut self.cache, &mut read);
        while offsets.len() < DEEPEST
            && let Ok(Some(frame)) = frames.next()
            && let Some(offset) = code(frame.address_for_lookup())
        {
            offsets.push(offset);
        }
    }

    fn stack_word(&self, address: u64) -> Option<u64> {
        stack_word(self.platform, self.thread, address)
    }
}

fn stack_word(platform: &dyn Platform, thread: &Thread, address: u64) -> Option<u64> {
    platform.peek(address.checked_sub(platform.base()).filter(|it| thread.stack.contains(it))?)
}
