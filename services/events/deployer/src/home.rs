//! The smart home, which the demonstration and the benchmark bring up.

use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_events_protocol::Role;

use samovar_events_node::PATIENCE;

use crate::Deployer;

/// The home's descriptor, in YAML.
pub const DESCRIPTOR: &str = include_str!("home.yaml");

/// The home's web server.
pub struct Site {
    /// The port at which it listens.
    pub port: u16,
    /// The token that a request must bear.
    pub token: String,
    /// Its certificate, in PEM.
    pub certificate: Vec<u8>,
}

/// Initialises the LEDs, and starts the web server with a new token.
pub fn open(deployer: &mut Deployer, port: u16) -> Result<Site> {
    open_with(deployer, port, hex::encode(samovar_service::random::<16>()))
}

/// Sets the home up again after some of its modules have been brought back. The site keeps its port
/// and its token, and the devices are put as the gateway has them.
pub fn reopen(deployer: &mut Deployer, site: &Site) -> Result<Site> {
    let site = open_with(deployer, site.port, site.token.clone())?;
    deployer.run("gateway", Role::Entry, "set_devices", &[]).map(|_| site)
}

fn open_with(deployer: &mut Deployer, port: u16, token: String) -> Result<Site> {
    let leds = deployer
        .descriptor
        .connections
        .iter()
        .filter(|it| it.from.is_none() && it.to.name == "init_led");
    for led in Vec::from_iter(leds.map(|it| it.name.clone())) {
        deployer.send(&led, Role::Input, &[0, 0])?;
    }
    let certificate = deployer.send(
        "init-server",
        Role::Handler,
        &[&port.to_be_bytes(), token.as_bytes()].concat(),
    )?;
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match deployer.run("web", Role::Entry, "port", &[])?.try_into().map(u16::from_be_bytes) {
            Ok(port @ 1..) => return Ok(Site { port, token, certificate }),
            _ => std::thread::sleep(Duration::from_millis(1)),
        }
    }
    Err(Error::failed("the web server did not start; see `samovar events logs`"))
}
