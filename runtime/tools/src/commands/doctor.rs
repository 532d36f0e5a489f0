//! `samovar doctor`.

use std::path::PathBuf;

use crate::doctor::trial::Trial;
use crate::doctor::{Machine, Needed, Status, can_run, examine, self_test};
use samovar_command::files::OutputFile;
use samovar_command::{Error, Result, print};
use samovar_host::{Backend, Payloads};
use samovar_options::TcbOptions;
use serde_json::json;

const PURPOSES: [(Needed, &str); 4] = [
    (Needed::Sim, "Run in the simulator"),
    (Needed::Sgx, "Run on SGX"),
    (Needed::Quotes, "Attest on SGX"),
    (Needed::Building, "Build your own enclaves"),
];

#[derive(clap::Args)]
pub struct DoctorArgs {
    /// Print the facts and the findings as JSON
    #[arg(long)]
    json: bool,
    /// Try everything from loading an enclave to each service, in about two minutes
    #[arg(long, conflicts_with = "json")]
    self_test: bool,
    /// The back end to try; sim only tries the test itself [default: sgx, if the CPU has it]
    #[arg(long, value_name = "BACKEND", requires = "self_test")]
    on: Option<Backend>,
    /// Where its findings go. The file holds no secret, and no name of a host or a user
    #[arg(
        short,
        long,
        value_name = "FILE",
        default_value = "samovar-self-test.json",
        requires = "self_test"
    )]
    output: PathBuf,
    #[command(flatten)]
    tcb: TcbOptions,
}

impl DoctorArgs {
    /// Fails only if not even the simulator can run.
    pub fn run(self, payloads: Payloads) -> Result<()> {
        let mut machine = Machine::current();
        if self.self_test {
            let on =
                self.on.unwrap_or(if machine.sgx.present { Backend::Sgx } else { Backend::Sim });
            let file = OutputFile::new(&self.output)?;
            print(format_args!(
                "Trying {on}{}. The findings go to {}.",
                if on == Backend::Sim { ", which says nothing of SGX hardware" } else { "" },
                self.output.display()
            ));
            return self_test::run(payloads, on, &self.tcb, &file);
        }
        if examine(&machine).iter().any(|it| it.topic == "quote")
            && let Ok(trial) = Trial::new(payloads, Backend::Sgx)
        {
            machine.quote = Some(trial.quote());
            machine.collateral = matches!(machine.quote, Some(Ok(_))).then(|| trial.collateral());
        }
        let findings = examine(&machine);
        if self.json {
            let able: Vec<_> = PURPOSES
                .map(|(it, _)| it)
                .into_iter()
                .filter(|it| can_run(&findings, *it))
                .collect();
            print(format_args!(
                "{:#}",
                json!({"machine": machine, "findings": findings, "ready_for": able})
            ));
        } else {
            for (purpose, heading) in PURPOSES {
                print(format_args!(
                    "{heading}: {}",
                    if can_run(&findings, purpose) { "yes" } else { "no" }
                ));
                for finding in findings.iter().filter(|it| it.needed_for == purpose) {
                    let status = match finding.status {
                        Status::Ok => "ok",
                        Status::Limited => "limited",
                        Status::Missing => "missing",
                    };
                    print(format_args!("  {status:<8} {:<19} {}", finding.topic, finding.found));
                    finding
                        .remedy
                        .iter()
                        .for_each(|remedy| print(format_args!("{:30} → {remedy}", "")));
                }
            }
        }
        match can_run(&findings, Needed::Sim) {
            true => Ok(()),
            false => Err(Error::failed("this machine cannot run enclave images")),
        }
    }
}
