//! `samovar events up`.

use samovar_command::{Result, print};
use samovar_events_deployer::Deployer;
use samovar_launch::{HardeningOption, News, Supervisor};
use samovar_options::CostOption;

/// What is passed on to each node.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct NodeOptions {
    #[command(flatten)]
    hardening: HardeningOption,
    #[command(flatten)]
    cost: CostOption,
}

/// Brings it up, lets `then` finish that, and keeps the nodes until a signal comes.
pub fn up(
    mut deployer: Deployer,
    options: &NodeOptions,
    then: impl FnOnce(&mut Deployer) -> Result<String>,
) -> Result<()> {
    let (mut nodes, mut names) = (Supervisor::default(), Vec::new());
    deployer.bring_up(|name, mut arguments, kind| {
        arguments.push("--log=error".into());
        arguments.extend(options.hardening.argument().map(String::from));
        let number = names.len();
        names.push(name.to_owned());
        nodes.start(number, arguments, kind.name(), &options.cost)?;
        Ok(nodes.wait_until_ready(number).and_then(|it| it.address))
    })?;
    let summary = then(&mut deployer)?;
    drop(deployer);
    nodes.catch_signals()?;
    print(format_args!("{summary}the application is up; stop it with Ctrl-C"));
    while let Some(news) = nodes.wait_for_news() {
        if let News::Ended { number, .. } = news {
            let name = &names[number];
            samovar_host::warn(format_args!(
                "the node {name} has ended; `status` says what that cost"
            ));
        }
    }
    Ok(())
}
