//! The server on the testbed, without TLS.

mod memcheck;
mod requests;
mod series;
mod storage;

use std::time::Duration;

use samovar_aggregate_mechanism::{Answer, Budget, Mechanism, Parameters};
use samovar_aggregate_protocol::{
    Credential, GREETING, Input, LONGEST_REPLY, Manifest, Outcome, Part, Rejection, Request,
    Status, Stream,
};
use samovar_client::{add_frame, read_frame};
use samovar_testbed::{Client, Faults, Node, Testbed};

const ADDRESS: &str = "server:1";
const A_WHILE: Duration = Duration::from_secs(5);

fn owner() -> Credential {
    Credential::new([7; 32].into())
}

fn parameters(capacity: u64, rho: f64) -> Parameters {
    Parameters::new(Mechanism::Blt, capacity, [0.0, 10.0], Budget::Rho(rho)).unwrap()
}

fn create(name: &str, parameters: Parameters) -> Request<'static> {
    Request::Create { owner: owner(), parameters, name: name.parse().unwrap() }
}

fn framed(request: &Request) -> Vec<u8> {
    let mut bytes = Vec::new();
    add_frame(&mut bytes, |frame| request.write(frame));
    bytes
}

/// One server, whose records are in the clear, and one client of it.
struct Rig {
    bed: Testbed,
    node: Node,
    client: Client,
    unread: Vec<u8>,
}

impl Rig {
    fn new(seed: u64, faults: Faults) -> Self {
        let (mut bed, manifest) =
            (Testbed::new(seed, faults), Manifest { owner: owner().fingerprint() });
        let input = || Input { address: ADDRESS.into(), contributors: None };
        let node = bed.add(move || samovar_aggregate_core::service(manifest, input()));
        let client = bed.connect(ADDRESS);
        let mut rig = Self { bed, node, client, unread: Vec::new() };
        rig.reconnect();
        rig
    }

    fn reconnect(&mut self) {
        self.bed.run_for(A_WHILE);
        (self.client, self.unread) = (self.bed.connect(ADDRESS), Vec::new());
        assert_eq!(self.frame().unwrap(), GREETING);
    }

    fn restart(&mut self) {
        self.bed.restart(self.node);
        self.reconnect();
    }

    /// The next frame, as soon as it is whole; none if the connection has closed.
    fn frame(&mut self) -> Option<Vec<u8>> {
        let (client, unread, mut frame) = (self.client, &mut self.unread, Vec::new());
        let mut is_whole = false;
        self.bed.run_until(A_WHILE, |bed| {
            unread.extend(bed.received(client));
            is_whole = read_frame(&unread[..], LONGEST_REPLY, &mut frame).is_ok();
            is_whole || bed.is_closed(client)
        });
        is_whole.then(|| self.unread.drain(..4 + frame.len())).map(drop).map(|()| frame)
    }

    fn reply(&mut self) -> Option<Result<Vec<u8>, Status>> {
        let frame = self.frame()?;
        Some(Rejection::in_reply(&frame).unwrap().map(Vec::from).map_err(|it| it.status))
    }

    fn ask(&mut self, request: &Request) -> Result<Vec<u8>, Status> {
        self.bed.send(self.client, &framed(request));
        self.reply().expect("a reply")
    }

    fn stream(&mut self, request: &Request) -> Result<Stream, Status> {
        self.ask(request).map(|body| Stream::read_whole(&body).unwrap())
    }

    fn read(&mut self, name: &str) -> Result<Stream, Status> {
        self.stream(&Request::Read(name.parse().unwrap()))
    }

    fn close(&mut self, stream: &Stream, remove: bool) -> Result<Stream, Status> {
        self.stream(&Request::Close { owner: owner(), id: stream.id, remove })
    }

    fn add(&mut self, stream: &Stream, values: &[f64]) -> Result<Vec<Outcome>, Status> {
        let values: Vec<_> = values.iter().map(|value| value.to_le_bytes()).collect();
        let body = self.ask(&Request::Add { id: stream.id, values: &values })?;
        Ok(Outcome::read_all(&body).unwrap())
    }

    fn last_of(&mut self, stream: &Stream, values: &[f64]) -> Answer {
        self.add(stream, values).unwrap().last().unwrap().answer
    }

    fn records(&mut self) -> &mut Vec<Vec<u8>> {
        self.bed.files(self.node).entry("streams".into()).or_default()
    }
}
