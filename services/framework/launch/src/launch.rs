//! Starting a service.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use samovar_abi::batch::{Duty, Level, Start};
use samovar_attest::{Digest, Policy, Release};
use samovar_command::{Error, Result};
use samovar_host::{Backend, Deployment, KeptRelease, Outcome, cost, program_from_bytes};
use samovar_image::{Image, Layout};
use samovar_reactor::{Extras, Reactor, Settings};

use crate::deployed::{Deployed, check_settings, image_of};
use crate::{Place, Program, ServeOptions};
use samovar_options::CostOption;

/// Verifying a quote takes half of this.
const STACK_SIZE: u64 = 256 << 10;

/// A service as it is to run.
#[derive(Clone)]
pub struct Launch {
    /// Its code.
    pub program: Program,
    /// Its heap in bytes, all committed at the start. This is part of its measurement.
    pub heap_size: u64,
    /// How many threads trade batches. This is part of its measurement.
    pub threads: u32,
    /// How many more it may start for itself. This is part of its measurement.
    pub extra_threads: u32,
    /// Its policy, in TOML.
    pub policy: String,
    /// The settings that are bound into its quotes and its sealing keys.
    pub manifest: Vec<u8>,
    /// The settings that are not.
    pub input: Vec<u8>,
    /// Its folder, if it stores anything. The folder keeps the image that it was first run with.
    pub data: Option<PathBuf>,
    /// See [`Settings::expendable`].
    pub expendable: &'static [&'static str],
    /// Bytes that the host may queue for its connections.
    pub queue_limit: usize,
}

impl Launch {
    /// One thread, no settings and no storage.
    pub fn new(program: Program, heap_size: u64) -> Self {
        Self {
            program,
            heap_size,
            threads: 1,
            extra_threads: 0,
            policy: String::new(),
            manifest: Vec::new(),
            input: Vec::new(),
            data: None,
            expendable: &[],
            queue_limit: Settings::default().queue_limit,
        }
    }

    /// Its image, signed with the built-in key.
    pub fn image(&self) -> Result<Image> {
        Image::from_elf(self.program.sgx().into(), self.image_settings()).map_err(Error::usage)
    }

    /// The measurement of its image, which takes less time to find than the image does to make.
    pub fn mrenclave(&self) -> Result<Digest> {
        let layout = Layout::from_elf(self.program.sgx(), self.image_settings());
        Ok(Digest(layout.map_err(Error::usage)?.measure()))
    }

    fn image_settings(&self) -> samovar_image::Settings {
        samovar_image::Settings {
            heap_size: self.heap_size,
            stack_size: STACK_SIZE,
            threads: self.threads.saturating_add(self.extra_threads),
            ..Default::default()
        }
    }

    /// What its clients pin when it runs there.
    pub fn release(&self, place: Place) -> Result<Release> {
        let mrenclave = match place {
            Place::Native => Digest([0; 32]),
            Place::Enclave(_) => self.mrenclave()?,
        };
        Ok(Release { mrenclave, settings_hash: self.settings_hash()? })
    }

    /// The policy with which a client pins the server that [`run`](Self::run) would start. A folder
    /// that keeps an image goes on running that one, which may be an earlier release's.
    pub fn pins(&self, place: Place) -> Result<String> {
        let mrenclave = match self.kept(place)? {
            Some(kept) => Digest(check_settings(self, &kept).and(image_of(&kept))?.mrenclave()),
            None => self.release(place)?.mrenclave,
        };
        let settings_hash = self.settings_hash()?;
        let tcb = Policy::from_toml(&self.policy).map_err(Error::usage)?.tcb_lines();
        Ok(format!("{tcb}mrenclave = \"{mrenclave}\"\nsettings-hash = \"{settings_hash}\""))
    }

    /// The release that its folder keeps, and that would run there. A Linux program has none.
    pub fn kept(&self, place: Place) -> Result<Option<KeptRelease>> {
        let folder = self.data.as_deref().filter(|_| place != Place::Native);
        Ok(folder.map(Deployment::peek).transpose().map_err(Error::failed)?.flatten())
    }

    pub(crate) fn settings_hash(&self) -> Result<Digest> {
        let policy = Policy::from_toml(&self.policy).map_err(Error::usage)?;
        Ok(policy.settings_hash_with(&self.manifest))
    }

    /// Gives the process to the service, until a signal stops it. It should exit afterwards.
    pub fn run(&self, options: &ServeOptions) -> Result<()> {
        let on = Place::chosen(options.on)?;
        samovar_host::cpu::check_default_features().map_err(Error::usage)?;
        let backend =
            if on == Place::SGX { samovar_host::Backend::Sgx } else { samovar_host::Backend::Sim };
        backend.check_memory(self.heap_size).map_err(Error::usage)?;
        let settings = Settings {
            data: self.data.clone(),
            expendable: self.expendable.iter().map(|it| it.to_string()).collect(),
            queue_limit: self.queue_limit,
            ..options.settings()
        };
        let may_warn = settings.log_level < Level::Error as u8;
        if may_warn {
            on.warn_if_unprotected();
        }
        let Place::Enclave(backend) = on else { return Err(self.become_native(&settings)) };
        let Deployed { image, sealed_key, batch_version, reminder, keeper } = Deployed::open(self)?;
        options.hardening.check(&image, backend)?;
        if let Some(reminder) = reminder.filter(|_| may_warn) {
            samovar_host::warn(format_args!("{reminder}"));
        }
        let settings = Settings { batch_version, ..settings };
        let extras = Extras { keeper, other_release: None, injected: Some(cost::injected) };
        let start = Start { sealed_key: &sealed_key, ..self.start() };
        let reactor = Reactor::start(settings, &start, extras).map_err(Error::failed)?;
        reactor.stop_on_signals().map_err(Error::failed)?;
        run_enclave(image, backend, &options.cost, reactor)
    }

    pub(crate) fn start(&self) -> Start<'_> {
        Start {
            duty: Duty::Serve,
            threads: self.threads.into(),
            policy: self.policy.as_bytes(),
            manifest: &self.manifest,
            input: &self.input,
            sealed_key: &[],
        }
    }

    /// Replaces this process, so that signals and accounting reach the service itself.
    fn become_native(&self, settings: &Settings) -> Error {
        let exec = || {
            let (_open, program) = program_from_bytes(self.program.native())?;
            let launch = samovar_reactor::launch_file(settings, &self.start())?;
            let mut command = Command::new(program);
            command.arg0("samovar").env("SAMOVAR_HEAP_SIZE", self.heap_size.to_string());
            Ok(command.stdin(program_from_bytes(&launch)?.0).exec())
        };
        let cause = exec().unwrap_or_else(|cause: std::io::Error| cause);
        Error::failed(format!("cannot start the native service ({cause})"))
    }
}

pub(crate) fn run_enclave(
    image: Image,
    on: Backend,
    cost: &CostOption,
    reactor: Reactor,
) -> Result<()> {
    let enclave = cost.load(image, on)?.with_functions(Box::new(move || reactor.host()));
    match enclave.run(&["service".into()]).map_err(Error::failed)? {
        Outcome::Success => Ok(()),
        Outcome::Failure(crash) => Err(Error::failed(crash)),
    }
}
