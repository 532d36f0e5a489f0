//! Deciding, for each access, how far from the core its data would be.
//!
//! An excerpt is far too short to fill a cache, so the answer comes from how its addresses are
//! spread, and from how they relate to those of the other excerpts.

use std::collections::{HashMap, HashSet};

use samovar_image::PAGE;

use super::Executed;
use super::footprint::{Spread, touched_meanwhile};

pub(super) const LINE: u64 = 64;

/// Excerpts with fewer jumps than this borrow their neighbours'.
const ENOUGH_JUMPS: usize = 48;

/// What one access finds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Touch {
    /// A line that was just used, or there is no access.
    #[default]
    Cached,
    /// The next line of a sweep over so many bytes, which the CPU fetches ahead of time.
    Sweep(f64),
    /// A line that nothing announced.
    Jump {
        /// Its [footprint](super::footprint).
        footprint: f64,
        /// Whether its page was not just used, so that the TLB may lack it.
        is_new_page: bool,
    },
}

/// The first access of an excerpt to a line.
struct First {
    step: usize,
    operand: usize,
    /// The address of the instruction.
    by: u64,
    address: u64,
    pattern: Pattern,
    is_new_page: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Pattern {
    /// Next to a line that was used.
    Sweep,
    /// As far from the instruction's last address as that was from the one before.
    Stride,
    Jump,
}

/// How often an instruction that jumps went on just where an earlier jump of its own had ended.
/// One that does so often is filling several buffers in turn, as in partitioning.
#[derive(Default)]
struct Resumptions {
    count: f64,
    /// The sum, over its jumps, of the places where it could have gone on.
    chances: f64,
    /// How often it came back to a page at any other place.
    others: f64,
}

/// For each operand of each instruction of each excerpt.
pub(super) fn touches(runs: &[Vec<Executed>]) -> Vec<Vec<[Touch; 2]>> {
    let mut resumptions = HashMap::new();
    let firsts: Vec<_> = runs.iter().map(|run| firsts(run, &mut resumptions)).collect();
    let whole = Whole::new(&firsts, resumptions);
    let jumps: Vec<Vec<_>> =
        firsts.iter().map(|all| all.iter().filter(|it| whole.is_scattered(it)).collect()).collect();

    let classify = |(index, run): (usize, &Vec<Executed>)| {
        let nearby = nearby(&jumps, index);
        let spread = Spread::new(nearby.iter().map(|it| it.address));
        let alone = |it: &First| spread.around(it.address).min(whole.by_page(it.address));
        let mix: Vec<_> = nearby.iter().map(|it| alone(it)).collect();
        let mut touches = vec![[Touch::Cached; 2]; run.len()];
        for first in &firsts[index] {
            let jump = |footprint| Touch::Jump { footprint, is_new_page: first.is_new_page };
            touches[first.step][first.operand] = match (first.pattern, whole.buffers(first.by)) {
                _ if whole.is_hot(first.address) => Touch::Cached,
                (Pattern::Sweep, _) => Touch::Sweep(whole.sweeps.around(first.address)),
                (Pattern::Stride, _) => jump(whole.sweeps.around(first.address)),
                (Pattern::Jump, Some(buffers)) => jump(alone(first).min(buffers * PAGE as f64)),
                // The estimates scatter, and without room for that the mix would pull them all down.
                (Pattern::Jump, None) => {
                    jump(alone(first).min(touched_meanwhile(&mix, alone(first) * 1.5)))
                }
            };
        }
        touches
    };
    runs.iter().enumerate().map(classify).collect()
}

/// The jumps of one excerpt, and of as few of its neighbours as make enough.
fn nearby<'a>(jumps: &[Vec<&'a First>], index: usize) -> Vec<&'a First> {
    let mut found = jumps[index].clone();
    for distance in 1..jumps.len() {
        if found.len() >= ENOUGH_JUMPS {
            break;
        }
        let neighbours = [index.checked_sub(distance), Some(index + distance)].into_iter();
        found.extend(neighbours.filter_map(|it| jumps.get(it?)).flatten());
    }
    found
}

