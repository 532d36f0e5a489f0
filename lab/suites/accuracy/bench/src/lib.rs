//! `samovar bench accuracy`, which holds predictions against hardware, and `samovar calibrate`,
//! which measures the terms that they are made from.

mod calibrate;
mod table;
mod workloads;

use std::time::Duration;

use samovar_command::{Error, Output, Result, print};
use samovar_host::Payloads;
use samovar_host::cost::CostModel;
use samovar_lab::results::Published;
use samovar_lab::{Case, Job, Metered, Request, Results, StoreBypassMitigation, Suite, Variant};
use samovar_options::HardwareOptions;
use samovar_prediction::{Cause, Model, NATIVE, SIM};

pub use calibrate::Command;
use workloads::Workload;

const SUITE: &str = "accuracy";

/// The time for one process. There are over a hundred in each block.
const BUDGET: Duration = Duration::from_millis(60);

struct Accuracy;

/// The suite of `samovar bench accuracy`.
pub fn suite(_: Payloads) -> Box<dyn Suite> {
    Box::new(Accuracy)
}

impl Suite for Accuracy {
    fn name(&self) -> &'static str {
        SUITE
    }

    fn about(&self) -> &'static str {
        "How well predictions match the published costs of workloads on SGX hardware"
    }

    fn runs_by_default(&self) -> bool {
        false
    }

    fn cases(&self, request: &Request<'_>) -> Result<Vec<Case>> {
        if request.arguments::<HardwareOptions>()?.cost_model()? != CostModel::default() {
            return Err(Error::usage(
                "each workload is predicted for the hardware that its figure is from; leave out \
                 --cost-model and --epc-size, and unset SAMOVAR_COST_MODEL",
            ));
        }
        workloads::all(request.full).iter().map(case).collect()
    }

    fn published(&self) -> Vec<Published> {
        workloads::tables()
    }

    fn finish(&self, request: &Request<'_>, results: &Results, output: &Output) -> Result<()> {
        let rows = table::rows(&workloads::all(request.full), results);
        if rows.is_empty() {
            return Ok(());
        }
        let text = table::text(&rows);
        print(format_args!("\n{text}"));
        output.write("accuracy.txt", text + "\n")
    }
}

/// Like `bench crate`, it times the store-bypass mitigation apart.
fn case(workload: &Workload) -> Result<Case> {
    let variant =
        |name, backend, job: Job| Variant::new(name, Metered::job(backend, job).budget(BUDGET));
    let job = workload.job.clone();
    let mitigated = Job { store_bypass_mitigation: StoreBypassMitigation::On, ..job.clone() };
    let profile: CostModel = workload.profile.parse().map_err(Error::failed)?;
    let params = workload.id.params.iter();
    Ok(params
        .fold(Case::new(&workload.id.case), |case, (name, value)| case.param(name, value.clone()))
        .variant(variant(NATIVE, NATIVE, job.clone()))
        .variant(
            variant("+store-bypass", NATIVE, mitigated).adds(Cause::StoreBypass.name(), NATIVE),
        )
        .variant(variant(SIM, SIM, job))
        .predicted_by(Model::predictor(&profile))
        .without_noise_floor()
        .cores(1))
}
