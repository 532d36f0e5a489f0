//! Letting one run stand for two neighbouring links, where the second is known to change nothing
//! that has to be measured. This saves time, and adds no noise to a cause that is absent.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use samovar_lab::{Result, Runner, Sample};
use samovar_prediction::Cause;

use super::Experiment;
use crate::chain::Link;

/// Padding that is less of the time than this cannot change how the program behaves.
const NEGLIGIBLE_PADDING: f64 = 0.01;

#[derive(Default)]
pub(super) struct Sharing {
    is_padding_negligible: Cell<bool>,
    /// Samples that wait for their link's turn, by its name and the block.
    waiting: RefCell<HashMap<(&'static str, usize), Sample>>,
}

impl Experiment {
    /// A sample of `links[index]`.
    pub fn sample(&self, links: &[Link], index: usize, runner: &Runner<'_>) -> Result<Sample> {
        let (link, Sharing { is_padding_negligible, waiting }) = (&links[index], &self.sharing);
        if runner.is_watched() {
            return self.measure(link, runner);
        }
        if let Some(sample) = waiting.borrow_mut().remove(&(link.name, runner.block())) {
            return Ok(sample);
        }
        let is_idle = |later: &usize| match links.get(*later).and_then(|it| it.cause) {
            Some(Cause::CpuFeatures) => !self.has_cpuid.get(),
            Some(Cause::Transitions) => is_padding_negligible.get(),
            _ => false,
        };
        let Some(later) = [index, index + 1].into_iter().find(is_idle) else {
            let sample = self.measure(link, runner)?;
            if link.cause == Some(Cause::Transitions) {
                is_padding_negligible
                    .set(sample.observations[0].modelled_share < NEGLIGIBLE_PADDING);
            }
            return Ok(sample);
        };
        // The turn that takes no time must not pass for an idle program.
        let with = self.measure(&links[later], runner)?.paced();
        let mut without = with.clone();
        let time = &mut without.observations[0];
        time.value *= 1.0 - std::mem::take(&mut time.modelled_share);
        let (own, (other, sample)) =
            if later == index { (with, (later - 1, without)) } else { (without, (later, with)) };
        waiting.borrow_mut().insert((links[other].name, runner.block()), sample);
        Ok(own)
    }
}
