//! Frames over attested TLS.

use std::io::{self, Read};
use std::time::Duration;

use samovar_aggregate_protocol::{
    GREETING, Invalid, LEGACY_GREETING, LONGEST_REPLY, LONGEST_REQUEST, Rejection, Request,
};
use samovar_attest::tls::{Clock, Verifier, refusal_in};
use samovar_attest::{Check, Evidence, Policy, Root, Time};
use samovar_client::{
    Attested, connect_attested, explain, not_the_protocol, read_frame, write_frame,
};
use zeroize::{Zeroize, Zeroizing};

use crate::Error;

pub struct Connection {
    tls: Attested,
    address: String,
    /// It never grows, so it leaves no copy of a value behind.
    request: Zeroizing<Vec<u8>>,
    reply: Vec<u8>,
    /// Why it is of no more use. A late reply would be taken for the next request's.
    failure: Option<String>,
}

impl Connection {
    pub fn open(
        address: &str,
        policy: Policy,
        patience: Duration,
    ) -> Result<(Self, Evidence), Error> {
        let failed = |cause: io::Error| match refusal_in(&cause) {
            Some(refusal) => Error::Untrusted(refusal.clone()),
            None => Error::Unreachable(explain(address, &cause)),
        };
        let (is_named, verifier) = (policy.names_an_enclave(), Verifier::of_any_enclave(policy));
        let mut tls = connect_attested(address, None, verifier.clone(), &Clock::system(), patience)
            .map_err(|cause| failed(cause.into()))?;

        let (mut first, mut reply) = ([0; 4], Vec::new());
        tls.read_exact(&mut first).map_err(failed)?;
        if LEGACY_GREETING.as_bytes().starts_with(&first) {
            return Err(Error::NotPrivate);
        }
        read_frame(first.chain(&mut tls), GREETING.len(), &mut reply).map_err(failed)?;
        if reply != GREETING {
            return Err(failed(not_the_protocol()));
        }
        let evidence = verifier.verify(tls.conn.peer_certificates().unwrap_or(&[]), Time::now())?;
        if !is_named && evidence.root != Root::Simulator {
            let reason = "anyone can run a genuine enclave; pin its mrenclave or its mrsigner";
            return Err(Check::Mrenclave.refuse(reason).into());
        }
        let request = Vec::with_capacity(LONGEST_REQUEST).into();
        Ok((Self { tls, address: address.into(), request, reply, failure: None }, evidence))
    }

    /// Fails if it has failed before. Ask before sending, while nothing is in doubt.
    pub fn check(&self) -> Result<(), Error> {
        self.failure.clone().map_or(Ok(()), |cause| Err(Error::Unreachable(cause)))
    }

    pub fn send(&mut self, request: &Request) -> Result<(), String> {
        request.write(&mut self.request);
        let sent = write_frame(&mut self.tls, &self.request);
        self.request.as_mut_slice().zeroize();
        self.request.clear();
        sent.map_err(|cause| self.fail(&cause))
    }

    /// The next reply, whose body `read` parses.
    pub fn receive<T>(
        &mut self,
        read: impl FnOnce(&[u8]) -> Result<T, Invalid>,
    ) -> Result<Result<T, Rejection>, String> {
        read_frame(&mut self.tls, LONGEST_REPLY, &mut self.reply).map_err(|it| self.fail(&it))?;
        let parsed = Rejection::in_reply(&self.reply).and_then(|reply| match reply {
            Ok(body) => read(body).map(Ok),
            Err(rejection) => Ok(Err(rejection)),
        });
        parsed.map_err(|_| self.fail(&not_the_protocol()))
    }

    fn fail(&mut self, cause: &io::Error) -> String {
        self.failure.insert(explain(&self.address, cause)).clone()
    }
}
