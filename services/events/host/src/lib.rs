//! What each verb of `samovar events` does.

mod demo;
mod kubernetes;
mod new;
mod setup;
mod up;
mod verbs;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use samovar_attest::Policy;
use samovar_command::text::{count, quantity};
use samovar_command::{Error, Result, input, print};
use samovar_events_protocol::Role;

use samovar_events_deployer::{
    BuildOptions, Context, Deployer, Format, Purpose, Target, mistakes_in_built_ins, unknown_source,
};
use verbs::{Exchange, Step, Verb};

/// The subcommands.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Command {
    #[command(subcommand)]
    verb: Verb,
    /// For sgx nodes: what evidence must say besides the measurement, in TOML
    #[arg(long, global = true, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// For sgx nodes: accept the simulator's quotes, which anyone can forge
    #[arg(long, global = true)]
    allow_simulated: bool,
    #[command(flatten)]
    tcb: samovar_options::TcbOptions,
    /// Say how long the command took
    #[arg(long, global = true)]
    timing: bool,
    /// The original's, which change nothing here: steps are always shown, and done in order
    #[arg(long, global = true, hide = true, action = clap::ArgAction::Count)]
    #[arg(aliases = ["debug", "manager", "deploy-in-order", "attest-in-order", "connect-in-order"])]
    verbose: u8,
}

impl Command {
    /// Runs it.
    pub fn run(self, payloads: samovar_host::Payloads) -> Result<ExitCode> {
        samovar_attest::check_cpu().map_err(Error::usage)?;
        let (started, mut policy) = (Instant::now(), Policy::default());
        if let Some(path) = &self.policy {
            policy = samovar_options::policy::read(path)?;
        }
        policy.allow_simulated |= self.allow_simulated;
        let status = self.verb.run(Context::new(payloads)?, &self.tcb.over(policy))?;
        if self.timing {
            eprintln!("took {}", quantity(started.elapsed().as_secs_f64(), "s"));
        }
        Ok(status)
    }
}

impl Verb {
    fn run(self, context: Context, policy: &Policy) -> Result<ExitCode> {
        let open = |target: &Target, build: BuildOptions, format: Option<Format>| {
            let mut deployer = Deployer::open(target, context)?;
            build.workspace.iter().try_for_each(|it| deployer.set_workspace(it))?;
            (deployer.build, deployer.policy) = (build, policy.clone());
            deployer.state.format = format.unwrap_or(deployer.state.format);
            deployer.save().map(|()| deployer)
        };
        let resume = |target: &Target, build, format| {
            open(target, build, format)
                .and_then(|mut deployer| deployer.finish_update().map(|_| deployer))
        };
        let plain = |target: &Target| resume(target, BuildOptions::default(), None);
        // Calls go on while a node that an unfinished update needs is away.
        let calling = |target: &Target| {
            let mut deployer = open(target, BuildOptions::default(), None)?;
            if let Err(cause) = deployer.finish_update() {
                samovar_host::warn(format_args!("an update is unfinished: {cause}"));
            }
            Ok::<_, Error>(deployer)
        };
        let step = |step: &Step| resume(&step.target, BuildOptions::default(), step.output);
        match self {
            Self::Node(args) => return args.run(),
            Self::Module { supervised, serve } => {
                samovar_events_node::become_module(&supervised, &serve)
            }
            Self::Setup(args) => args.run(),
            Self::Kubernetes(args) => args.run(),
            Self::Demo(args) => args.run(context, policy.clone()),
            Self::New(args) => args.run(),
            Self::Up { step, build, nodes, discard } => {
                let target = Target { purpose: Purpose::Restart, ..step.target };
                let deployer = discard.apply(open(&target, build, step.output)?)?;
                up::up(deployer, &nodes, |_| Ok((String::new(), Box::new(|_| Ok(())))))
            }
            Self::Watch(target) => {
                let target = Target { purpose: Purpose::Watch, ..target };
                up::watch(open(&target, BuildOptions::default(), None)?)
            }
            Self::Logs { target, module, follow } => {
                Deployer::observe(&target, context)?.print_logs(module.as_deref(), follow)
            }
            Self::Check { target, workspace } => check(&target, workspace),
            Self::Graph(target) => target.read().map(|it| print(it.0.graph())),
            Self::Key(target) => {
                open(&target, BuildOptions::default(), None).map(|it| print(it.public_key()))
            }
            Self::Status(target) => Deployer::observe(&target, context)?.status(),
            Self::Reset(target) => open(&target, BuildOptions::default(), None)?.reset(),
            Self::Build { target, build, module } => {
                let deployer = open(&target, build, None)?;
                deployer.check_sources(deployer.chosen(module.as_deref())?)?;
                deployer.chosen(module.as_deref())?.iter().try_for_each(|name| {
                    let built = deployer.build(name, deployer.public_key().0, true)?;
                    let measurement = if built.is_enclave {
                        built.mrenclave.to_string()
                    } else {
                        "native".into()
                    };
                    print(format_args!("{name} {measurement}"));
                    Ok(())
                })
            }
            Self::Deploy { step, build, module } => {
                let target = Target { purpose: Purpose::Deploy, ..step.target };
                resume(&target, build, step.output)?.deploy(module.as_deref())
            }
            Self::Attest { step: it, module, discard } => {
                discard.apply(step(&it)?)?.attest(module.as_deref())
            }
            Self::Connect { step: it, connection, discard } => {
                let mut deployer = step(&it)?;
                if discard {
                    deployer.revive_without_events()?;
                }
                deployer.connect(connection.as_deref())
            }
            Self::Register { step: it, event } => step(&it)?.register(event.as_deref()),
            Self::Disable { target, module } => plain(&target)?.disable(&module),
            Self::Call { exchange: it, module, entry } => {
                it.show(calling(&it.target)?.run(&module, Role::Entry, &entry, &it.argument()?)?)
            }
            Self::Output { exchange: it, connection } => {
                it.show(calling(&it.target)?.send(&connection, Role::Input, &it.argument()?)?)
            }
            Self::Request { exchange: it, connection } => {
                it.show(calling(&it.target)?.send(&connection, Role::Handler, &it.argument()?)?)
            }
            Self::Update { target, build, module, discard, entry, output, input } => {
                let via = entry
                    .as_deref()
                    .zip(output.as_deref())
                    .zip(input.as_deref())
                    .map(|((a, b), c)| [a, b, c]);
                update(&mut discard.apply(resume(&target, build, None)?)?, &module, via)
            }
        }
        .map(|()| ExitCode::SUCCESS)
    }
}

