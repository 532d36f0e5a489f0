//! The stream server of a variant that is not Samovar's own.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::PrivateKeyDer;
use samovar_attest::encode_pem;
use samovar_command::{Error, Result};
use samovar_keys::KeyPair;
use samovar_lab::Runner;
use samovar_runtimes::{Commands, Instance, Start, Workshop};
use samovar_stream_protocol::READY;
use zeroize::Zeroizing;

use crate::client::Trust;

const CERTIFICATE: &str = "server.crt";
const KEY: &str = "server.key";

/// A variant's folder, with the certificate that its server shows. That is not attested.
pub struct Other {
    commands: Commands,
    workshop: Workshop,
    certificate: Vec<u8>,
}

impl Other {
    /// Lays the folder out.
    pub fn new(commands: Commands, pair: &KeyPair) -> Result<Self> {
        let (Ok(PrivateKeyDer::Pkcs8(_)), Some(own)) =
            (PrivateKeyDer::try_from(pair.key.as_slice()), pair.chain.first())
        else {
            return Err(Error::usage(
                "this variant takes a PKCS#8 key; convert it with `openssl pkcs8 -topk8 -nocrypt`",
            ));
        };
        let workshop = Workshop::new()?;
        let chain: String = pair.chain.iter().map(|it| encode_pem("CERTIFICATE", it)).collect();
        workshop.write(CERTIFICATE, &chain)?;
        workshop.write(KEY, &Zeroizing::new(encode_pem("PRIVATE KEY", &pair.key)))?;
        Ok(Self { commands, workshop, certificate: own.clone() })
    }

    /// The folder, which lasts as long as this does.
    pub fn folder(&self) -> PathBuf {
        self.workshop.path().into()
    }

    /// The file that clients pin.
    pub fn certificate(&self) -> PathBuf {
        self.folder().join(CERTIFICATE)
    }

    pub(crate) fn trust(&self) -> Arc<Trust> {
        Trust::certificates(vec![self.certificate.clone()])
    }

    /// Returns the time that it took, if there was anything to build.
    pub fn build(&self, runner: &Runner<'_>) -> Result<Option<Duration>> {
        self.commands.build(runner, &self.workshop)
    }

    /// `options` are those of `serve`, without their dashes.
    pub fn start(
        &self,
        runner: &Runner<'_>,
        port: u16,
        options: &[(&str, String)],
    ) -> Result<Instance> {
        let options = [options, &[("cert", CERTIFICATE.into()), ("key", KEY.into())]].concat();
        self.commands.start(
            runner,
            &self.workshop,
            &Start { port, options: &options, ready: READY },
        )
    }
}
