//! Excerpts of a run: short stretches of instructions with the addresses that they touched, taken
//! at even intervals of processor time. The cost on hardware is predicted from them.
//!
//! A simulated enclave takes them if [`FOLDER_VARIABLE`] names a folder, which reaches every
//! process of a service. Each process appends to a file of its own, so it may be killed at any time.
//! Only the program that wrote a file reads it, and so the format has no version.

mod stepping;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

pub(crate) use stepping::Stepper;

use crate::Platform;
pub use crate::sim::Leaves;

/// The environment variable that names the folder.
pub const FOLDER_VARIABLE: &str = "SAMOVAR_EXCERPTS";

/// Consecutive instructions of one thread.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Excerpt {
    /// The nanoseconds of processor time in the enclave that it stands for.
    pub weight: u64,
    /// The bytes of each of its instructions, by address.
    pub code: BTreeMap<u64, Vec<u8>>,
    /// The instructions in the order in which they ran.
    pub steps: Vec<Step>,
    /// Whether its last instruction is a repeated one that copies or fills more than a page.
    pub ends_in_long_move: bool,
}

/// One instruction as it ran.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Step {
    /// Its address.
    pub at: u64,
    /// The addresses of its [accesses](samovar_image::code::Operation::accesses).
    pub addresses: [u64; 2],
}

/// What an enclave's threads did in all, leaving out the stepping.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    /// The addresses of the heap.
    pub heap: Range<u64>,
    /// The bytes of all its pages, which hardware adds one by one as it creates the enclave.
    pub committed: u64,
    /// Nanoseconds of processor time in the enclave.
    pub inside: u64,
    /// Nanoseconds of processor time in the host, with the cost model's padding.
    pub in_host: u64,
    /// The exits.
    pub exits: u64,
    /// Those of them that parked or woke a thread.
    pub handovers: u64,
    /// The EREPORTs and EGETKEYs.
    pub leaves: Leaves,
}

/// All that one enclave recorded.
#[derive(Debug, Default)]
pub struct Recording {
    /// Its totals when it ended, or at its last excerpt if it was killed.
    pub totals: Totals,
    /// Its excerpts in the order of time.
    pub excerpts: Vec<Excerpt>,
}

type Record = (Totals, Option<Excerpt>);

impl Recording {
    /// Reads the recordings of all the enclaves that were given `folder`.
    pub fn read_all(folder: &Path) -> io::Result<Vec<Self>> {
        fs::read_dir(folder)?.map(|entry| Ok(Self::parse(&fs::read(entry?.path())?))).collect()
    }

    /// The last record is cut short if its process was killed while writing it.
    fn parse(mut bytes: &[u8]) -> Self {
        let mut recording = Self::default();
        while let Ok(((totals, excerpt), rest)) = postcard::take_from_bytes::<Record>(bytes) {
            recording.totals = totals;
            recording.excerpts.extend(excerpt);
            bytes = rest;
        }
        recording
    }
}

/// The file that an enclave's threads share.
pub(crate) struct Writer {
    file: Mutex<File>,
    heap: Range<u64>,
    committed: u64,
    /// Whether only the batches that the [meter](samovar_abi::timing) times count.
    only_batches: bool,
    taken: AtomicU64,
    inside: AtomicU64,
    in_host: AtomicU64,
    exits: AtomicU64,
    handovers: AtomicU64,
    leaves: Mutex<Leaves>,
}

impl Writer {
    /// `None` unless excerpts are asked for, and the back end shows what an enclave does.
    pub fn open(
        image: &samovar_image::Image,
        platform: &dyn Platform,
        only_batches: bool,
    ) -> io::Result<Option<Self>> {
        let folder = std::env::var_os(FOLDER_VARIABLE).filter(|_| platform.is_transparent());
        let Some(folder) = folder else { return Ok(None) };
        let (base, heap) = (platform.base(), &image.runtime().heap);
        let name = format!("{}-{base:x}", std::process::id());
        let [taken, inside, in_host, exits, handovers] = Default::default();
        let writer = Self {
            file: File::create_new(Path::new(&folder).join(name))?.into(),
            heap: base + heap.start..base + heap.end,
            committed: image.layout().committed(),
            only_batches,
            taken,
            inside,
            in_host,
            exits,
            handovers,
            leaves: Mutex::default(),
        };
        writer.append(None).map(|()| Some(writer))
    }

    /// Writes the totals so far, and `excerpt` if there is one.
    pub fn append(&self, excerpt: Option<Excerpt>) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let totals = Totals {
            heap: self.heap.clone(),
            committed: self.committed,
            inside: self.inside.load(Relaxed),
            in_host: self.in_host.load(Relaxed),
            exits: self.exits.load(Relaxed),
            handovers: self.handovers.load(Relaxed),
            leaves: *self.leaves.lock().unwrap_or_else(PoisonError::into_inner),
        };
        file.write_all(&postcard::to_stdvec(&(totals, excerpt)).map_err(io::Error::other)?)
    }
}
