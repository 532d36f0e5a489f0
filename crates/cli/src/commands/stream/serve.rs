//! `samovar stream serve`.

use std::path::PathBuf;

use samovar_host::Backend;
use samovar_image::Size;
use samovar_lab::{Error, Result, print};
use samovar_serve::{Launch, ListenOptions, ServeOptions};
use samovar_stream_host::Other;
use samovar_stream_host::certificates::SelfSigned;
use samovar_stream_protocol::{Input, KeyPair, Manifest, Work};
use samovar_variants::{Catalogue, Commands, Kind};

use super::{Password, host_name, other};
use crate::commands::worker;

/// Room for the most connections that the reactor admits by default, and for unfinished input.
const HEAP: u64 = 224 << 20;
const LEAST_HEAP: u64 = 8 << 20;
/// Its batches, and the longest line with its upper case.
const HEAP_PER_THREAD: u64 = 8 << 20;

const ON: &str = "The variant: native or sim, which protect nothing, sgx, or for comparison \
                  jvm-local, jvm-gramine, native-dynamic, native-static or a --variant-file's";

#[derive(clap::Args)]
#[command(mut_arg("on", |on| on.value_name("VARIANT").help(ON)))]
pub struct ServeArgs {
    #[command(flatten)]
    listen: ListenOptions,
    /// What is done with each line; light leaves out the numeric loop
    #[arg(long, value_name = "light|full", default_value = "full")]
    work: Work,
    /// Threads that share the connections; part of the measurement
    #[arg(long, value_name = "N", default_value = "1")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=256))]
    threads: u32,
    /// The heap; part of the measurement [default: 224M, and 8M for each thread]
    #[arg(long, value_name = "N")]
    heap_size: Option<Size>,
    /// A host name or address for the attested certificate; may be repeated
    #[arg(long, value_name = "HOST", value_delimiter = ',', value_parser = host_name)]
    #[arg(default_value = "localhost,127.0.0.1,::1", conflicts_with_all = ["cert", "key", "keystore"])]
    name: Vec<String>,
    /// Show this certificate and its chain, in PEM or DER, and no attested one
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,
    /// Its key, unless that is in the same file
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Both, in PKCS#12
    #[arg(short, long, value_name = "FILE", conflicts_with_all = ["cert", "key"])]
    keystore: Option<PathBuf>,
    #[command(flatten)]
    password: Password,
    /// Print the policy with which a client pins this server, and start nothing
    #[arg(long, conflicts_with_all = ["cert", "key", "keystore"])]
    print_policy: bool,
    /// Add the variant in this TOML file, under the file's name, for --on
    #[arg(long, value_name = "FILE", requires = "on")]
    variant_file: Vec<PathBuf>,
    #[command(flatten)]
    serve: ServeOptions<String>,
}

impl ServeArgs {
    pub fn run(self) -> Result<()> {
        let has_sgx = Backend::Sgx.check_available().is_ok();
        let catalogue = Catalogue::new(&self.variant_file, has_sgx)?;
        match &catalogue.find(&self.serve.on)?.kind {
            Kind::Backend(name) => {
                self.run_own(&self.serve.clone().at(name.parse().map_err(Error::usage)?))
            }
            Kind::Commands(commands) => self.run_other(commands),
        }
    }

    fn run_other(&self, commands: &Commands) -> Result<()> {
        let name = &self.serve.on;
        if self.print_policy || self.heap_size.is_some() || self.serve.admin.is_some() {
            return Err(Error::usage(format!(
                "--print-policy, --heap-size and --admin do not apply to {name}; leave them out"
            )));
        }
        if let Some(why) = commands.missing() {
            return Err(Error::usage(format!("cannot run on {name}: {why}")));
        }
        let pair = match self.key_pair()? {
            Some(pair) => pair,
            None => SelfSigned::new(&self.name, 365)?.into_key_pair(),
        };
        let mut options = self.serve.limits().to_vec();
        options.extend([
            ("bind", self.listen.bind.to_string()),
            ("work", self.work.to_string()),
            ("threads", self.threads.to_string()),
        ]);
        let title = commands.note.as_ref().map_or(name.clone(), |note| format!("{name} ({note})"));
        other::serve(&title, &Other::new(commands.clone(), &pair)?, self.listen.port, &options)
    }

    fn run_own(&self, serve: &ServeOptions) -> Result<()> {
        let address = self.listen.address();
        let input = Input { address, key_pair: self.key_pair()? };
        let manifest = Manifest { work: self.work, names: self.name.clone() };
        let launch = Launch {
            threads: self.threads,
            manifest: serde_json::to_vec(&manifest).map_err(Error::failed)?,
            input: input.to_bytes().map_err(Error::failed)?.to_vec(),
            ..Launch::new(worker::program("stream")?, self.heap_size()?)
        };
        if !self.print_policy {
            return launch.run(serve);
        }
        launch.pins(serve.on).map(print)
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

    fn key_pair(&self) -> Result<Option<KeyPair>> {
        let paths: Vec<_> = [&self.cert, &self.key, &self.keystore].into_iter().flatten().collect();
        if paths.is_empty() {
            return Ok(None);
        }
        let contents = self.password.open(paths.iter().map(|path| path.as_path()))?;
        contents.into_key_pair().map(Some).map_err(|why| {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            Error::usage(samovar_lab::text::one_line(&format!("{}: {why}", names.join(" and "))))
        })
    }
}
