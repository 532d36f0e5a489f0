//! What to change, ranked by the time that it would save.

use samovar_abi::usercall::Usercall;
use samovar_command::text::percent;
use samovar_host::observe::Tally;
use samovar_image::{Image, Size};
use serde::Serialize;

use super::Memory;
use super::stacks::Named;
use super::summary::group;
use super::time::{Slice, Work, ranked};

/// The buffer that advice about small reads and writes assumes.
const BUFFER: u64 = 64 << 10;

/// Fewer exits than this are not worth a change.
const WORTH_SAVING: f64 = 20.0;

/// Work that is less of the processor time than this is not worth one either.
const WORTH_NAMING: f64 = 0.1;

/// With less processor time than this there are too few samples to advise from.
const ENOUGH_SECONDS: f64 = 0.05;

/// One change.
#[derive(Debug, Serialize)]
pub struct Advice {
    /// The function to change, if it is about one.
    pub function: Option<String>,
    /// What was seen, and what to do.
    pub text: String,
    /// Modelled: the most time that it would save on hardware, if that can be told.
    pub modelled_saving_seconds: Option<f64>,
}

/// Why a program leaves its enclave.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    Writing,
    Reading,
    Clock,
    Synchronising,
    Sleeping,
    Spawning,
    Connecting,
    Calling,
    /// `std` allocates and frees user memory around each transfer.
    Buffering,
}

impl Activity {
    fn of(site: &Named) -> Self {
        use Usercall::*;
        match site.usercall {
            Write | Flush => Self::Writing,
            Read | ReadAlloc => Self::Reading,
            InsecureTime => Self::Clock,
            Wait if !site.parks => Self::Sleeping,
            Wait | Send => Self::Synchronising,
            LaunchThread => Self::Spawning,
            BindStream | AcceptStream | ConnectStream | Close => Self::Connecting,
            Call | Exchange | Share | AsyncQueues | Exit => Self::Calling,
            Alloc | Free => Self::Buffering,
        }
    }

    fn transfers(self) -> bool {
        matches!(self, Self::Writing | Self::Reading | Self::Connecting)
    }

    fn text(self, tally: Tally) -> Option<String> {
        let (count, each) = (tally.count, Size((tally.bytes_in + tally.bytes_out) / tally.count));
        Some(match self {
            Self::Writing => format!(
                "{count} writes or flushes of about {each}; collect them in a BufWriter (standard output flushes each line)"
            ),
            Self::Reading => {
                format!("{count} reads of about {each}; read through a large BufReader")
            }
            Self::Clock => format!(
                "{count} readings of the clock, each an exit; read it once for each batch of work"
            ),
            Self::Synchronising => format!(
                "{count} exits to park or wake a thread; hold locks for less time, split them, or pass work in batches"
            ),
            Self::Sleeping => format!(
                "{count} sleeps or yields, each an exit; block on a channel or a condition instead of polling"
            ),
            Self::Spawning => format!("{count} threads started; keep a pool"),
            Self::Connecting => {
                format!("{count} exits to open or close sockets; keep connections open")
            }
            Self::Calling => format!("{count} calls to the host; pass several requests in each"),
            Self::Buffering => return None,
        })
    }
}

