//! `samovar doctor --self-test`.

use std::time::Instant;

use samovar_command::files::OutputFile;
use samovar_command::{Error, Result, print};
use samovar_host::{Backend, Payloads};
use samovar_options::TcbOptions;
use serde_json::{Value, json};

use super::trial::{Outcome, Trial};
use super::{Machine, Needed, Status, examine};

/// Each benchmark checks every answer that it gets.
const SERVICES: [(&str, &str); 4] = [
    ("messaging", "--short --channel token"),
    ("aggregate", "--case served_batched"),
    ("stream", "--case waiting"),
    ("events", "--case switch"),
];

/// Workloads whose cost on hardware has different causes.
const PREDICTED: &str = "n_body,histogram";

struct SelfTest {
    steps: Vec<Value>,
    report: Value,
}

fn require(holds: bool, otherwise: &str) -> Outcome<()> {
    holds.then_some(()).ok_or_else(|| {
        format!("{otherwise}; please send in the file, as that is a fault of Samovar's")
    })
}

/// Paths and addresses can name a user, a host or a password, and so can what follows these words.
const BEFORE_A_NAME: [&str; 4] = ["group", "user", "-aG", "host"];

fn without_names(message: &str) -> String {
    let mut before = "";
    let words = message.split(' ').map(|word| {
        let core = word.trim_matches(|it: char| !it.is_alphanumeric());
        let is_address = core.contains(['.', ':']) && core.parse::<f64>().is_err();
        let is_path = word.contains(['/', '@']) && !word.starts_with("/dev/");
        let follows_a_cue = BEFORE_A_NAME.contains(&std::mem::replace(&mut before, word));
        if is_address || is_path || follows_a_cue { "…" } else { word }
    });
    Vec::from_iter(words).join(" ")
}

impl SelfTest {
    fn step(&mut self, name: &str, work: impl FnOnce(&mut Value) -> Outcome) -> Outcome<()> {
        let started = Instant::now();
        let outcome = work(&mut self.report);
        let (status, found) = outcome.as_ref().map_or_else(|it| ("failed", it), |it| ("ok", it));
        let seconds = started.elapsed().as_secs_f64();
        print(
            format!(
                "{status:<7} {name:<13} {seconds:5.1} s  {}",
                outcome.as_deref().unwrap_or_default()
            )
            .trim_end(),
        );
        self.steps.push(json!({"name": name, "passed": outcome.is_ok(), "seconds": seconds, "found": without_names(found)}));
        outcome.map(drop).map_err(|cause| format!("{name} failed: {cause}"))
    }

    fn all(
        &mut self,
        machine: &Machine,
        payloads: Payloads,
        on: Backend,
        tcb: &TcbOptions,
    ) -> Outcome<()> {
        self.step("machine", |_| {
            let is_needed = |it| it == Needed::Sim || it == Needed::Sgx && on == Backend::Sgx;
            match examine(machine)
                .into_iter()
                .find(|it| it.status == Status::Missing && is_needed(it.needed_for))
            {
                Some(lack) => Err(format!(
                    "{}: {}; {}",
                    lack.topic,
                    lack.found,
                    lack.remedy.unwrap_or_default()
                )),
                None => Ok(machine.cpu.name.clone()),
            }
        })?;
        let trial = Trial::new(payloads, on)?;
        self.basics(&trial)?;
        self.step("attested TLS", |_| attested_tls(&trial, tcb))?;
        for (service, options) in SERVICES {
            self.step(service, |_| {
                trial
                    .run(&format!("bench {service} {options} --on {on} --runs 1 --out {service}"))
                    .map(|_| String::new())
            })?;
        }
        self.step("profile", |report| {
            trial.run(&format!("calibrate --on {on} --runs 6 --largest 64M -o profile.json"))?;
            report["profile"] = trial.json("profile.json")?;
            Ok(format!(
                "a round trip takes {:.0} ns",
                report["profile"]["round_trip_ns"].as_f64().unwrap_or_default()
            ))
        })?;
        self.step("predictions", |report| {
            let variants = if on == Backend::Sgx { "native,sim,sgx" } else { "native,sim" };
            trial.run(&format!(
                "bench accuracy --case {PREDICTED} --on {variants} --runs 6 --out accuracy"
            ))?;
            let pairs = predicted_and_measured(&trial.json("accuracy/results.json")?, on);
            require(!pairs.is_empty(), "nothing was predicted")?;
            let found = format!("{} cases, each as a multiple of its time on Linux", pairs.len());
            report["predictions"] = pairs.into();
            Ok(found)
        })
    }

