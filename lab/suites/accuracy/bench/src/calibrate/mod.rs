//! `samovar calibrate`.

mod measuring;

use std::path::PathBuf;
use std::time::Duration;

use samovar_backends::Backends;
use samovar_command::files::OutputFile;
use samovar_command::text::{Table, quantity, shell_word, significant, times};
use samovar_command::{Context, Error, Result, print};
use samovar_host::cost::{CostModel, Memory, Range, Reads, Term, Terms};
use samovar_host::{Backend, Payloads, cpu};
use samovar_image::Size;
use samovar_lab::{Job, Runner};
use samovar_options::CostOption;
use samovar_tools::doctor::Machine;

use crate::workloads::{histogram, job, random_read};
use measuring::Instrument;

const MIB: u64 = 1 << 20;
/// Paging is measured on this many times the enclave memory.
const OVERFLOW: f64 = 1.5;
/// Creation is timed with no heap and with one of at most this size.
const CREATED_BYTES: u64 = 256 * MIB;

/// Measure this machine's SGX, and write a machine profile for --cost-model
#[derive(clap::Args)]
pub struct Command {
    /// The profile to write
    #[arg(
        short,
        long,
        visible_alias = "out",
        value_name = "FILE",
        default_value = "cost-model.json"
    )]
    output: PathBuf,
    /// Fresh processes for each figure
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(6..))]
    runs: u16,
    /// The largest array to read. Paging is measured if this is 1.5 times the enclave memory
    #[arg(long, value_name = "SIZE", default_value = "1G")]
    largest: Size,
    /// The back end; `sim` only measures the simulator, and is marked so
    #[arg(long, value_name = "BACKEND", default_value = "sgx")]
    on: Backend,
    #[command(flatten)]
    cost: CostOption,
}

impl Command {
    /// Measures every term, and writes the profile.
    pub fn run(self, payloads: Payloads) -> Result<()> {
        self.on
            .check_available()
            .map_err(|why| Error::usage(Context::new("calibrating needs hardware", why)))?;
        if self.largest.0 < MIB {
            return Err(Error::usage("--largest must be at least 1M"));
        }
        samovar_host::check_memory(self.largest.0).map_err(Error::usage)?;
        let file = OutputFile::new(&self.output)?;
        let (machine, given) = (Machine::current(), self.cost.cost_model.clone());
        let base =
            given.terms.clone().or(CostModel::default().terms).expect("the default has terms");
        let backends = Backends::new(payloads, given);
        let (name, title, place) = match self.on {
            Backend::Sgx => ("calibrated", "an enclave", "measured on SGX"),
            Backend::Sim => {
                ("simulated", "the simulator", "taken from the simulator, not from hardware,")
            }
        };
        let instrument = Instrument {
            runner: Runner::new(&backends, file.folder(), Duration::from_secs(600)),
            backend: self.on.name(),
            runs: self.runs,
            source: format!("{place} on {}, in {} runs", machine.cpu.name, self.runs),
        };
        let epc_bytes = match machine.sgx.memory_bytes as f64 {
            // The kernel keeps its own pages there too.
            value if self.on == Backend::Sgx && value > 0.0 => {
                Term { value, low: value * 0.9, high: value, source: "reported by CPUID".into() }
            }
            _ => carried_over(&base.epc_bytes, "no enclave memory is reported"),
        };
        let title = format!("{title} on {}", machine.cpu.name);
        let (round_trip, terms) = self.measure(&instrument, Terms { title, epc_bytes, ..*base })?;
        let model = CostModel::new(name, &instrument.source, round_trip, true);
        let model = model.with_terms(terms).map_err(Error::failed)?;
        file.write(serde_json::to_string_pretty(&model).map_err(Error::failed)? + "\n")?;
        print(summary(&model));
        print(format_args!(
            "Use it with --cost-model {}",
            shell_word(&self.output.to_string_lossy())
        ));
        Ok(())
    }

