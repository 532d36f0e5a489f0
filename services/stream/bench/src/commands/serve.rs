//! `samovar stream serve`, on a back end or on a variant that runs by its own commands.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use samovar_command::{Error, Output, Result, print, tell};
use samovar_host::{Backend, Payloads};
use samovar_keys::SelfSigned;
use samovar_lab::{NoBackends, Runner};
use samovar_launch::ServeOptions;
use samovar_runtimes::{Catalogue, Commands, Kind};
use samovar_stream_host::ServerOptions;
use samovar_stream_protocol::READY;

use crate::other::Other;

const POLL: Duration = Duration::from_millis(50);

const ON: &str = "The variant: native or sim, which protect nothing, sgx, or for comparison \
                  jvm-local, jvm-gramine, native-dynamic, native-static or a --variant-file's \
                  [default: sim, unless the machine has SGX]";

#[derive(clap::Args)]
#[command(mut_arg("on", |on| on.value_name("VARIANT").help(ON)))]
pub struct ServeArgs {
    #[command(flatten)]
    server: ServerOptions,
    /// Add the variant in this TOML file, under the file's name, for --on
    #[arg(long, value_name = "FILE", requires = "on")]
    variant_file: Vec<PathBuf>,
    #[command(flatten)]
    serve: ServeOptions<String>,
}

impl ServeArgs {
    pub fn run(self, payloads: Payloads) -> Result<()> {
        let has_sgx = Backend::Sgx.check_available().is_ok();
        let catalogue = Catalogue::new(&self.variant_file, has_sgx)?;
        let on = |place| self.server.run(&self.serve.clone().at(place), payloads);
        let Some(variant) = &self.serve.on else { return on(None) };
        match &catalogue.find(variant)?.kind {
            Kind::Backend(name) => on(Some(name.parse().map_err(Error::usage)?)),
            Kind::Commands(commands) => self.run_other(variant, commands),
        }
    }

    fn run_other(&self, name: &str, commands: &Commands) -> Result<()> {
        let server = &self.server;
        if server.print_policy || server.heap_size.is_some() || self.serve.admin.is_some() {
            return Err(Error::usage(format!(
                "--print-policy, --heap-size and --admin do not apply to {name}; leave them out"
            )));
        }
        if let Some(why) = commands.missing() {
            return Err(Error::usage(format!("cannot run on {name}: {why}")));
        }
        let pair = match server.keys.key_pair()? {
            Some(pair) => pair,
            None => SelfSigned::new(&server.name, 365)?.into_key_pair(),
        };
        let mut options = self.serve.limits().to_vec();
        options.extend([
            ("bind", server.listen.bind.to_string()),
            ("work", server.work.to_string()),
            ("threads", server.threads.to_string()),
        ]);
        let title = commands.note.as_ref().map_or(name.into(), |note| format!("{name} ({note})"));
        serve(&title, &Other::new(commands.clone(), &pair)?, server.listen.port, &options)
    }
}

/// Builds it, starts it, and passes its errors on until a signal stops it. Starting has no time
/// limit, as a JVM in an enclave can take minutes.
fn serve(name: &str, other: &Other, port: u16, options: &[(&str, String)]) -> Result<()> {
    let output = Output::create(Some(&other.folder()))?;
    let runner = Runner::new(&NoBackends, &output, Duration::MAX);
    runner.catch_interrupts();
    let run = || {
        tell(format_args!("building {name}"));
        other.build(&runner)?;
        tell(format_args!("starting {name}"));
        let mut instance = other.start(&runner, port, options)?;
        let certificate = other.certificate();
        tell(format_args!(
            "it is not attested; clients pin it with --cert {}",
            certificate.display()
        ));
        print(format_args!("{READY}{}", instance.port));
        let mut shown = 0;
        loop {
            let running = instance.process.check_running();
            let errors = instance.process.errors_from(shown)?;
            let _ = io::stderr().write_all(&errors);
            shown += errors.len() as u64;
            match running {
                Ok(()) => std::thread::sleep(POLL),
                Err(Error::Interrupted) => return instance.stop().map(drop),
                Err(_) => {
                    instance.stop()?.success()?;
                    return Err(Error::failed("it ended; its `start` must stay in the foreground"));
                }
            }
        }
    };
    match run() {
        Ok(()) | Err(Error::Interrupted) => Ok(()),
        Err(why) => Err(Error::failed(format!("{name}: {why}"))),
    }
}
