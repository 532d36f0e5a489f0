//! The home of one run, started as its owner would.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_events_node::boards::HasBoard;
use samovar_lab::{Process, Runner};
use samovar_service_bench::{Admin, Metrics, Server};
use tempfile::TempDir;

use samovar_events_deployer::{Context, Deployer, Nodes, Target};

const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Home {
    pub deployer: Deployer,
    /// Those of the modules.
    admins: Vec<Admin>,
    nodes: Vec<(String, Server)>,
    /// How many modules each node has started, unless it is a board.
    started: BTreeMap<String, usize>,
    _folder: TempDir,
}

impl Home {
    /// With these modules, no periodic events and no LEDs on the page; or, if none is named, with all.
    pub fn start(
        runner: &Runner<'_>,
        (backend, nodes): (&str, Nodes),
        context: Context,
        modules: &[&str],
    ) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(Error::failed)?;
        let path = folder.path().join("home.yaml");
        std::fs::write(&path, samovar_events_deployer::home::DESCRIPTOR).map_err(Error::failed)?;
        let on = Some(clap::ValueEnum::from_str(backend, false).map_err(Error::usage)?);
        let mut deployer =
            Deployer::open(&Target { path, on, nodes, ..Target::default() }, context)?;
        // A benchmark has no secret, and runs on whatever machine there is.
        deployer.policy.allow_tcb = samovar_attest::TcbStatus::ALL.into();
        deployer.is_quiet = true;
        deployer.set_workspace(folder.path())?;
        if !modules.is_empty() {
            let (all, is_kept) =
                (&mut deployer.descriptor, |name: &String| modules.contains(&name.as_str()));
            all.modules.retain(|it| is_kept(&it.name));
            all.nodes.retain(|node| all.modules.iter().any(|it| it.node == node.name));
            all.connections.retain(|it| {
                it.from
                    .iter()
                    .chain([&it.to])
                    .all(|it| is_kept(&it.module) && it.name != "send_led_state")
            });
            all.periodic.clear();
        }
        let mut nodes = Vec::new();
        let machine = folder.path().join("machine.json");
        deployer.bring_up(|name, arguments, _| {
            let node =
                Server::start(runner, Server::command(runner, backend, &machine, &arguments)?)?;
            let address = node.address;
            nodes.push((name.to_owned(), node));
            Ok(Some(address))
        })?;
        let (mut admins, mut started) = (Vec::new(), BTreeMap::new());
        for (name, node) in &mut nodes {
            if deployer.kind(name)?.board().is_some() {
                continue;
            }
            let modules = deployer.descriptor.modules.iter().filter(|it| it.node == *name);
            admins.extend(node.children(*started.entry(name.clone()).or_insert(modules.count()))?);
        }
        Ok(Self { deployer, admins, nodes, started, _folder: folder })
    }

    /// The seconds that the cost model has injected into all modules.
    pub fn modelled(&self) -> Result<f64> {
        self.admins
            .iter()
            .map(|admin| Ok(admin.metrics()?.get(Metrics::MODELLED).unwrap_or(0.0)))
            .sum()
    }

    /// Updates a module. Gives the whole time and the downtime in seconds, each with its modelled
    /// part, and the number of connections that were redone.
    pub fn update(&mut self, module: &str) -> Result<([[f64; 2]; 2], usize)> {
        let Self { deployer, admins, nodes, started, .. } = self;
        let place = deployer
            .descriptor
            .modules
            .iter()
            .find(|it| it.name == module)
            .map(|it| it.node.clone());
        let mut node = nodes.iter_mut().find(|it| Some(&it.0) == place.as_ref());
        // The old instance is gone at the end, so each module counts with its last reading.
        let (mut last, mut totals) = (BTreeMap::new(), Vec::new());
        let mut read = |admins: &[Admin]| {
            let reading = |(index, admin): (_, &Admin)| {
                Some((index, admin.metrics().ok()?.get(Metrics::MODELLED)?))
            };
            last.extend(admins.iter().enumerate().filter_map(reading));
            totals.push(last.values().sum::<f64>());
        };
        read(admins);
        let (began, mut looking) = (Instant::now(), Duration::ZERO);
        let updated = deployer.update_watched(module, None, &mut || {
            let paused = Instant::now();
            if let Some((name, node)) = node.take()
                && let Some(before) = started.get(name)
            {
                admins.extend(node.children(before + 1)?.pop());
            }
            read(admins);
            looking += paused.elapsed();
            Ok(())
        })?;
        let whole = began.elapsed() - looking;
        read(admins);
        let part = |at: usize, time: Duration| {
            [time.as_secs_f64(), totals[3] - totals[at] + updated.on_lines[at].as_secs_f64()]
        };
        Ok(([part(0, whole), part(1, updated.downtime)], updated.connections))
    }
}

/// A node that is asked to stop waits for its modules and its emulator. Were it killed, their
/// processor time would count as other programs', and the machine would seem busy.
impl Drop for Home {
    fn drop(&mut self) {
        self.deployer.hang_up();
        Process::stop_together(self.nodes.drain(..).map(|it| it.1.process).collect(), GRACE);
    }
}
