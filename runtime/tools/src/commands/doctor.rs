//! `samovar doctor`.

use crate::doctor::{Machine, Needed, Status, can_run, examine};
use samovar_command::{Error, Result, print};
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
}

impl DoctorArgs {
    /// Fails only if not even the simulator can run.
    pub fn run(self) -> Result<()> {
        let machine = Machine::current();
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
