//! The stream server on one of Samovar's own back ends.

use samovar_command::{Error, Result, print};
use samovar_host::Payloads;
use samovar_image::Size;
use samovar_key_pair::Input;
use samovar_keys::{KeyOptions, host_name};
use samovar_launch::Program;
use samovar_launch::{Launch, ListenOptions, Place, ServeOptions};
use samovar_stream_protocol::{Manifest, Work};

/// Room for the most connections that the reactor admits by default, and for unfinished input.
const HEAP: u64 = 224 << 20;
const LEAST_HEAP: u64 = 8 << 20;
/// Its batches, and the longest line with its upper case.
const HEAP_PER_THREAD: u64 = 8 << 20;

/// The options that describe a stream server, whatever runs it.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ServerOptions {
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would show it")]
    pub listen: ListenOptions,
    /// What is done with each line; light leaves out the numeric loop
    #[arg(long, value_name = "light|full", default_value = "full")]
    pub work: Work,
    /// Threads that share the connections; part of the measurement
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=256))]
    pub threads: u32,
    /// The heap; part of the measurement [default: 224M, and 8M for each thread]
    #[arg(long, value_name = "N")]
    pub heap_size: Option<Size>,
    /// A host name or address for the attested certificate; may be repeated
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host_name)]
    #[arg(default_value = "localhost,127.0.0.1,::1", conflicts_with_all = KeyOptions::FILES)]
    pub name: Vec<String>,
    #[command(flatten)]
    #[allow(missing_docs, reason = "clap would show it")]
    pub keys: KeyOptions,
    /// Print the policy with which a client pins this server, and start nothing
    #[arg(long, conflicts_with_all = KeyOptions::FILES)]
    pub print_policy: bool,
}

impl ServerOptions {
    /// Gives the process to the server, or prints its policy if that was asked for.
    pub fn run(&self, serve: &ServeOptions, payloads: Payloads) -> Result<()> {
        let address = self.listen.address();
        let input = Input { address, key_pair: self.keys.key_pair()? };
        let manifest = Manifest { work: self.work, names: self.name.clone() };
        let launch = Launch {
            threads: self.threads,
            manifest: serde_json::to_vec(&manifest).map_err(Error::failed)?,
            input: input.to_bytes().map_err(Error::failed)?.to_vec(),
            ..Launch::new(Program::built_in(payloads, "stream")?, self.heap_size()?)
        };
        if !self.print_policy {
            return launch.run(serve);
        }
        launch.pins(serve.on.unwrap_or(Place::SIM)).map(print)
    }

    fn heap_size(&self) -> Result<u64> {
        let for_threads = HEAP_PER_THREAD * u64::from(self.threads);
        let least = Size(LEAST_HEAP + for_threads);
        match self.heap_size {
            None => Ok(HEAP + for_threads),
            Some(Size(size)) if size >= least.0 => Ok(size),
            Some(_) => Err(Error::usage(format!("--heap-size must be at least {least}"))),
        }
    }
}
