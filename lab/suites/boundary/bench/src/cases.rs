//! The cases: the matrix, and those beside it.

use std::rc::Rc;
use std::time::Duration;

use samovar_boundary_core::{Mitigations, Test};
use samovar_lab::{Case, CostModel, Job, Metered, Request, StoreBypassMitigation, Variant};
use samovar_meter::BATCH_VARIABLE;

use crate::arguments::{Arguments, subject};
use crate::files::Files;
use crate::sealing::{FileTrial, SealedCopy};

/// The parameter that names a cell's column.
pub(crate) const MITIGATION: &str = "mitigation";

/// The back end that has no image.
const NATIVE: &str = "native";
const HARDWARE: &str = "sgx";

/// The time for one process: half the meter's usual, as the matrix has a hundred in each block.
const BUDGET: Duration = Duration::from_millis(90);

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const PAYLOAD_SIZES: [u64; 4] = [64, 4 * KIB, 64 * KIB, MIB];
const WORKING_SETS: [u64; 4] = [16 * KIB, MIB, 16 * MIB, 256 * MIB];
const LARGEST_PUBLISHED_WORKING_SET: u64 = 8 << 30;

/// A run of the image that `mitigations` calls for. The heap is part of an image's measurement, so
/// whatever seals and whatever unseals both come from here.
pub(crate) fn job(mitigations: Mitigations, args: &[&str]) -> Job {
    let payload = if mitigations.contains(Mitigations::LVI) { "boundary-lvi" } else { "boundary" };
    Job { heap_size: Some(MIB), ..Job::new(payload, args) }
}

/// A case that takes a size, and holds `copies` buffers of it.
fn sized_job(case: &str, bytes: u64, copies: u64) -> Job {
    Job {
        heap_size: Some(MIB + copies * bytes),
        ..job(Mitigations::NONE, &[case, &bytes.to_string()])
    }
}

/// Times `job` on a back end, in batches of `iterations` if that is given.
fn metered(backend: &str, job: Job, iterations: Option<u64>) -> Metered {
    let backend = backend.to_owned();
    let trial = Metered::command(move |runner| {
        let mut command = runner.launcher().command(&backend, &job)?;
        command.envs(iterations.map(|count| (BATCH_VARIABLE, count.to_string())));
        Ok(command)
    });
    trial.budget(BUDGET)
}

pub(crate) struct Planner<'a> {
    request: &'a Request<'a>,
    arguments: &'a Arguments,
    backends: Vec<String>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(request: &'a Request<'a>, arguments: &'a Arguments) -> Self {
        Self { request, arguments, backends: request.launcher.backends() }
    }

    /// The cells that were asked for, and the `none` that each is set against.
    pub(crate) fn matrix(&self, files: &Rc<Files>) -> Vec<Case> {
        let mut columns = self.arguments.columns();
        if !columns.contains(&Mitigations::NONE) {
            columns.insert(0, Mitigations::NONE);
        }
        let row = |test| columns.iter().map(move |&column| self.cell(test, column, files));
        self.arguments.tests().flat_map(row).collect()
    }

    fn cell(&self, test: Test, mitigations: Mitigations, files: &Rc<Files>) -> Case {
        let variant = |backend: &String| self.cell_variant(test, mitigations, backend, files);
        let has_image =
            |backend: &&String| *backend != NATIVE || !mitigations.contains(Mitigations::LVI);
        Case::new(test.name())
            .param(MITIGATION, mitigations.to_string())
            .variants(self.backends.iter().filter(has_image).map(variant))
            .against_param(MITIGATION, Mitigations::NONE.to_string())
            .control(test.is_control(mitigations))
            .cores(1)
            .headline(mitigations == Mitigations::NONE && test != Test::UntrustedFile)
    }

    fn cell_variant(
        &self,
        test: Test,
        with: Mitigations,
        backend: &str,
        files: &Rc<Files>,
    ) -> Variant {
        let iterations = self.arguments.cell_iterations(self.request.full);
        let job = job(with, &[test.name(), &with.to_string()]);
        let sealed = match test {
            Test::UntrustedFile => None,
            Test::SealedFile => {
                let owner = subject(self.request).unwrap_or_default();
                Some(SealedCopy::new(files, backend, &owner, with))
            }
            _ => return Variant::new(backend, metered(backend, job, iterations)),
        };
        let path = sealed.as_ref().map_or(files.plain(), |sealed| &sealed.path);
        let metered = metered(backend, files.reading(path, job), iterations);
        Variant::new(backend, FileTrial { files: Rc::clone(files), sealed, metered })
    }

    /// What the published benchmark lacks.
    pub(crate) fn further_cases(&self) -> Vec<Case> {
        let plain = |case| job(Mitigations::NONE, &[case]);
        let unpadded = Job { cost_model: CostModel::None, ..plain("round_trip") };
        let mut cases = vec![
            self.case(&unpadded).param("cost_model", "none"),
            self.case(&plain("switchless")).cores(2).headline(true),
        ];
        let payload = |bytes| self.case(&sized_job("payload", bytes, 2)).param("bytes", bytes);
        cases.extend(PAYLOAD_SIZES.map(payload));
        cases.extend(self.random_access());
        for (name, setting) in
            [("off", StoreBypassMitigation::Off), ("on", StoreBypassMitigation::On)]
        {
            let case =
                self.case(&Job { store_bypass_mitigation: setting, ..plain("store_bypass") });
            cases.push(case.param("ssbd", name).against_param("ssbd", "off"));
        }
        cases
    }

    fn random_access(&self) -> Vec<Case> {
        let job = |bytes| sized_job("random_access", bytes, 1);
        let (mut sizes, mut warnings) = (WORKING_SETS.to_vec(), Vec::new());
        if self.request.full {
            match self.request.launcher.command(NATIVE, &job(LARGEST_PUBLISHED_WORKING_SET)) {
                Ok(_) => sizes.push(LARGEST_PUBLISHED_WORKING_SET),
                Err(_) => warnings.push("8 GiB is left out; free that much memory for it".into()),
            }
        }
        if !self.backends.iter().any(|backend| backend == HARDWARE) {
            warnings.push(
                "the simulator has no memory encryption, which is what slows random access in an \
                 enclave; read the prediction, or measure it on sgx"
                    .into(),
            );
        }
        let case = |bytes| {
            let case = self.case(&job(bytes)).param("working_set_bytes", bytes);
            case.predicted_by(self.request.launcher.predictor())
        };
        sizes.into_iter().map(|bytes| case(bytes).warn(warnings.clone())).collect()
    }

    /// A case named after its job, on each back end that can run it.
    fn case(&self, job: &Job) -> Case {
        let forced_on = |backend: &str| {
            backend == HARDWARE && job.store_bypass_mitigation == StoreBypassMitigation::Off
        };
        let variant = |backend: &String| {
            Variant::new(backend, metered(backend, job.clone(), self.arguments.iterations()))
        };
        let backends = self.backends.iter().filter(|backend| !forced_on(backend));
        Case::new(&job.args[0]).variants(backends.map(variant)).cores(1)
    }
}
