//! Starts the nodes that are on this machine, and deploys to them.

use std::net::{IpAddr, SocketAddr};

use samovar_command::{Error, Result};
use samovar_events_node::boards::HasBoard;

use super::Deployer;
use samovar_events_descriptor::Kind;
use samovar_events_node::boards;

impl Deployer {
    /// Has `start` start each node with a loopback address, from its arguments and its back end,
    /// and give its address, or `None` if it did not start. Then it does every step.
    pub fn bring_up(
        &mut self,
        mut start: impl FnMut(&str, Vec<String>, Kind) -> Result<Option<SocketAddr>>,
    ) -> Result<()> {
        let ip = |host: &str| {
            if host == "localhost" {
                Some([127, 0, 0, 1].into())
            } else {
                host.parse::<IpAddr>().ok()
            }
        };
        let local = self.descriptor.nodes.iter().filter_map(|it| {
            Some((
                it.name.clone(),
                SocketAddr::new(ip(&it.host).filter(IpAddr::is_loopback)?, it.deploy_port),
            ))
        });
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
            if let Some(board) = kind.board() {
                let given = self.descriptor.node(name)?.node_key.as_ref();
                let key = boards::key_for(board, &format!("the node_key of {name}"), given)?;
                arguments.extend([
                    format!("--board={}", kind.name()),
                    format!("--node-key={}", hex::encode(key)),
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