    /// Returns the round trip in nanoseconds, and `base` with all the terms that can be measured.
    fn measure(&self, instrument: &Instrument, base: Terms) -> Result<(f64, Terms)> {
        let Term { value, low, high, .. } =
            instrument.nanoseconds(&Job::new("boundary", ["round_trip"]))?;
        let fitting = self.largest.0.min(base.epc_bytes.whole() / 4 * 3);
        let sizes = [14, 20].into_iter().chain(22..64).map(|power| 1 << power);
        let reads = sizes.take_while(|bytes| *bytes <= fitting).map(|bytes| {
            let [native_ns, enclave_ns] = instrument.pair(&random_read(bytes))?.0;
            Ok(Reads { bytes: bytes as f64, native_ns, enclave_ns })
        });
        // What is left of the error is that of the reads' own noise.
        let memory = Memory {
            source: instrument.source.clone(),
            error: 1.1,
            reads: reads.collect::<Result<_>>()?,
        };
        let store_bypass = instrument.pair(&histogram(1024, 1))?.1;
        let (creation_ns, creation_ns_per_mib) = instrument.creation(fitting.min(CREATED_BYTES))?;

        let beyond =
            Term { value: base.epc_bytes.value * OVERFLOW, ..base.epc_bytes.clone() }.whole();
        let (paging_ns, paged_creation_ns_per_mib) = if beyond <= self.largest.0 {
            let resident = memory.at(beyond as f64).enclave_ns;
            let each_read = instrument.nanoseconds(&random_read(beyond))?;
            let each_fault = |read: f64| (read - resident).max(0.0) / (1.0 - OVERFLOW.recip());
            (mapped(each_read, each_fault), instrument.creation(beyond)?.1)
        } else {
            let why = format!("that takes --largest {}M", beyond.div_ceil(MIB));
            (
                carried_over(&base.paging_ns, &why),
                carried_over(&base.paged_creation_ns_per_mib, &why),
            )
        };
        let terms = Terms {
            cpus: vec![cpu::Model::current()],
            needs_lvi_hardening: cpu::Model::current().needs_lvi_hardening(),
            round_trip_range_ns: Range {
                low,
                high,
                source: "the 95% interval of the median".into(),
            },
            store_bypass: mapped(store_bypass, |it| it.max(1.0)),
            memory,
            paging_ns,
            creation_ns,
            creation_ns_per_mib,
            paged_creation_ns_per_mib,
            ereport_ns: instrument.nanoseconds(&job("ereport", &[], 0))?,
            egetkey_ns: instrument.nanoseconds(&job("egetkey", &[], 0))?,
            ..base
        };
        Ok((value, terms))
    }
}

fn mapped(term: Term, function: impl Fn(f64) -> f64) -> Term {
    Term { value: function(term.value), low: function(term.low), high: function(term.high), ..term }
}

const NOT_MEASURED: &str = "not measured";

fn carried_over(term: &Term, why: &str) -> Term {
    Term { source: format!("{NOT_MEASURED}, as {why}; {}", term.source), ..term.clone() }
}

fn summary(model: &CostModel) -> String {
    let mut table = Table::new(["term", "value", ""]);
    table.row(["round_trip_ns", &significant(model.round_trip_ns)]);
    if let Some(terms) = &model.terms {
        for (name, Term { value, source, .. }) in terms.named() {
            let remark = source.split(';').next().filter(|it| it.starts_with(NOT_MEASURED));
            table.row([name, &significant(*value), remark.unwrap_or_default()]);
        }
        for reads in &terms.memory.reads {
            let (size, slowdown) = (quantity(reads.bytes, "B"), reads.enclave_ns / reads.native_ns);
            table.row([format!("random reads in {size}"), times(slowdown)]);
        }
    }
    format!("{}\nThese were {}.", table.without_empty_columns(), model.source)
}
