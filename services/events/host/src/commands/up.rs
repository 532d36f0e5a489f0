//! `samovar events up`.

use std::io::BufRead;

use samovar_command::{Error, Result, print};
use samovar_launch::Supervised;
use samovar_options::CostOption;
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::deployer::Deployer;

/// Each node's name, and the node.
struct Nodes(Vec<(String, Supervised)>);

impl Drop for Nodes {
    /// All are told before any is waited for, so that none sees the others go.
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|(_, node)| node.stop());
    }
}

/// Brings it up, lets `then` finish that, and keeps the nodes until a signal comes.
pub fn up(
    mut deployer: Deployer,
    cost: &CostOption,
    then: impl FnOnce(&mut Deployer) -> Result<String>,
) -> Result<()> {
    let (mut nodes, mut outputs) = (Nodes(Vec::new()), Vec::new());
    deployer.bring_up(|name, mut arguments, kind| {
        arguments.push("--log=error".into());
        let (node, mut output) = Supervised::start(arguments, kind.name(), cost)?;
        nodes.0.push((name.into(), node));
        let line = (&mut output).lines().next().and_then(Result::ok);
        outputs.push(output);
        Ok(line.unwrap_or_default())
    })?;
    let news = then(&mut deployer)?;
    drop(deployer);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGCHLD]).map_err(Error::failed)?;
    print(format_args!("{news}the application is up; stop it with Ctrl-C"));
    for _ in signals.forever().take_while(|signal| *signal == SIGCHLD) {
        for (name, _) in nodes.0.extract_if(.., |it| !it.1.is_running()) {
            samovar_host::warn(format_args!(
                "the node {name} has ended; `status` says what that cost"
            ));
        }
    }
    Ok(())
}
