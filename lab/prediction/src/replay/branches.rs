//! Which branches a CPU would guess wrongly.

use std::collections::HashMap;

use super::Executed;

/// The lengths of history by which a branch is guessed, in branches, the longest first.
const HISTORIES: [usize; 3] = [24, 6, 0];

/// For each instruction of each excerpt, whether the one after it comes as a surprise.
///
/// A real predictor has seen millions of branches before an excerpt begins. In place of that
/// training, each branch is guessed from all the others in the recording: it goes where most of
/// them went that had the same address and the same history.
pub(super) fn mistakes(runs: &[Vec<Executed>]) -> Vec<Vec<bool>> {
    let branches: Vec<_> = runs.iter().map(|run| branches(run)).collect();
    let mut seen = HashMap::<u64, HashMap<u64, u32>>::new();
    for branch in branches.iter().flatten() {
        for context in branch.contexts {
            *seen.entry(context).or_default().entry(branch.target).or_default() += 1;
        }
    }
    let is_mistake = |branch: &Branch| {
        let others = branch.contexts.iter().map(|context| {
            let targets = &seen[context];
            let rival = targets.iter().filter(|it| *it.0 != branch.target).map(|it| *it.1).max();
            (targets[&branch.target] - 1, rival.unwrap_or(0))
        });
        // One earlier case is no evidence, and neither is a tie.
        let mut telling = others.filter(|(same, rival)| same + rival >= 2 && same != rival);
        telling.next().is_some_and(|(same, rival)| rival > same)
    };
    let marks = |(run, branches): (&Vec<Executed>, &Vec<Branch>)| {
        let mut marks = vec![false; run.len()];
        branches.iter().for_each(|branch| marks[branch.index] = is_mistake(branch));
        marks
    };
    runs.iter().zip(&branches).map(marks).collect()
}

struct Branch {
    index: usize,
    target: u64,
    /// A hash of its address with each length of history.
    contexts: [u64; HISTORIES.len()],
}

fn branches(run: &[Executed]) -> Vec<Branch> {
    let mut found: Vec<Branch> = Vec::new();
    for (index, pair) in run.windows(2).enumerate().filter(|it| it.1[0].operation.is_guessed()) {
        let [at, target] = [0, 1].map(|it| pair[it].operation.instruction.ip());
        let context = |length: usize| {
            let history = found.iter().rev().take(length).map(|it| it.target);
            let words = [at, length as u64].into_iter().chain(history);
            words.fold(0, |hash: u64, word| {
                (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            })
        };
        found.push(Branch { index, target, contexts: HISTORIES.map(context) });
    }
    found
}
