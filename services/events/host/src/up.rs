//! `samovar events up` and `samovar events watch`.

use std::collections::BTreeMap;
use std::net::SocketAddr;

use samovar_command::{Error, Result, print};
use samovar_events_deployer::Deployer;
use samovar_events_descriptor::Kind;
use samovar_host::warn;
use samovar_launch::{HardeningOption, News, Supervisor};
use samovar_options::CostOption;

use crate::watch::{Pace, ROUND, Then, Watcher};

/// What is passed on to each node.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct NodeOptions {
    #[command(flatten)]
    hardening: HardeningOption,
    #[command(flatten)]
    cost: CostOption,
}

/// The nodes that `up` has started, by their numbers.
struct Nodes<'a> {
    supervisor: Supervisor,
    names: Vec<String>,
    options: &'a NodeOptions,
}

impl Nodes<'_> {
    fn start(
        &mut self,
        name: &str,
        mut arguments: Vec<String>,
        kind: Kind,
    ) -> Result<Option<SocketAddr>> {
        arguments.push("--log=error".into());
        arguments.extend(self.options.hardening.argument().map(String::from));
        let number = self.names.iter().position(|it| it == name).unwrap_or_else(|| {
            self.names.push(name.into());
            self.names.len() - 1
        });
        self.supervisor.start(number, arguments, kind.name(), &self.options.cost)?;
        Ok(self.supervisor.wait_until_ready(number).and_then(|it| it.address))
    }
}

/// Brings the application up, and keeps it so until a signal comes. `finish` does what else it
/// needs, and gives a summary and what to do after modules have been brought back.
pub fn up<'a>(
    mut deployer: Deployer,
    options: &NodeOptions,
    finish: impl FnOnce(&mut Deployer) -> Result<(String, Then<'a>)>,
) -> Result<()> {
    let mut nodes = Nodes { supervisor: Supervisor::default(), names: Vec::new(), options };
    deployer.bring_up(|name, arguments, kind| nodes.start(name, arguments, kind))?;
    let (summary, then) = finish(&mut deployer)?;
    let mut watcher = Watcher::new(deployer, then);
    nodes.supervisor.catch_signals()?;
    watcher.round();
    print(format_args!("{summary}the application is up; stop it with Ctrl-C"));
    let (mut ended, mut paces) = (Vec::new(), BTreeMap::<String, Pace>::new());
    while let Some(news) = nodes.supervisor.news_within(ROUND) {
        for news in news {
            if let News::Ended { number, .. } = news {
                warn(format_args!("the node {} has ended", nodes.names[number]));
                ended.push(nodes.names[number].clone());
            }
        }
        ended.retain(|name| {
            let start = |name: &str, arguments, kind| nodes.start(name, arguments, kind);
            !paces.entry(name.clone()).or_default().allows(name)
                || watcher
                    .deployer
                    .start_node(name, start)
                    .inspect_err(|it| warn(format_args!("{it}")))
                    .is_err()
        });
        watcher.round();
    }
    Ok(())
}

/// Keeps the modules running on nodes that others have started, until a signal comes.
pub fn watch(deployer: Deployer) -> Result<()> {
    if deployer.state.modules.is_empty() || deployer.state.is_legacy {
        return Err(Error::usage(
            "there is nothing to watch; first run `deploy`, `attest` and `connect`, without --legacy",
        ));
    }
    let (mut signals, mut watcher) =
        (Supervisor::default(), Watcher::new(deployer, Box::new(|_| Ok(()))));
    signals.catch_signals()?;
    print("watching the application; stop that with Ctrl-C, and it runs on");
    while signals.news_within(ROUND).is_some() {
        watcher.round();
    }
    Ok(())
}
