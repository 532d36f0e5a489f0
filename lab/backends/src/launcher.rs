//! Turns a suite's job into a command on one back end.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::env;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;

use samovar_command::{Context, Error, Result};
use samovar_host::cost::CostModel;
use samovar_host::{Backend, Build, Payloads};
use samovar_image::code::Hardening;
use samovar_image::{Settings, Size};
use samovar_lab::results::Skipped;
use samovar_lab::{Description, Job, Launcher, Predictor, StoreBypassMitigation};
use samovar_prediction::{Model, NATIVE};

use crate::WorkerArgs;

/// The back ends of this machine. The current program must take [`WorkerArgs`] as a subcommand.
pub struct Backends {
    payloads: Payloads,
    cost_model: CostModel,
    /// The native payloads in use, each as a file in memory and its path.
    programs: RefCell<HashMap<String, (File, PathBuf)>>,
}

impl Backends {
    /// Back ends that run these payloads, under this cost model on `sim`.
    pub fn new(payloads: Payloads, cost_model: CostModel) -> Self {
        Self { payloads, cost_model, programs: RefCell::default() }
    }

    fn native(&self, job: &Job, heap_size: u64) -> Result<Command> {
        let mut programs = self.programs.borrow_mut();
        let (_, path) = match programs.entry(job.payload.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let payload = self.payloads.find(&job.payload, Build::Native);
                let program =
                    samovar_host::program_from_bytes(payload.map_err(Error::usage)?.elf());
                entry.insert(program.map_err(|cause| {
                    Error::failed(Context::aside("cannot unpack a payload", cause))
                })?)
            }
        };
        let mut command = Command::new(path);
        command.env("SAMOVAR_HEAP_SIZE", heap_size.to_string());
        if job.store_bypass_mitigation == StoreBypassMitigation::On {
            samovar_host::with_store_bypass_mitigation(&mut command);
        }
        Ok(command)
    }

    fn enclave(&self, backend: &str, job: &Job, heap_size: u64) -> Result<Command> {
        let mut model = match job.cost_model {
            samovar_lab::CostModel::Default => self.cost_model.clone(),
            samovar_lab::CostModel::None => CostModel::none(),
        };
        if job.store_bypass_mitigation != StoreBypassMitigation::Default {
            model.store_bypass_mitigation =
                job.store_bypass_mitigation == StoreBypassMitigation::On;
        }
        let mut command = Command::new(env::current_exe().map_err(Error::failed)?);
        command.args([
            WorkerArgs::NAME,
            &job.payload,
            "--on",
            backend,
            "--cost-model",
            &model.to_json(),
        ]);
        command.args([
            format!("--heap-size={heap_size}"),
            format!("--threads={}", job.threads),
            "--".into(),
        ]);
        Ok(command)
    }
}

impl Launcher for Backends {
    fn backends(&self) -> Vec<String> {
        let available =
            [Backend::Sim, Backend::Sgx].into_iter().filter(|it| it.check_available().is_ok());
        [NATIVE].into_iter().chain(available.map(Backend::name)).map(String::from).collect()
    }

    fn command(&self, backend: &str, job: &Job) -> Result<Command> {
        samovar_host::cpu::check_default_features().map_err(Error::usage)?;
        let heap_size = job.heap_size.unwrap_or(Settings::default().heap_size);
        let place = backend.parse().unwrap_or(Backend::Sim);
        if let (Err(_), Some(free)) =
            (place.check_memory(heap_size), samovar_host::available_memory())
        {
            let (needed, free) = (Size(heap_size), Size(free));
            return Err(Error::usage(format!(
                "it needs {needed} of memory and {free} is free; choose a smaller size"
            )));
        }
        let mut command = match backend {
            NATIVE => self.native(job, heap_size)?,
            _ => self.enclave(backend, job, heap_size)?,
        };
        command.args(&job.args);
        Ok(command)
    }

    fn server(&self, backend: &str, arguments: &[String]) -> Result<Command> {
        samovar_host::cpu::check_default_features().map_err(Error::usage)?;
        let mut command = Command::new(env::current_exe().map_err(Error::failed)?);
        command.args(arguments).args(["--on", backend, "--cost-model", &self.cost_model.to_json()]);
        // A benchmark has no secrets, and its report warns of a CPU that needs hardening.
        command
            .args(arguments.first().is_none_or(|it| it != "run").then_some("--allow-unhardened"));
        Ok(command)
    }

    fn predictor(&self) -> Option<Rc<dyn Predictor>> {
        Model::predictor(&self.cost_model)
    }

    fn describe(&self) -> Description {
        let mut description = samovar_prediction::describe(&self.cost_model);
        description.settings.extend([
            ("payload_rustc".into(), self.payloads.rustc.into()),
            ("payload_cpu_flags".into(), self.payloads.cpu_flags.into()),
            (
                "payload_hardening".into(),
                format!("{}, except boundary-lvi", Hardening::None).into(),
            ),
        ]);
        description
            .notes
            .insert(0, "`sim` runs the real image without SGX, and protects nothing.".into());
        description.notes.extend([
            "The built-in payloads are built without LVI hardening, for SGX2 servers, except \
             for the image of the boundary suite's mitigation `lvi`. `native` has the same source, \
             instructions and allocator."
                .into(),
        ]);
        match Backend::Sgx.check_available() {
            Ok(()) => description.notes.extend(
                samovar_host::cpu::Model::current().lvi_warning(Hardening::None).map(String::from),
            ),
            Err(why) => description.skipped.push(Skipped::new("sgx", why)),
        }
        description
    }
}
