//! Starts the nodes that are on this machine, and deploys to them.

use std::io::Write;
use std::net::{IpAddr, SocketAddr};

use samovar_command::{Error, Result};
use samovar_events_node::boards::HasBoard;
use zeroize::Zeroizing;

use super::{Deployer, State};
use samovar_events_descriptor::{Descriptor, Kind, Node};
use samovar_events_node::boards;

/// Where a node listens, if it is on this machine.
fn local_address(node: &Node) -> Option<SocketAddr> {
    let ip =
        if node.host == "localhost" { Some([127, 0, 0, 1].into()) } else { node.host.parse().ok() };
    Some(SocketAddr::new(ip.filter(IpAddr::is_loopback)?, node.deploy_port))
}

impl State {
    /// Whether any module is on a node that [`Deployer::bring_up`] does not start.
    pub(crate) fn runs_elsewhere(&self, descriptor: &Descriptor) -> bool {
        let is_local =
            |name: &str| descriptor.node(name).is_ok_and(|it| local_address(it).is_some());
        self.modules.values().any(|it| !is_local(&it.node))
    }
}

impl Deployer {
    /// Has `start` start each node with a loopback address, from its arguments and its back end,
    /// and give its address, or `None` if it did not start. Then it does every step.
    pub fn bring_up(
        &mut self,
        mut start: impl FnMut(&str, Vec<String>, Kind) -> Result<Option<SocketAddr>>,
    ) -> Result<()> {
        let nodes = self.descriptor.nodes.iter().filter(|it| local_address(it).is_some());
        let local = Vec::from_iter(nodes.map(|it| it.name.clone()));
        for board in local.iter().filter_map(|it| self.kind(it).ok()?.board()) {
            board.check().map_err(boards::explain)?;
        }
        self.state.ports.retain(|name, _| !local.contains(name));
        for name in &local {
            let address = self.start_node(name, &mut start)?;
            self.state.ports.insert(name.clone(), address.port());
        }
        self.forget(|node| local.iter().any(|it| it == node));
        self.finish_update()?;
        self.deploy(None)?;
        self.attest(None)?;
        self.connect(None)?;
        self.register(None)
    }

    /// Has `start` start one node, at the port that it had if it has had one.
    pub fn start_node(
        &self,
        name: &str,
        start: impl FnOnce(&str, Vec<String>, Kind) -> Result<Option<SocketAddr>>,
    ) -> Result<SocketAddr> {
        let (node, kind) = (self.descriptor.node(name)?, self.kind(name)?);
        let mut address = local_address(node).ok_or_else(|| {
            Error::usage(format!("the node {name} is not on this machine; start it there"))
        })?;
        if let (0, Some(port)) = (address.port(), self.state.ports.get(name)) {
            address.set_port(*port);
        }
        let mut arguments = vec!["events".into(), "node".into(), format!("--listen={address}")];
        arguments.push(match self.state.is_legacy {
            true => "--legacy".into(),
            false => format!("--deployer={}", self.public_key()),
        });
        // Only its owner can read this, and it is gone once the node has started.
        let mut key_file = None;
        if let Some(board) = kind.board() {
            let key =
                boards::key_for(board, &format!("the node_key of {name}"), node.node_key.as_ref())?;
            let file = key_file.insert(tempfile::NamedTempFile::new().map_err(Error::failed)?);
            file.write_all(Zeroizing::new(hex::encode(key)).as_bytes()).map_err(Error::failed)?;
            arguments.extend([
                format!("--board={}", kind.name()),
                format!("--node-key-file={}", file.path().display()),
            ]);
        } else if !self.state.is_legacy {
            arguments.push(format!("--data={}", self.store.folder("sealed").display()));
        }
        start(name, arguments, kind.board().map_or(kind, |_| Kind::Native))?.ok_or_else(|| {
            Error::failed(format!("the node {name} did not start; see its message above"))
        })
    }
}