impl Exchange {
    fn argument(&self) -> Result<Box<[u8]>> {
        let read = |path| verbs::bytes(&input::read_secret(path)?).map_err(input::in_file(path));
        self.arg_file.as_deref().map_or_else(|| Ok(self.arg.clone()), read)
    }

    fn show(&self, result: Vec<u8>) -> Result<()> {
        match &self.out {
            Some(path) => std::fs::write(path, &result).map_err(|cause| {
                Error::failed(format!(
                    "cannot write {} ({cause}); the result was {}",
                    path.display(),
                    hex::encode(&result)
                ))
            })?,
            None if result.is_empty() => {}
            None => print(hex::encode(result)),
        }
        Ok(())
    }
}

fn update(deployer: &mut Deployer, module: &str, via: Option<[&str; 3]>) -> Result<()> {
    let discards = deployer.discards_states.iter().any(|it| it == module);
    if !deployer.state.is_legacy && (discards || !deployer.is_alive(&deployer.instance(module)?)?) {
        let is_kept = !discards && deployer.state.kept.contains_key(module);
        deployer.load_anew(module)?;
        let state = if is_kept { "its sealed state" } else { "a new state" };
        print(format_args!("loaded a new build of {module}, with {state}"));
        return Ok(());
    }
    let updated = deployer.update(module, via)?;
    let connections = count(updated.connections, "connection");
    let downtime = quantity(updated.downtime.as_secs_f64(), "s");
    print(format_args!("updated {module}: {connections} with new keys, {downtime} of downtime"));
    Ok(())
}

fn check(target: &Target, workspace: Option<PathBuf>) -> Result<()> {
    let (descriptor, path, _) = target.read()?;
    let workspace = workspace.unwrap_or(path.with_file_name(""));
    // Only built-in modules have endpoints that can be known here.
    if unknown_source(&descriptor, &workspace).is_none() {
        for (module, mistake) in mistakes_in_built_ins(&descriptor, &workspace) {
            samovar_host::warn(format_args!("{module} is not in the workspace, and {mistake}"));
        }
    }
    let lens = [
        descriptor.nodes.len(),
        descriptor.modules.len(),
        descriptor.connections.len(),
        descriptor.periodic.len(),
    ];
    let counts = lens
        .into_iter()
        .zip(["node", "module", "connection", "periodic event"])
        .map(|(len, it)| count(len, it));
    print(format_args!("valid: {}", Vec::from_iter(counts).join(", ")));
    Ok(())
}
