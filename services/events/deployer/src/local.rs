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
        let nodes = self.descriptor.nodes.iter();
        let local = nodes.filter_map(|it| Some((it.name.clone(), local_address(it)?)));
        let local: Vec<_> =
            local.map(|(name, at)| Ok((self.kind(&name)?, name, at))).collect::<Result<_>>()?;
        let mut boards = local.iter().filter_map(|it| it.0.board());
        boards.try_for_each(|board| board.check().map_err(boards::explain))?;
        for (kind, name, address) in &local {
            let key = if self.state.is_legacy {
                "--legacy".into()
            } else {
                format!("--deployer={}", self.public_key())
            };
            let mut arguments =
                vec!["events".into(), "node".into(), format!("--listen={address}"), key];
            // Only its owner can read this, and it is gone once the node has started.
            let mut key_file = None;
            if let Some(board) = kind.board() {
                let given = self.descriptor.node(name)?.node_key.as_ref();
                let key = boards::key_for(board, &format!("the node_key of {name}"), given)?;
                let file = key_file.insert(tempfile::NamedTempFile::new().map_err(Error::failed)?);
                file.write_all(Zeroizing::new(hex::encode(key)).as_bytes())
                    .map_err(Error::failed)?;
                arguments.extend([
                    format!("--board={}", kind.name()),
                    format!("--node-key-file={}", file.path().display()),
                ]);
            }
            let address = start(name, arguments, kind.board().map_or(*kind, |_| Kind::Native))?;
            let address = address.ok_or_else(|| {
                Error::failed(format!("the node {name} did not start; see its message above"))
            })?;
            self.state.ports.insert(name.clone(), address.port());
        }
        self.forget(|node| local.iter().any(|it| it.1 == node));
        self.finish_update()?;
        self.deploy(None)?;
        self.attest(None)?;
        self.connect(None)?;
        self.register(None)
    }
}