pub(crate) fn advise(
    sites: &[Named],
    slices: &[Slice],
    round_trip: f64,
    memory: &Memory,
    image: &Image,
) -> Vec<Advice> {
    let groups = group(sites, |site| (site.stack.caller(), Activity::of(site)));
    let mut savings = Vec::new();
    for (&(function, activity), &tally) in &groups {
        let exits_of = |wanted: fn(Activity) -> bool| -> f64 {
            let own = groups.iter().filter(|((caller, it), _)| *caller == function && wanted(*it));
            own.map(|(_, tally)| tally.count as f64).sum()
        };
        // A transfer that is saved takes its share of the function's allocs and frees with it.
        let exits_each = match activity.transfers() {
            true => 1.0 + exits_of(|it| it == Activity::Buffering) / exits_of(Activity::transfers),
            false => 1.0,
        };
        let needed = (tally.bytes_in + tally.bytes_out).div_ceil(BUFFER).max(1);
        let saved = tally.count.saturating_sub(needed) as f64 * exits_each;
        savings.extend(
            activity
                .text(tally)
                .filter(|_| saved >= WORTH_SAVING)
                .map(|text| (saved, function, text)),
        );
    }
    let of_exits = savings
        .into_iter()
        .map(|(saved, function, text)| (saved * round_trip, function.into(), text));
    let mut savings: Vec<_> = of_exits.chain(about_the_time(slices)).collect();
    savings.sort_by(|one, other| other.0.total_cmp(&one.0));

    let timed = savings.into_iter().map(|(seconds, function, text)| Advice {
        function: Some(function),
        text,
        modelled_saving_seconds: Some(seconds),
    });
    let untimed = about_the_image(memory, image).map(|text| Advice {
        function: None,
        text,
        modelled_saving_seconds: None,
    });
    timed.chain(untimed).collect()
}

/// The seconds that each kind of avoidable work takes, the function with the most of it, and a remedy.
fn about_the_time(slices: &[Slice]) -> impl Iterator<Item = (f64, String, String)> {
    type Kind = (fn(&Slice) -> bool, &'static str, &'static str);
    let kinds: [Kind; 5] = [
        (
            |it| it.work == Work::Memory,
            "a few loads that are probably waiting for memory",
            "visit the data in order or in parts of under 8 MiB, as hardware makes such waits longer still (`samovar bench crate` says by how much, and what any hardening adds)",
        ),
        (
            |it| matches!(it.work, Work::Allocator | Work::AllocatorLock),
            "the allocator and its lock, which all threads share",
            "reuse buffers, or choose a global allocator with a cache for each thread",
        ),
        (
            |it| it.work == Work::Lock,
            "locks and atomics",
            "share less between threads, or pass work in batches",
        ),
        (
            |it| it.work == Work::Copying,
            "memcpy and its kin",
            "borrow large values, and do not move or clone them",
        ),
        (
            |it| it.is_at_fence && it.work != Work::Memory,
            "fences against LVI and the loads that they wait for",
            "build with `--hardening none` for SGX2 servers, which do not need them (`samovar bench crate` measures the gain)",
        ),
    ];
    let whole: f64 = slices.iter().map(|it| it.seconds).sum();
    kinds.into_iter().filter_map(move |(is_member, what, remedy)| {
        let functions = ranked(slices, |it| is_member(it).then(|| it.stack.caller()));
        let seconds: f64 = functions.iter().map(|it| it.seconds).sum();
        let text =
            format!("{} of all processor time goes to {what}; {remedy}", percent(seconds / whole));
        let first = functions.into_iter().next()?;
        (whole > ENOUGH_SECONDS && seconds / whole > WORTH_NAMING)
            .then_some((seconds, first.name, text))
    })
}

fn about_the_image(memory: &Memory, image: &Image) -> impl Iterator<Item = String> {
    let nearly_full = |what: &str, peak: Option<u64>, size: u64| {
        let peak = peak.filter(|peak| *peak > size / 10 * 8)?;
        Some(format!(
            "the {what} reached {} of {}; raise `{what}-size` before it runs out",
            Size(peak),
            Size(size)
        ))
    };
    let oversized = memory.peak_heap.filter(|peak| memory.heap_size > (64 << 20).max(peak * 4)).map(|peak| {
        format!(
            "the heap reached {} of {}, and hardware commits all of it at load; lower `heap-size` to start faster",
            Size(peak),
            Size(memory.heap_size)
        )
    });
    let unnamed = image.elf().is_none().then(|| {
        "give the image's ELF with --symbols to see the names of its functions".to_owned()
    });
    let stack = nearly_full("stack", memory.peak_stack, memory.stack_size);
    [nearly_full("heap", memory.peak_heap, memory.heap_size), stack, oversized, unnamed]
        .into_iter()
        .flatten()
}
