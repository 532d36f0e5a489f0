//! The options of every server.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use clap::{Args, ValueEnum};
use samovar_command::text::{time, time_or_zero};
use samovar_options::CostOption;
use samovar_reactor::{Announce, Settings};

use crate::{HardeningOption, Place};

/// Where a server with one port listens.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct ListenOptions {
    /// The port; 0 takes any free one
    #[arg(short, long, default_value = "8443")]
    pub port: u16,
    /// The address to listen at, such as 0.0.0.0 for all
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    pub bind: IpAddr,
}

impl ListenOptions {
    /// As a service's `listen` takes it.
    pub fn address(&self) -> String {
        SocketAddr::new(self.bind, self.port).to_string()
    }
}

/// Whether only this machine can reach a server that listens at `HOST:PORT`.
pub fn is_loopback(address: &str) -> bool {
    match address.parse::<SocketAddr>() {
        Ok(address) => address.ip().to_canonical().is_loopback(),
        Err(_) => address.rsplit_once(':').is_some_and(|(host, _)| host == "localhost"),
    }
}

#[derive(ValueEnum, Clone, Copy, Debug)]
enum LogLevel {
    Debug,
    Info,
    Warning,
    Error,
}

/// What an operator chooses for any service. One that has more variants takes `--on` as a `P`.
#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct ServeOptions<P = Place>
where
    P: FromStr<Err: Into<Box<dyn std::error::Error + Send + Sync>>> + Clone + Send + Sync + 'static,
{
    /// The back end: native or sim, which protect nothing, or sgx [default: sim, unless the
    /// machine has SGX]
    #[arg(long, value_name = "BACKEND")]
    pub on: Option<P>,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would show it")]
    pub hardening: HardeningOption,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would show it")]
    pub cost: CostOption,
    /// Serve /health and /metrics at this port of 127.0.0.1, or at this address
    #[arg(long, value_name = "[IP:]PORT", value_parser = address)]
    pub admin: Option<SocketAddr>,
    /// Close a connection that has not finished its handshake by then
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = time)]
    handshake_timeout: Duration,
    /// Close a client with which no byte has moved for this long; 0 never does
    #[arg(long, value_name = "TIME", default_value = "300s", value_parser = time_or_zero)]
    idle_timeout: Duration,
    /// Turn away connections beyond these
    #[arg(long, value_name = "N", default_value = "16384")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub max_connections: u32,
    /// The same, for one address [default: at most 1024, and any number from this machine]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_per_address: Option<u32>,
    /// The least that is logged, as lines of JSON on standard error
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log: LogLevel,
    /// For `up` and benchmarks: say on stdout or stderr, in JSON, when and where it is ready
    #[arg(long, hide = true, value_name = "STREAM", value_parser = announce)]
    pub announce: Option<Announce>,
}

impl ServeOptions<String> {
    /// The same, on this back end.
    pub fn at(self, on: Option<Place>) -> ServeOptions {
        let Self {
            hardening,
            max_per_address,
            cost,
            admin,
            handshake_timeout,
            idle_timeout,
            max_connections,
            log,
            announce,
            ..
        } = self;
        ServeOptions {
            on,
            hardening,
            max_per_address,
            cost,
            admin,
            handshake_timeout,
            idle_timeout,
            max_connections,
            log,
            announce,
        }
    }

    /// The limits on connections by their options' names, for another program to keep.
    pub fn limits(&self) -> [(&'static str, String); 3] {
        [
            ("handshake-timeout", self.handshake_timeout.as_secs_f64().to_string()),
            ("idle-timeout", self.idle_timeout.as_secs_f64().to_string()),
            ("max-connections", self.max_connections.to_string()),
        ]
    }
}

impl ServeOptions {
    pub(crate) fn settings(&self) -> Settings {
        Settings {
            admin: self.admin,
            handshake_timeout: self.handshake_timeout,
            idle_timeout: Some(self.idle_timeout).filter(|it| !it.is_zero()),
            max_connections: self.max_connections as usize,
            max_per_address: self.max_per_address.map(|it| it as usize),
            log_level: self.log as u8,
            announce: self.announce,
            ..Settings::default()
        }
    }
}

fn announce(text: &str) -> Result<Announce, &'static str> {
    match text {
        "stdout" => Ok(Announce::Stdout),
        "stderr" => Ok(Announce::Stderr),
        _ => Err("choose stdout or stderr"),
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let of_port = |_| text.parse().map(|port: u16| ([127, 0, 0, 1], port).into());
    text.parse().or_else(of_port).or(Err("give a port, or an address such as 0.0.0.0:9100"))
}
