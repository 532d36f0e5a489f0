//! Arrays, which cross to and from numpy as bytes in the machine's order.

use samovar_aggregate_mechanism::Answer;
use samovar_aggregate_mechanism::series::{Line, Rising};

/// Reads an array, given a function such as `f64::from_ne_bytes`.
pub fn read<const N: usize, T>(bytes: &[u8], one: fn([u8; N]) -> T) -> impl Iterator<Item = T> {
    bytes.as_chunks().0.iter().copied().map(one)
}

/// Appends an answer's count, sum and standard error as floats.
pub fn write_answer(answer: Answer, to: &mut Vec<u8>) {
    to.extend([answer.count as f64, answer.sum, answer.std_error].map(f64::to_ne_bytes).concat());
}

/// Appends the lines of one key. Each is twelve floats: for the period and then for the running
/// total, the count, sum and mean, each with its standard error. An absent figure is NaN.
pub fn write_lines(lines: impl Iterator<Item = Line>, whole: bool, to: &mut Vec<u8>) {
    let mut rising = Rising::default();
    for line in lines.map(|line| if whole { rising.line(line) } else { line }) {
        for estimate in [line.own.all(), line.running.all()].as_flattened() {
            let pair = estimate.map_or([f64::NAN; 2], |it| [it.value, it.std_error]);
            to.extend(pair.map(f64::to_ne_bytes).as_flattened());
        }
    }
}
