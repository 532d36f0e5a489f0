//! Where the processor time went.

use std::collections::{BTreeMap, HashMap};

use samovar_host::observe::Trace;
use samovar_image::{Frame, Image};
use serde::Serialize;

use super::instructions::{Obstacle, obstacles};
use super::stacks::{Named, Names, Stack, is_library};

/// Ordinary loads spread their time over many instructions. Those with over this share of all the
/// time each, in a heap larger than a TLB covers, are taken to be waiting for memory.
const STALLED_SHARE: f64 = 0.08;
const TLB_REACH: u64 = 8 << 20;

/// Processor time, measured by sampling. Hardware hides it, so it is empty there.
#[derive(Debug, Serialize)]
pub struct Time {
    /// How many samples found a thread in the enclave.
    pub samples: u64,
    /// The time that all samples stand for, with those in the host.
    pub seconds: f64,
    /// By the kind of work, most first.
    pub by_kind: Vec<Spent>,
    /// By the innermost function that is not Rust's own library, with the library functions and
    /// usercalls that it calls, most first.
    pub by_function: Vec<Spent>,
    /// By the function whose machine code was running, be it the library's, most first.
    pub by_running_function: Vec<Spent>,
    /// By the innermost line that is not Rust's own library, most first. Empty without debug information.
    pub by_line: Vec<Spent>,
}

/// The time of one kind of work, function or line.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Spent {
    /// What it is.
    pub name: String,
    /// Its time.
    pub seconds: f64,
    /// The part of that which was spent at fences against LVI. A fence waits for the load before
    /// it, so the hardening usually costs less than this.
    pub lvi_seconds: f64,
}

/// A kind of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    Own,
    Allocator,
    AllocatorLock,
    Lock,
    Copying,
    Memory,
    Host,
}

impl Work {
    pub fn name(self) -> &'static str {
        match self {
            Self::Own => "the program's own code",
            Self::Allocator => "the allocator",
            Self::AllocatorLock => "the allocator's lock",
            Self::Lock => "other locks and atomics",
            Self::Copying => "memcpy, memmove and memset",
            Self::Memory => "a few loads, probably waiting for memory",
            Self::Host => "the host, serving usercalls",
        }
    }

    fn of(frames: &[Frame], obstacle: Option<Obstacle>) -> Self {
        let named =
            |frame: &Frame, parts: &[&str]| parts.iter().any(|it| frame.function.contains(it));
        let copies = |frame: &Frame| {
            ["memcpy", "memmove", "memset"].iter().any(|it| frame.function.ends_with(it))
        };
        let allocates = |frame: &Frame| named(frame, &["dlmalloc::", "__rdl_", "GlobalAlloc"]);
        let mut inner = frames.iter().take_while(|it| is_library(it) || allocates(it));
        match (inner.any(allocates), obstacle == Some(Obstacle::Lock)) {
            (true, true) => Self::AllocatorLock,
            (true, false) => Self::Allocator,
            (false, true) => Self::Lock,
            _ if frames.iter().take_while(|it| is_library(it)).any(copies) => Self::Copying,
            _ => Self::Own,
        }
    }
}

/// The time that samples found with one stack.
pub(crate) struct Slice {
    pub stack: Stack,
    pub work: Work,
    /// The usercall that the host was serving.
    pub usercall: Option<&'static str>,
    pub is_at_fence: bool,
    pub seconds: f64,
}

impl Slice {
    /// A last frame for drawings, where the functions alone do not say what the work is.
    pub fn leaf(&self) -> Option<String> {
        match (self.usercall, self.work) {
            (Some(usercall), _) => Some(format!("usercall {usercall}")),
            (_, Work::Own) => self.is_at_fence.then(|| "[LVI fence]".into()),
            (_, work) => Some(format!("[{}]", work.name())),
        }
    }
}

pub(crate) fn slices(
    trace: &Trace,
    image: &Image,
    names: &mut Names,
    sites: &[Named],
) -> Vec<Slice> {
    let mut by_offset = HashMap::<u64, f64>::new();
    for (offset, sampled) in
        trace.samples.iter().filter_map(|(stack, it)| Some((*stack.first()?, it)))
    {
        *by_offset.entry(offset).or_default() += sampled.time.as_secs_f64();
    }
    let obstacles = obstacles(image, &by_offset.keys().copied().collect());
    let is_stalled = |offset: &u64| {
        matches!(obstacles.get(offset), Some(Obstacle::Load { .. }))
            && by_offset[offset] > trace.working.as_secs_f64() * STALLED_SHARE
            && trace.peak_heap > Some(TLB_REACH)
    };
    let inside = BTreeMap::from_iter(&trace.samples).into_iter().map(|(offsets, sampled)| {
        let (stack, obstacle) =
            (names.of(offsets), offsets.first().and_then(|it| obstacles.get(it)).copied());
        let stalls = offsets.first().is_some_and(is_stalled);
        Slice {
            work: if stalls { Work::Memory } else { Work::of(&stack.frames, obstacle) },
            stack,
            usercall: None,
            is_at_fence: matches!(
                obstacle,
                Some(Obstacle::Fence | Obstacle::Load { is_fenced: true })
            ),
            seconds: sampled.time.as_secs_f64(),
        }
    });
    let in_host = sites.iter().filter(|it| !it.tally.working.is_zero()).map(|site| Slice {
        stack: site.stack.clone(),
        work: Work::Host,
        usercall: Some(site.usercall.name()),
        is_at_fence: false,
        seconds: site.tally.working.as_secs_f64(),
    });
    inside.chain(in_host).collect()
}

impl Time {
    pub(crate) fn new(trace: &Trace, slices: &[Slice]) -> Self {
        Self {
            samples: trace.samples.values().map(|it| it.count).sum(),
            seconds: slices.iter().fold(0.0, |sum, it| sum + it.seconds),
            by_kind: ranked(slices, |it| Some(it.work.name())),
            by_function: ranked(slices, |it| Some(it.stack.caller())),
            by_running_function: ranked(slices, |it| {
                it.usercall.is_none().then_some(&*it.stack.running)
            }),
            by_line: ranked(slices, |it| it.stack.line()),
        }
    }
}

/// Adds up the slices that have the same name, and leaves out those with none.
pub(crate) fn ranked<'a>(
    slices: &'a [Slice],
    name: impl Fn(&'a Slice) -> Option<&'a str>,
) -> Vec<Spent> {
    let mut groups = BTreeMap::<_, Spent>::new();
    for (name, slice) in slices.iter().filter_map(|it| Some((name(it)?, it))) {
        let spent =
            groups.entry(name).or_insert_with(|| Spent { name: name.into(), ..Spent::default() });
        spent.seconds += slice.seconds;
        spent.lvi_seconds += if slice.is_at_fence { slice.seconds } else { 0.0 };
    }
    let mut ranked: Vec<_> = groups.into_values().collect();
    ranked.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
    ranked
}