    fn basics(&mut self, trial: &Trial) -> Outcome<()> {
        let gives = |step: &str, expected: &str| {
            require(trial.enclave(step)? == expected, "the answer is wrong").map(|()| String::new())
        };
        self.step("loading", |_| gives("echo tea", "tea"))?;
        self.step("threads", |_| gives("threads", "14"))?;
        self.step("a fault", |_| {
            let said = trial.enclave("fault").err().unwrap_or_default();
            require(said.contains("stack overflow"), "an overflow of the stack was not reported")
                .map(|()| String::new())
        })?;
        self.step("sealing", |_| {
            let sealed = trial.enclave("seal tea")?;
            let altered = format!(
                "{}{}",
                &sealed[..sealed.len().saturating_sub(1)],
                u8::from(sealed.ends_with('0'))
            );
            require(
                trial.enclave(&format!("unseal {altered}")).is_err(),
                "altered data was opened",
            )?;
            gives(&format!("unseal {sealed}"), "tea")
        })?;
        self.step("a quote", |_| trial.quote())?;
        self.step("collateral", |_| trial.collateral())
    }
}

/// With the default policy, as users will have it.
fn attested_tls(trial: &Trial, tcb: &TcbOptions) -> Outcome {
    let mut server =
        trial.start(&format!("aggregate serve --on {} --port 0 --allow-unhardened", trial.on))?;
    let ready = server.wait(|printed| printed.ends_with('\n'))?;
    let (port, simulated) = (
        ready.rsplit(' ').next().unwrap_or_default(),
        if trial.on == Backend::Sim { "--allow-simulated" } else { "" },
    );
    trial
        .run(&format!(
            "verify --connect 127.0.0.1:{port} --any-enclave {simulated} {}",
            tcb.arguments().join(" ")
        ))
        .map(|_| String::new())
}

fn predicted_and_measured(results: &Value, on: Backend) -> Vec<Value> {
    let all = results["comparisons"].as_array().map_or(&[][..], Vec::as_slice);
    let pair = |predicted: &Value| {
        let is_its = |it: &&Value| {
            it["variant"] == on.name()
                && ["case", "params", "metric", "baseline"]
                    .iter()
                    .all(|key| it[key] == predicted[key])
        };
        let ratio =
            |it: &Value| json!({"ratio": it["ratio"], "low": it["low"], "high": it["high"]});
        Some(
            json!({"case": predicted["case"], "params": predicted["params"], "predicted": ratio(predicted), "measured": ratio(all.iter().find(is_its)?)}),
        )
    };
    all.iter().filter(|it| it["variant"] == "predicted").filter_map(pair).collect()
}

/// Stops at the first step that fails, and writes `file` in any case.
pub(crate) fn run(
    payloads: Payloads,
    on: Backend,
    tcb: &TcbOptions,
    file: &OutputFile,
) -> Result<()> {
    let machine = Machine::current();
    let report = json!({"samovar_self_test": 1, "version": env!("CARGO_PKG_VERSION"), "on": on.name(), "simulated": on == Backend::Sim, "cpu": machine.cpu, "sgx": machine.sgx, "kernel": machine.kernel});
    let mut test = SelfTest { steps: Vec::new(), report };
    let outcome = test.all(&machine, payloads, on, tcb);
    (test.report["passed"], test.report["steps"]) = (outcome.is_ok().into(), test.steps.into());
    file.write(format!("{:#}\n", test.report))?;
    outcome.map_err(Error::failed)
}

#[cfg(test)]
mod tests {
    use super::without_names;

    #[test]
    fn the_file_names_no_host_user_or_group() {
        let said = "pccs.corp.example:8081 and 10.1.2.3 failed in 1.5 s; /dev/sgx_enclave has the group lab7 (see /home/x)";
        assert_eq!(
            without_names(said),
            "… and … failed in 1.5 s; /dev/sgx_enclave has the group … (see …"
        );
    }
}
