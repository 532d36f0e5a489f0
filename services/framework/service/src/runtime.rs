//! From a program's start to its threads' loops.

use std::process::ExitCode;
use std::sync::Arc;

use samovar_abi::Host;
use samovar_abi::batch::{self, Duty, ROOM, Start};
use samovar_attest::Policy;
use samovar_trust::{Credentials, DataKey, Enclave, Zeroizing};

use crate::{Driver, Failure, Service, Time, upgrade};

/// Makes the calling thread's host.
pub type Hosts = Box<dyn Fn() -> Box<dyn Host> + Send + Sync>;

/// A service's `main`.
pub type Core = fn(Runtime) -> Result<(), Failure>;

const MOST_THREADS: usize = 1024;

/// What a service's `main` has before it serves.
pub struct Runtime {
    hosts: Arc<Hosts>,
    pub(crate) host: Box<dyn Host>,
    enclave: Enclave,
    threads: usize,
    manifest: Vec<u8>,
    input: Zeroizing<Vec<u8>>,
    sealed_key: Vec<u8>,
}

/// Reads the host's time on any thread, for one exit. A service needs it only where it cannot wait
/// for the time of the next batch.
#[derive(Clone)]
pub struct HostClock(Arc<Hosts>);

impl HostClock {
    /// The time, which a hostile host may set back.
    pub fn now(&self) -> Result<Time, Failure> {
        Ok(Time(self.0().call(batch::NOW, 0)?))
    }
}

/// A whole program: runs `core`, or the hand-over that the host asks for, and prints any failure.
pub fn run(hosts: Hosts, core: Core) -> ExitCode {
    let outcome = Runtime::start(hosts).and_then(|(runtime, duty)| match duty {
        Duty::Serve => core(runtime),
        Duty::Give => upgrade::give(runtime),
        Duty::Take => upgrade::take(runtime),
    });
    outcome.map_or_else(|failure| exit_with(&failure), |()| ExitCode::SUCCESS)
}

fn exit_with(failure: &Failure) -> ! {
    eprintln!("samovar: {failure}");
    std::process::exit(1)
}

impl Runtime {
    fn start(hosts: Hosts) -> Result<(Self, Duty), Failure> {
        let (mut host, mut reply) = (hosts(), Zeroizing::new(vec![0; ROOM]));
        let len = host.exchange(batch::START, &[], &mut reply)?;
        let start = Start::read(&reply[..len])?;
        let threads = usize::try_from(start.threads).ok();
        let threads = threads.filter(|it| (1..=MOST_THREADS).contains(it));
        let runtime = Self {
            hosts: hosts.into(),
            host,
            enclave: Enclave::new(
                Policy::from_toml(str::from_utf8(start.policy)?)?,
                start.manifest,
            )?,
            threads: threads.ok_or(format!("a service has 1 to {MOST_THREADS} threads"))?,
            manifest: start.manifest.into(),
            input: start.input.to_vec().into(),
            sealed_key: start.sealed_key.into(),
        };
        Ok((runtime, start.duty))
    }

    /// This enclave, bound to the policy and the manifest.
    pub fn enclave(&self) -> &Enclave {
        &self.enclave
    }

    /// The settings that clients pin, and under which alone the data opens.
    pub fn manifest(&self) -> &[u8] {
        &self.manifest
    }

    /// The settings that the host may choose freely. No guarantee may rest on them.
    pub fn input(&self) -> &[u8] {
        &self.input
    }

    /// How many services [`serve`](Self::serve) will make.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The host's time, for one exit.
    pub fn now(&mut self) -> Result<Time, Failure> {
        self.clock().now()
    }

    /// The same clock, for a service to keep.
    pub fn clock(&self) -> HostClock {
        HostClock(Arc::clone(&self.hosts))
    }

    /// A new key with its attested certificate, which has these host names.
    pub fn credentials(&mut self, names: &[&str]) -> Result<Arc<Credentials>, Failure> {
        let now = samovar_attest::Time(self.now()?.seconds());
        Ok(Credentials::new(&self.enclave, names, now)?)
    }

    /// The key for [`Sealed`](crate::Sealed): the deployment's, or a new one that it now keeps.
    /// One that was sealed under older microcode may have been stolen, so it gets a new generation.
    pub fn data_key(&mut self) -> Result<DataKey, Failure> {
        let key = if self.sealed_key.is_empty() {
            DataKey::generate()?
        } else if self.enclave.is_outdated(&self.sealed_key)? {
            self.kept_key()?.next_generation()?
        } else {
            return self.kept_key();
        };
        self.keep(&key).map(|()| key)
    }

    pub(crate) fn kept_key(&self) -> Result<DataKey, Failure> {
        Ok(DataKey::unseal(&self.enclave, &self.sealed_key)?)
    }

    pub(crate) fn keep(&mut self, key: &DataKey) -> Result<(), Failure> {
        self.sealed_key = key.seal(&self.enclave)?;
        self.host.exchange(batch::KEEP_KEY, &self.sealed_key, &mut [])?;
        Ok(())
    }

    /// Runs one service on this thread until the host stops it.
    pub fn serve_one(self, service: impl Service) -> Result<(), Failure> {
        match self.threads {
            1 => trade(self.host, 0, service),
            _ => Err("this service trades batches on one thread".into()),
        }
    }

    /// Runs a service from `make` on each thread until the host stops them. The failure of one
    /// ends the program.
    pub fn serve<S: Service>(self, make: impl Fn(usize) -> S + Sync) -> Result<(), Failure> {
        let Self { hosts, host, threads, input, .. } = self;
        drop(input);
        let serve =
            |host, thread| trade(host, thread, make(thread)).unwrap_or_else(|it| exit_with(&it));
        std::thread::scope(|scope| {
            for thread in 1..threads {
                let (hosts, serve) = (&hosts, &serve);
                let spawned =
                    std::thread::Builder::new().spawn_scoped(scope, move || serve(hosts(), thread));
                if spawned.is_err() {
                    exit_with(&format!("the image has no room for {threads} threads").into());
                }
            }
            serve(host, 0);
        });
        Ok(())
    }
}

fn trade(mut host: Box<dyn Host>, thread: usize, service: impl Service) -> Result<(), Failure> {
    host.call(batch::JOIN, thread as u64)?;
    let (mut driver, mut reply) = (Driver::new(service), vec![0; ROOM]);
    let mut outcome = Ok(());
    while outcome.is_ok() && !driver.is_done() {
        let len = host.exchange(batch::TRADE, driver.actions(), &mut reply)?;
        // A host that refuses these will refuse the next trade too, or is free to lose them anyway.
        let mut push = |actions: &[u8]| _ = host.exchange(batch::PUSH, actions, &mut []);
        outcome = driver.handle(&reply[..len], &mut push);
    }
    host.exchange(batch::PUSH, driver.actions(), &mut [])?;
    outcome
}