fn firsts(run: &[Executed], resumptions: &mut HashMap<u64, Resumptions>) -> Vec<First> {
    let (mut lines, mut pages, mut found) = (HashSet::new(), HashSet::new(), Vec::new());
    // For each operand: its last address and stride, and where it last was on each page.
    let mut history = HashMap::<_, (u64, u64, HashMap<u64, u64>)>::new();
    for (step, Executed { operation, addresses }) in run.iter().enumerate() {
        let by = operation.instruction.ip();
        for (operand, &address) in addresses.iter().enumerate().take(operation.accesses.len()) {
            let (last, last_stride, places) = history.entry((by, operand)).or_default();
            let (stride, line) = (address.wrapping_sub(*last), address / LINE);
            let place = places.insert(address / PAGE, address);
            if address.abs_diff(*last) > PAGE {
                let tally = resumptions.entry(by).or_default();
                tally.chances += places.len() as f64;
                match place.map(|it| address.wrapping_sub(it)) {
                    Some(1..=LINE) => tally.count += 1.0,
                    Some(_) => tally.others += 1.0,
                    None => {}
                }
            }
            let is_next = |distance| {
                [line.wrapping_sub(distance), line + distance].iter().any(|it| lines.contains(it))
            };
            let is_near = address.abs_diff(*last) <= 8 * LINE;
            let pattern = match () {
                // A long copy ends its excerpt.
                () if operation.instruction.is_string_instruction() && step + 1 == run.len() => {
                    Pattern::Sweep
                }
                () if is_near && (is_next(1) || is_next(2) || stride == *last_stride) => {
                    Pattern::Sweep
                }
                // The rest of a record whose first line was a jump.
                () if is_next(1) && *last == 0 => Pattern::Sweep,
                () if stride == *last_stride => Pattern::Stride,
                () => Pattern::Jump,
            };
            (*last, *last_stride) = (address, stride);
            let is_new_page = pages.insert(address / PAGE);
            if lines.insert(line) {
                found.push(First { step, operand, by, address, pattern, is_new_page });
            }
        }
    }
    found
}

/// What all the excerpts show together.
struct Whole {
    excerpts: usize,
    /// How many excerpts used each line.
    lines: HashMap<u64, usize>,
    /// How many jumps went to each page, and to all.
    pages: HashMap<u64, f64>,
    jumps: f64,
    /// One address from each sweep of each excerpt.
    sweeps: Spread,
    resumptions: HashMap<u64, Resumptions>,
}

impl Whole {
    fn new(firsts: &[Vec<First>], resumptions: HashMap<u64, Resumptions>) -> Self {
        let (mut lines, mut pages, mut sweeps) = (HashMap::new(), HashMap::new(), Vec::new());
        for excerpt in firsts {
            let (mut sweepers, mut swept) = (HashSet::new(), HashSet::new());
            for &First { by, operand, address, pattern, .. } in excerpt {
                *lines.entry(address / LINE).or_default() += 1;
                if pattern == Pattern::Jump {
                    *pages.entry(address / PAGE).or_default() += 1.0;
                } else if sweepers.insert((by, operand)) && swept.insert(address / PAGE) {
                    sweeps.push(address);
                }
            }
        }
        let (jumps, sweeps) = (pages.values().sum(), Spread::new(sweeps));
        Self { excerpts: firsts.len(), lines, pages, jumps, sweeps, resumptions }
    }

    /// Whether the line is in use all the time, as the top of the stack is.
    fn is_hot(&self, address: u64) -> bool {
        self.lines[&(address / LINE)] > (self.excerpts / 8).max(2)
    }

    fn is_scattered(&self, first: &First) -> bool {
        first.pattern == Pattern::Jump && !self.is_hot(first.address)
    }

    /// The most that an address's footprint can be, given how often its page was seen. Busy pages
    /// that lie far apart are found only so.
    fn by_page(&self, address: u64) -> f64 {
        let count = self.pages.get(&(address / PAGE)).copied().unwrap_or(0.0);
        let beyond_chance = count - 2.0 * count.sqrt() - 1.0;
        self.jumps * PAGE as f64 / beyond_chance.max(0.0)
    }

    /// How many buffers an instruction fills in turn, if that is what it does.
    fn buffers(&self, instruction: u64) -> Option<f64> {
        let Resumptions { count, chances, others } = self.resumptions.get(&instruction)?;
        (*count >= 8.0 && count > others).then(|| chances / count)
    }
}
