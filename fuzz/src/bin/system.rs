//! What an enclave's `std` takes from its host: replies, queues, a sealed folder and a package.
#![no_main]

use std::io;
use std::sync::atomic::AtomicU64;

use libfuzzer_sys::fuzz_target;
use samovar_system::declared::{self, Entry, Sealed};
use samovar_system::files::{Files, KeyName, Mode, Platform, TAG};
use samovar_system::queue::Queue;
use samovar_system::wire::{self, Answer, Op, Request};

const JOURNAL: &[u8] = include_bytes!(
    "../../../crates/cli/tests/faults/samples/sealed-folder-1/services/signer-5ec6bdbac2bb8f85-0-debug/journal"
);

/// Every file is the input. Every tag is right, so that what lies behind the cipher is reached too.
struct Host<'a>(&'a [u8]);

impl Platform for Host<'_> {
    type Key = ();

    fn ask(&self, request: Request<'_>) -> io::Result<Answer> {
        let rest = self.0.get(request.numbers[0] as usize..).unwrap_or_default();
        let reads = matches!(request.op, Op::ReadJournal | Op::ReadPackage);
        Ok(Answer { value: 0, bytes: if reads { rest.into() } else { Vec::new() } })
    }

    fn new_key_name(&self) -> io::Result<KeyName> {
        Ok([0; _])
    }

    fn key(&self, _: &KeyName, _: bool) -> io::Result<()> {
        Ok(())
    }

    fn seal(&self, (): &(), _: u64, _: &[u8], record: &mut Vec<u8>) {
        record.extend([0; TAG]);
    }

    fn open(&self, (): &(), _: u64, _: &[u8], record: &mut Vec<u8>) -> bool {
        record.truncate(record.len() - TAG);
        // A real record cannot ask for a file of any size, and nor may these.
        let asked = record.get(16..24).map_or(0, |it| u64::from_le_bytes(it.try_into().unwrap()));
        asked < 1 << 20 || record[0] > 3 || record[0] < 2
    }
}

fuzz_target!(init: samovar_fuzz::sow(|| [JOURNAL]), |bytes: &[u8]| {
    let _ = (wire::decode_reply(bytes), Request::decode(bytes), declared::entries(bytes).count());

    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|it| AtomicU64::new(u64::from_le_bytes(*it))));
    if let Some(queue) = words.split_first().and_then(|(offsets, slots)| Queue::<2>::new(slots, offsets)) {
        (0..4).for_each(|_| _ = (queue.pop(), queue.push(1, [2, 3])));
    }

    let sealed = Entry::Sealed(Sealed { path: "/data", owner: "", to_signer: false });
    let mut files = Files::new(Host(bytes), [sealed, Entry::Testing].into_iter(), "/package").unwrap();
    for folder in ["/data", "/package"] {
        for name in files.list(folder).unwrap_or_default().iter().take(4) {
            if let Ok(handle) = files.open(&format!("{folder}/{name}"), Mode::default()) {
                let _ = (files.read(handle, 1).map(drop), files.sync(handle));
                files.close(handle);
            }
        }
    }
});
