//! The back end and the cost model.

use clap::Args;
use samovar_command::{Error, Result};
use samovar_host::cost::CostModel;
use samovar_host::{Backend, Enclave};
use samovar_image::Image;

/// The cost model, for whatever starts an enclave.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct CostOption {
    /// The hardware to model: ice-lake, sgx1, a file from `calibrate`, published or none
    #[arg(long, global = true, value_name = "none|NAME|FILE", default_value = "ice-lake")]
    #[arg(env = "SAMOVAR_COST_MODEL", hide_env_values = true)]
    pub cost_model: CostModel,
}

impl CostOption {
    /// Loads an image under this model, and warns if the machine cannot apply all of it.
    pub fn load(&self, image: Image, on: Backend) -> Result<Enclave> {
        let enclave = Enclave::load(image, on, self.cost_model.clone()).map_err(Error::usage)?;
        if let Some(shortfall) = self.cost_model.shortfall().filter(|_| on == Backend::Sim) {
            samovar_host::warn(format_args!("{shortfall}"));
        }
        Ok(enclave)
    }
}

/// Where an enclave runs.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Where {
    /// The back end: sim (protects nothing) or sgx
    #[arg(long, value_name = "BACKEND", default_value = "sim")]
    pub on: Backend,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would show it")]
    pub cost: CostOption,
}

impl Where {
    /// Loads an image on the chosen back end, under the chosen cost model.
    pub fn load(&self, image: Image) -> Result<Enclave> {
        self.cost.load(image, self.on)
    }
}
