//! The hardware that benchmarks predict for.

use clap::Args;
use samovar_command::{Error, Result};
use samovar_host::cost::{CostModel, Term};
use samovar_image::Size;

use crate::CostOption;

/// The driver and the runtime's own enclaves take some of what a machine is said to have.
const USABLE_SHARE: f64 = 0.9;

/// The cost model, and the share of its enclave memory that one enclave gets.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct HardwareOptions {
    #[command(flatten)]
    cost: CostOption,
    /// Predict for this much enclave memory, such as a cloud machine's 8G [default: the profile's]
    #[arg(long, global = true, value_name = "SIZE")]
    epc_size: Option<Size>,
}

impl HardwareOptions {
    /// The cost model, with that much enclave memory.
    pub fn cost_model(self) -> Result<CostModel> {
        let (mut model, Some(size)) = (self.cost.cost_model.clone(), self.epc_size) else {
            return Ok(self.cost.cost_model);
        };
        let Some(mut terms) = model.terms.take() else {
            return Err(Error::usage(
                "--epc-size needs a machine profile; add --cost-model ice-lake",
            ));
        };
        let value = size.0 as f64;
        terms.epc_bytes =
            Term { value, low: value * USABLE_SHARE, high: value, source: "--epc-size".into() };
        terms.title += &format!(" with {size} of enclave memory");
        let impossible =
            |_| Error::usage("--epc-size must be from 2M to 512T; write it as 512M or 8G");
        model.with_terms(*terms).map_err(impossible)
    }
}
