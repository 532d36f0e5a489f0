//! A messaging server. All of it is trusted code.
//!
//! The secrets of an epoch pass through [`Node`](samovar_messaging_protocol::routing::Node) and the
//! ciphers, which never branch on them. Everything here is steered by what is public: who is
//! online, who has an account, and which servers are up.

mod cluster;
mod control;
mod data;
mod epoch;
mod pace;
mod server;
mod session;
mod storage;

use std::sync::Arc;

use samovar_attest::tls::Verifier;
use samovar_messaging_protocol::routing::{Node, Shape};
use samovar_messaging_protocol::{Manifest, Placement, Port};
use samovar_service::{Failure, Frames, Kind, Relay, Relayed, Runtime, Sealed, Service, Tls};
use samovar_trust::{Credentials, DataKey, Enclave};

use pace::{ByClock, ByUploads, Pace};
use server::Server;
pub use storage::MAIL_FILES;

const CONTROL: Kind = Kind(0);
const DATA: Kind = Kind(1);
const PEERS: Kind = Kind(2);

/// What clients' unfinished frames and records may hold, in each of three adapters.
const CLIENTS_BUDGET: usize = 4 << 20;

/// TLS sessions on each of two ports, beside those of peers.
const CALLERS: usize = 512;

/// For TLS sessions and their handshakes, batches, and the files that are being read or folded.
const BASE_HEAP: usize = (61 << 20) + 4 * storage::BATCH_BYTES;

/// For each account: its keys, its login, and its share of what is being loaded.
const ACCOUNT_HEAP: usize = 256;

/// For each connection to the data port.
const CONNECTION_HEAP: usize = 640;

/// The connections to a server's data port that its heap has room for. Each user has two, but the
/// benchmark's share a few.
fn connections(manifest: &Manifest, shape: &Shape, me: usize) -> usize {
    let most = if manifest.close_at_uploads.is_some() { 1 << 16 } else { usize::MAX };
    (shape.capacity(me) + shape.home_capacity(me)).min(most)
}

/// The heap that suffices for any server of a cluster, so that all can have one measurement.
pub fn heap_size(manifest: &Manifest, shape: &Shape) -> u64 {
    let of_server = |me| {
        Node::memory(shape, me)
            + shape.capacity(me) * ACCOUNT_HEAP
            + connections(manifest, shape, me) * CONNECTION_HEAP
    };
    let largest = (0..shape.servers()).map(of_server).max().unwrap_or(0);
    (largest + BASE_HEAP + shape.servers() * 2 * cluster::LONGEST_FRAME).next_multiple_of(1 << 20)
        as u64
}

/// See [`Setup::service_within`].
pub type Adapter = fn(Box<dyn Service>, Kind) -> Box<dyn Service>;

/// All that a server is made from.
pub struct Setup {
    /// The enclave, bound to the manifest.
    pub enclave: Enclave,
    /// The manifest, of which the policy and the addresses are not used.
    pub manifest: Manifest,
    /// Its number, and where the servers are.
    pub placement: Placement,
    /// What it shows to clients and peers.
    pub credentials: Arc<Credentials>,
    /// The key of its files.
    pub key: DataKey,
}

impl Setup {
    /// Makes a new instance of the deployed server, with a test's `adapter` around it. The adapter
    /// is told which kind of connection the links between servers are, and sees their frames in
    /// the clear.
    pub fn service_within(&self, adapter: Adapter) -> Result<impl Service + use<>, Failure> {
        self.paced(&ByClock, adapter)
    }

    fn paced(
        &self,
        pace: &'static dyn Pace,
        adapter: Adapter,
    ) -> Result<impl Service + use<>, Failure> {
        pace.check(&self.manifest)?;
        let (policy, own) = (self.enclave.policy_for_peers(), self.enclave.identity().mrenclave);
        if !policy.mrenclave.is_empty() && !policy.mrenclave.contains(&own) {
            return Err(format!(
                "this image's measurement is {own}, which the manifest's policy does not name; run \
                 the release and the back end that the manifest was written for"
            )
            .into());
        }
        let shape = self.manifest.shape()?;
        let longest = samovar_messaging_protocol::data::longest_frame(&shape);
        let server = Sealed::new(
            Server::new(&self.enclave, &self.manifest, &shape, &self.placement, pace)?,
            self.key.clone(),
        )
        .never_appending_to(storage::is_mail_file)
        .sealing_only_heads_of(storage::is_mail_file)
        .surviving_damage_to(storage::is_mail_file);
        let server = Frames::new(adapter(Box::new(server), PEERS), DATA, longest)
            .with_budget(CLIENTS_BUDGET);
        let longest = samovar_messaging_protocol::control::LONGEST_FRAME;
        let server = Frames::new(server, CONTROL, longest).with_budget(CLIENTS_BUDGET);
        let server = Tls::attested(server, CONTROL, &self.credentials, None)
            .with_budget(CLIENTS_BUDGET)
            .with_most_sessions(CALLERS);
        let budget = shape.servers() * 2 * cluster::LONGEST_FRAME;
        let server = Frames::new(server, PEERS, cluster::LONGEST_FRAME).with_budget(budget);
        let server = Tls::attested(server, PEERS, &self.credentials, Some(Verifier::new(policy)?));
        let server =
            server.with_budget(CLIENTS_BUDGET).with_most_sessions(CALLERS + shape.servers());
        let most = connections(&self.manifest, &shape, self.placement.me) + 2 * CALLERS;
        Ok(Relayed::around(server, self.placement.relays_at.clone(), &[CONTROL, DATA], most))
    }
}

/// The program that is deployed. It refuses a manifest that sets `close-at-uploads`.
pub fn main(runtime: Runtime) -> Result<(), Failure> {
    serve(runtime, &ByClock)
}

/// The benchmark's program, which closes each epoch at the manifest's `close-at-uploads`.
pub fn bench_main(runtime: Runtime) -> Result<(), Failure> {
    serve(runtime, &ByUploads)
}

fn serve(mut runtime: Runtime, pace: &'static dyn Pace) -> Result<(), Failure> {
    let setup = Setup {
        enclave: runtime.enclave().clone(),
        manifest: Manifest::from_bound(runtime.manifest())?,
        placement: serde_json::from_slice(runtime.input())?,
        credentials: runtime.credentials(&[])?,
        key: runtime.data_key()?,
    };
    runtime.serve_one(setup.paced(pace, |server, _| server)?)
}

/// A relay, which needs no enclave. Its input is JSON: where it listens, and where its server takes relays.
pub fn relay_main(runtime: Runtime) -> Result<(), Failure> {
    let [listen, server]: [String; 2] = serde_json::from_slice(runtime.input())?;
    let ports = vec![
        (CONTROL, Port::Control.of(&listen)?, Some(CALLERS as u64)),
        (DATA, Port::Data.of(&listen)?, None),
    ];
    runtime.serve_one(Relay::service(&server, ports))
}
