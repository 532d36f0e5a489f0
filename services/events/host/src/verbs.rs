//! The verbs of `samovar events`, and their options.

use std::path::PathBuf;

use samovar_command::Error;
use samovar_launch::{ServeOptions, SupervisedOption};

use super::{demo, kubernetes, new, setup, up};
use samovar_events_deployer::{BuildOptions, Deployer, Format, Target};
use samovar_events_node::NodeArgs;

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Step {
    #[command(flatten)]
    pub target: Target,
    /// The form of the state file
    #[arg(long, value_name = "FORMAT")]
    pub output: Option<Format>,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Exchange {
    #[command(flatten)]
    pub target: Target,
    /// The argument, which other users of this machine can see here
    #[arg(long, value_name = "HEX", default_value = "", hide_default_value = true, value_parser = bytes)]
    pub arg: Box<[u8]>,
    /// Read the argument, in hex, from this file; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "arg")]
    pub arg_file: Option<PathBuf>,
    /// Write the result to this file, and not in hex to standard output
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Discard {
    /// Start this module with a new state, and delete its sealed one; may be repeated
    #[arg(long, value_name = "MODULE")]
    discard_state: Vec<String>,
}

impl Discard {
    pub fn apply(self, mut deployer: Deployer) -> Result<Deployer, Error> {
        self.discard_state
            .iter()
            .try_for_each(|name| deployer.descriptor.module(name).map(drop))?;
        deployer.discards_states = self.discard_state;
        Ok(deployer)
    }
}

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Bring the smart home up on this machine, and print its address and token
    Demo(demo::DemoArgs),
    /// Write an application of two modules, with its descriptor and its tests
    New(new::NewArgs),
    /// Start the nodes that are on this machine, do every step, and bring back what crashes
    Up {
        #[command(flatten)]
        step: Step,
        #[command(flatten)]
        build: BuildOptions,
        #[command(flatten)]
        nodes: up::NodeOptions,
        #[command(flatten)]
        discard: Discard,
    },
    /// Stay running, and bring back each module that ends
    Watch(Target),
    /// Show what the modules have printed, and their panics
    Logs {
        #[command(flatten)]
        target: Target,
        /// Only this one
        #[arg(long)]
        module: Option<String>,
        /// Go on, and show new lines as they come
        #[arg(long, short)]
        follow: bool,
    },
    /// Get and build what trustzone and sancus nodes need, once
    Setup(setup::SetupArgs),
    /// Run an event manager
    Node(NodeArgs),
    /// Print the Kubernetes objects that run nodes
    Kubernetes(Box<kubernetes::KubernetesArgs>),
    /// Check a descriptor, with no network and no sources
    Check {
        #[command(flatten)]
        target: Target,
        /// Where the modules' folders are [default: beside the descriptor]
        #[arg(long, value_name = "DIR")]
        workspace: Option<PathBuf>,
    },
    /// Print a descriptor for Graphviz
    Graph(Target),
    /// Print the deployer's public key, for its nodes
    Key(Target),
    /// Show each module and connection; exit with 1 unless all are up
    Status(Target),
    /// Build the modules, and print their measurements
    Build {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        build: BuildOptions,
        /// Only this one
        #[arg(long)]
        module: Option<String>,
    },
    /// Build and load the modules that are not running
    Deploy {
        #[command(flatten)]
        step: Step,
        #[command(flatten)]
        build: BuildOptions,
        /// Only this one
        #[arg(long)]
        module: Option<String>,
    },
    /// Check each module's evidence against what was built, and give it keys
    Attest {
        #[command(flatten)]
        step: Step,
        /// Only this one
        #[arg(long)]
        module: Option<String>,
        #[command(flatten)]
        discard: Discard,
    },
    /// Make the connections
    Connect {
        #[command(flatten)]
        step: Step,
        /// Only this one, by its name or its place from 0
        #[arg(long)]
        connection: Option<String>,
        /// Bring back each module that has ended, and drop the events that wait for it
        #[arg(long, conflicts_with = "connection")]
        discard: bool,
    },
    /// Start the periodic events
    Register {
        #[command(flatten)]
        step: Step,
        /// Only this one
        #[arg(long)]
        event: Option<String>,
    },
    /// Call an entry of a module
    Call {
        #[command(flatten)]
        exchange: Exchange,
        /// The module
        #[arg(long)]
        module: String,
        /// Its entry
        #[arg(long)]
        entry: String,
    },
    /// Send an event on a direct connection
    Output {
        #[command(flatten)]
        exchange: Exchange,
        /// Its name, or its place from 0
        #[arg(long)]
        connection: String,
    },
    /// Send a request on a direct connection
    Request {
        #[command(flatten)]
        exchange: Exchange,
        /// Its name, or its place from 0
        #[arg(long)]
        connection: String,
    },
    /// Replace a module by a new build, on the node that the descriptor now names
    Update {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        build: BuildOptions,
        /// The module
        #[arg(long)]
        module: String,
        #[command(flatten)]
        discard: Discard,
        /// Hand over, in place of the module's state, what this entry of the old one sends
        #[arg(long, requires_all = ["output", "input"])]
        entry: Option<String>,
        /// The output that it sends that on
        #[arg(long, requires = "entry")]
        output: Option<String>,
        /// The new one's input that takes it
        #[arg(long, requires = "entry")]
        input: Option<String>,
    },
    /// Make a module forget its connections and periodic events
    Disable {
        #[command(flatten)]
        target: Target,
        /// The module
        #[arg(long)]
        module: String,
    },
    /// Disable and unload every module
    Reset(Target),
    /// What a node starts for each module
    #[command(hide = true)]
    Module {
        #[command(flatten)]
        supervised: SupervisedOption,
        #[command(flatten)]
        serve: ServeOptions,
    },
}

pub fn bytes(text: &str) -> Result<Box<[u8]>, &'static str> {
    let digits: String = text.trim().trim_start_matches("0x").split_whitespace().collect();
    hex::decode(digits).map(Into::into).or(Err("give pairs of hexadecimal digits, such as 0100"))
}
