//! An application on this machine: `up` and `demo`.

use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use samovar_attest::Policy;
use samovar_lab::text::shell_word;
use samovar_lab::{Error, Result, print};
use samovar_serve::CostOption;
use signal_hook::consts::{SIGCHLD, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::deployer::{Deployer, Target};
use crate::descriptor::Kind;
use crate::node::READY;
use crate::{Context, boards, home};

impl Deployer {
    /// Has `start` start each node with a loopback address, from its arguments and its back end,
    /// and give its ready line. Then it does every step.
    pub fn bring_up(
        &mut self,
        mut start: impl FnMut(&str, Vec<String>, Kind) -> Result<String>,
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
            let line = start(name, arguments, kind.board().map_or(*kind, |_| Kind::Native))?;
            let address =
                line.split_once(READY).and_then(|(_, it)| it.trim().parse::<SocketAddr>().ok());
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

/// Dropping it stops the nodes, and waits for that.
struct Children(Vec<(String, Child)>);

impl Drop for Children {
    fn drop(&mut self) {
        for (_, child) in &mut self.0 {
            if let (Ok(None), Ok(id)) = (child.try_wait(), child.id().try_into()) {
                let _ = kill(nix::unistd::Pid::from_raw(id), Signal::SIGTERM);
            }
        }
        self.0.iter_mut().for_each(|(_, child)| _ = child.wait());
    }
}

/// Brings it up, lets `then` finish that, and keeps the nodes until a signal comes.
pub fn up(
    mut deployer: Deployer,
    cost: &CostOption,
    then: impl FnOnce(&mut Deployer) -> Result<String>,
) -> Result<()> {
    let mut nodes = Children(Vec::new());
    deployer.bring_up(|name, arguments, kind| {
        let mut command = Command::new(std::env::current_exe().map_err(Error::failed)?);
        command.args(arguments).args([
            "--supervised",
            "--log=error",
            "--on",
            kind.name(),
            "--cost-model",
            &cost.cost_model.to_json(),
        ]);
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn()
            .map_err(Error::failed)?;
        let line = child.stdout.as_mut().and_then(|it| BufReader::new(it).lines().next()?.ok());
        nodes.0.push((name.into(), child));
        Ok(line.unwrap_or_default())
    })?;
    let news = then(&mut deployer)?;
    drop(deployer);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGCHLD]).map_err(Error::failed)?;
    print(format_args!("{news}the application is up; stop it with Ctrl-C"));
    for _ in signals.forever().take_while(|signal| *signal == SIGCHLD) {
        for (name, _) in nodes.0.extract_if(.., |it| !matches!(it.1.try_wait(), Ok(None))) {
            samovar_host::warn(format_args!(
                "the node {name} has ended; `status` says what that cost"
            ));
        }
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct DemoArgs {
    /// The folder for its descriptor, its state and its certificate
    #[arg(value_name = "DIR", default_value = "samovar-home")]
    folder: PathBuf,
    /// The port of its page, at 127.0.0.1; 0 takes any
    #[arg(long, default_value = "48879")]
    port: u16,
    /// The back end: native or sim, which protect nothing, or sgx
    #[arg(long, value_name = "BACKEND", default_value = "sim")]
    on: Kind,
    /// With mixed, the gateway runs on TrustZone and the devices on Sancus, both emulated
    #[arg(long, value_name = "WHICH", default_value = "alike")]
    nodes: boards::Nodes,
    #[command(flatten)]
    cost: CostOption,
}

impl DemoArgs {
    pub fn run(self, context: Context, policy: Policy) -> Result<()> {
        let unusable = |cause| {
            Error::usage(format!("cannot use {} ({cause}); choose another", self.folder.display()))
        };
        let is_mixed = self.nodes == boards::Nodes::Mixed;
        if is_mixed {
            boards::check()?;
        }
        let (path, certificate) =
            (self.folder.join("home.yaml"), self.folder.join("certificate.pem"));
        if !path.exists() {
            std::fs::create_dir_all(&self.folder)
                .and_then(|()| std::fs::write(&path, home::DESCRIPTOR))
                .map_err(unusable)?;
        }
        std::net::TcpListener::bind(("127.0.0.1", self.port)).map_err(|cause| {
            Error::failed(format!(
                "cannot listen on port {} ({cause}); choose another --port",
                self.port
            ))
        })?;
        let mut deployer =
            Deployer::open(&Target { path: path.clone(), ..Target::default() }, context)?;
        (deployer.state.on, deployer.is_quiet, deployer.policy) = (Some(self.on), true, policy);
        deployer.state.is_mixed = is_mixed;
        up(deployer, &self.cost, |deployer| {
            let home::Site { port, token, certificate: pem } = home::open(deployer, self.port)?;
            std::fs::write(&certificate, pem).map_err(unusable)?;
            if self.on != Kind::Sgx {
                samovar_host::warn(format_args!(
                    "`{}` protects nothing; deploy with --on sgx",
                    self.on.name()
                ));
            }
            if is_mixed {
                samovar_host::warn(format_args!("the boards are emulated, and protect nothing"));
            }
            let [path, certificate] =
                [&path, &certificate].map(|it| shell_word(&it.to_string_lossy()));
            Ok(format!(
                "address: https://127.0.0.1:{port}/#{token}\ntoken: {token}\n\
                 certificate: {certificate}, which the enclave signed itself, so a browser asks first\n\
                 to look inside: samovar events status {path}\n"
            ))
        })
    }
}
