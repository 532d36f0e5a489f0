//! `samovar calibrate`.

use std::path::PathBuf;
use std::time::Duration;

use samovar_backends::Backends;
use samovar_command::text::{quantity, range};
use samovar_command::{Context, Error, Result, print};
use samovar_host::cost::CostModel;
use samovar_host::{Backend, Payloads};
use samovar_lab::stats::{median, median_interval};
use samovar_lab::{Job, Launcher, Runner};
use samovar_meter::Reading;
use samovar_tools::doctor::Machine;

use samovar_command::files::OutputFile;
use samovar_options::CostOption;

/// Write a cost model from this machine's SGX
#[derive(clap::Args)]
pub struct Command {
    /// The cost model to write, for --cost-model
    #[arg(
        short,
        long,
        visible_alias = "out",
        value_name = "FILE",
        default_value = "cost-model.json"
    )]
    output: PathBuf,
    /// Fresh processes to measure
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(6..))]
    runs: u16,
    /// The back end; `sim` only measures its own model again, and is marked so
    #[arg(long, value_name = "BACKEND", default_value = "sgx")]
    on: Backend,
    #[command(flatten)]
    cost: CostOption,
}

impl Command {
    /// Measures round trips, and writes the model.
    pub fn run(self, payloads: Payloads) -> Result<()> {
        self.on
            .check_available()
            .map_err(|why| Error::usage(Context::new("calibrating needs hardware", why)))?;
        let file = OutputFile::new(&self.output)?;
        let backends = Backends::new(payloads, self.cost.cost_model);
        let runner = Runner::new(&backends, file.folder(), Duration::from_secs(60));
        let job = Job::new("boundary", ["round_trip"]);
        let measure = |_| {
            let output = runner.run(backends.command(self.on.name(), &job)?)?.stdout;
            Ok(Reading::parse(&String::from_utf8_lossy(&output)).map_err(Error::failed)?.seconds)
        };
        let samples = (0..self.runs).map(measure).collect::<Result<Vec<_>>>()?;

        let (name, place) = match self.on {
            Backend::Sgx => ("calibrated", "measured on SGX"),
            Backend::Sim => ("simulated", "taken from the simulator, not from hardware,"),
        };
        let (seconds, interval) = (median(&samples), range(median_interval(&samples), "s"));
        let source = format!(
            "{place} on {}; 95% interval {interval} from {} runs",
            Machine::current().cpu.name,
            self.runs
        );
        let model = CostModel::new(name, &source, (seconds * 1e9).round(), true);
        file.write(serde_json::to_string_pretty(&model).map_err(Error::failed)? + "\n")?;
        print(format_args!("A round trip takes {}: {source}.", quantity(seconds, "s")));
        print(format_args!(
            "Use it with --cost-model {}",
            samovar_command::text::shell_word(&self.output.to_string_lossy())
        ));
        Ok(())
    }
}
