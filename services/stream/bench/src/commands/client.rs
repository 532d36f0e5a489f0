//! `samovar stream client`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::client::{Clients, Load, Target, Trust};
use clap::builder::RangedU64ValueParser;
use samovar_command::input::in_file;
use samovar_command::{Result, print};

use samovar_keys::Password;
use samovar_options::PolicyOptions;

const LOAD_TEST_CLIENTS: usize = 10;
const DEEPEST: usize = 1 << 16;

// The original's `-h` is the host.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct ClientArgs {
    /// The server's name or address
    #[arg(short, long, default_value = "localhost")]
    host: String,
    /// Its port
    #[arg(short, long, default_value = "8443", value_parser = clap::value_parser!(u16).range(1..))]
    port: u16,
    /// The messages of each client
    #[arg(short, long, value_name = "N", default_value = "100", value_parser = up_to(1 << 40))]
    messages: usize,
    /// Run several clients at once
    #[arg(short, long)]
    load_test: bool,
    /// How many; this implies --load-test [default: 10]
    #[arg(short, long, value_name = "N", value_parser = up_to(1 << 20))]
    clients: Option<usize>,
    /// Send this many messages a second, of all clients together, whether or not replies come
    #[arg(long, value_name = "N", value_parser = positive)]
    rate: Option<f64>,
    /// The most messages that a client leaves unanswered [default: 1; with --rate, 65536]
    #[arg(long, visible_alias = "pipeline", value_name = "N", value_parser = up_to(DEEPEST))]
    depth: Option<usize>,
    /// How long the server may keep silent when a handshake or a reply is due
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = samovar_command::text::time)]
    timeout: Duration,
    /// Trust this certificate, or what it issued, in place of attestation: PEM, DER or PKCS#12
    #[arg(short = 't', long, visible_alias = "truststore", value_name = "FILE")]
    #[arg(conflicts_with = "PolicyOptions")]
    cert: Option<PathBuf>,
    #[command(flatten)]
    password: Password,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
    #[command(flatten)]
    policy: PolicyOptions,
}

fn up_to(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok().filter(|it: &f64| it.is_normal() && *it > 0.0);
    number.ok_or("give a number above 0")
}

impl ClientArgs {
    pub fn run(self) -> Result<()> {
        let count = self.clients.or(self.load_test.then_some(LOAD_TEST_CLIENTS));
        let policy = self.policy.policy()?;
        let trust = self.given_trust()?.unwrap_or_else(|| Trust::attested(policy.clone()));
        let target = Target { host: self.host, port: self.port, trust, timeout: self.timeout };
        let mut clients = Clients::connect(&target, count.unwrap_or(1), &|| Ok(()))?;
        if let Some(evidence) = target.trust.evidence() {
            samovar_options::policy::warn_about(evidence, &policy);
        }
        let load = Load {
            messages: self.messages * count.unwrap_or(1),
            depth: self.depth.unwrap_or(if self.rate.is_some() { DEEPEST } else { 1 }),
            rate: self.rate,
        };
        let report = clients.run(load, &|| Ok(()))?;
        match self.json {
            true => print(format_args!("{:#}", report.to_json())),
            false => print(report.to_text(count.is_some())),
        }
        report.success()?;
        report.doubt.iter().for_each(|doubt| samovar_host::warn(format_args!("{doubt}")));
        Ok(())
    }

    fn given_trust(&self) -> Result<Option<Arc<Trust>>> {
        let Some(path) = self.cert.as_deref() else { return Ok(None) };
        let certificates = self.password.open([path])?.into_certificates();
        Ok(Some(Trust::certificates(certificates.map_err(in_file(path))?)))
    }
}
