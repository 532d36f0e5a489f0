//! Trying a machine, by running this program's own commands in a scratch folder.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use samovar_attest::{Quote, TcbStatus};
use samovar_command::text::one_line;
use samovar_host::{Backend, Build, Payloads};
use serde_json::Value;
use tempfile::TempDir;

/// Longer than AESM is waited for.
const PATIENCE: Duration = Duration::from_mins(15);

/// What was found, or what went wrong and its remedy.
pub type Outcome<T = String> = Result<T, String>;

pub struct Trial {
    folder: TempDir,
    pub on: Backend,
}

/// A command that is killed when this is dropped.
pub struct Running(Child, PathBuf);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Running {
    /// Waits until it has ended well, or until `is_enough` accepts what it has printed.
    pub fn wait(&mut self, is_enough: impl Fn(&str) -> bool) -> Outcome {
        let (started, read) = (Instant::now(), |ending| {
            fs::read_to_string(self.1.with_extension(ending)).unwrap_or_default()
        });
        while started.elapsed() < PATIENCE {
            let (status, printed) = (self.0.try_wait().map_err(text)?, read("out"));
            match status {
                Some(status) if !status.success() => return Err(cause_in(&read("err"))),
                None if !is_enough(&printed) => thread::sleep(Duration::from_millis(20)),
                _ => return Ok(printed.trim().into()),
            }
        }
        Err(format!(
            "it did not end in {} minutes; see whether the machine is short of memory",
            PATIENCE.as_secs() / 60
        ))
    }
}

fn text(cause: impl ToString) -> String {
    cause.to_string()
}

/// The host's word on a quote says more than the enclave's, which follows it.
fn cause_in(errors: &str) -> String {
    let own = errors
        .lines()
        .rfind(|it| it.starts_with("samovar: ") && !it.starts_with("samovar: warning"));
    let line = errors
        .lines()
        .find(|it| it.contains("no quote from") || it.contains("no collateral from"))
        .or(own)
        .or(errors.lines().next_back());
    one_line(
        line.unwrap_or("it failed without a word")
            .trim_start_matches("samovar: ")
            .trim_start_matches("warning: "),
    )
}

impl Trial {
    pub fn new(payloads: Payloads, on: Backend) -> Outcome<Self> {
        let payload = payloads.find("checkup", Build::Sgx).map_err(|_| "this build has no program to try; use a build of samovar with its default features")?;
        let trial = Self { folder: tempfile::tempdir().map_err(text)?, on };
        fs::write(trial.path("checkup"), payload.elf()).map_err(text).map(|()| trial)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn json(&self, name: &str) -> Outcome<Value> {
        serde_json::from_slice(&fs::read(self.path(name)).map_err(text)?).map_err(text)
    }

    /// Starts `samovar` with the words of `line`. Its output goes to files that are named for the first.
    pub fn start(&self, line: &str) -> Outcome<Running> {
        let stem = self.path(line.split(' ').next().unwrap_or_default());
        let file = |ending| File::create(stem.with_extension(ending)).map_err(text);
        let mut command = Command::new(env::current_exe().map_err(text)?);
        command
            .args(line.split_whitespace())
            .current_dir(&self.folder)
            .env("SAMOVAR_MACHINE", self.path("machine.json"));
        if let Some(Ok(file)) = env::var_os("SAMOVAR_PCCS_CA").map(std::path::absolute) {
            command.env("SAMOVAR_PCCS_CA", file);
        }
        let child = command.stdin(Stdio::null()).stdout(file("out")?).stderr(file("err")?).spawn();
        Ok(Running(child.map_err(text)?, stem))
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.start(line)?.wait(|_| false)
    }

    /// Runs one step of the program `checkup` in a fresh enclave.
    pub fn enclave(&self, step: &str) -> Outcome {
        self.run(&format!(
            "run checkup --on {} --no-debug --heap-size 8M --stack-size 512K --threads 5 -- {step}",
            self.on
        ))
    }

    /// Gets a quote, and says which kind of platform it is from.
    pub fn quote(&self) -> Outcome {
        let quote = hex::decode(self.enclave("quote")?).map_err(text)?;
        let platform = Quote::parse(&quote).map_err(|it| it.reason)?.platform;
        fs::write(self.path("quote.bin"), quote).map_err(text)?;
        Ok(format!("for FMSPC {}", hex::encode(platform.fmspc)))
    }

    /// Fetches that quote's collateral, and gives Intel's verdict on the machine, whatever it is.
    pub fn collateral(&self) -> Outcome {
        let states = TcbStatus::ALL.map(|it| it.to_string()).join(",");
        let verdict = self.run(&format!(
            "verify quote.bin --any-enclave --allow-simulated --json --allow-tcb {states}"
        ));
        let verdict: Value = serde_json::from_str(&verdict.map_err(|it| {
            it.replace("--pccs-ca", "SAMOVAR_PCCS_CA").replace("--pccs", "SAMOVAR_PCCS")
        })?)
        .map_err(text)?;
        let status = verdict["tcb_status"].as_str().unwrap_or_default();
        let found = format!(
            "{status} by evaluation {}, with the advisories {}",
            verdict["tcb_evaluation"], verdict["advisories"]
        );
        Ok(match self.run("verify quote.bin --any-enclave --allow-simulated") {
            Ok(_) => found,
            Err(_) => format!(
                "{found}, which the default policy refuses; update the firmware, or give --allow-tcb {status}"
            ),
        })
    }
}
