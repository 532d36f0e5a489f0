//! `samovar messaging up`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use samovar_command::text::{count, shell_word};
use samovar_command::{Error, Result, print, tell};
use samovar_launch::{HardeningOption, News, Place, Program, Supervisor};
use samovar_options::{CostOption, TcbOptions};

use super::init::Settings;
use super::read_manifest;

/// A server that fails by itself this often, within this time, would go on failing.
const MOST_FAILURES: usize = 3;
const FAILURES_WITHIN: Duration = Duration::from_mins(1);

#[derive(clap::Args)]
pub struct UpArgs {
    /// The folder of the manifest and the servers' data; a cluster that is there keeps its settings
    #[arg(value_name = "DIR", default_value = "samovar-cluster")]
    folder: PathBuf,
    /// The back end: native or sim, which protect nothing, or sgx [default: the cluster's, or else
    /// sim, unless the machine has SGX]
    #[arg(long, value_name = "BACKEND")]
    on: Option<Place>,
    #[command(flatten)]
    hardening: HardeningOption,
    #[command(flatten)]
    cost: CostOption,
    #[command(flatten)]
    tcb: TcbOptions,
    #[command(flatten)]
    settings: Settings,
}

impl UpArgs {
    pub fn run(self, program: Program) -> Result<()> {
        let path = self.folder.join("cluster.toml");
        if path.exists() {
            tell(format_args!("using {} as it is; other settings take an upgrade", path.display()));
        } else {
            let on = Place::chosen(self.on)?;
            std::fs::create_dir_all(&self.folder).map_err(|cause| {
                Error::usage(format!(
                    "cannot make {} ({cause}); choose another",
                    self.folder.display()
                ))
            })?;
            self.settings.write(on, &self.tcb, &path, program)?;
        }
        let manifest = read_manifest(&path)?;
        let on = Place::chosen(super::asked_for(self.on, &manifest))?;
        let mut servers = Supervisor::default();
        servers.catch_signals()?;
        let mut was_ready = vec![false; manifest.servers.len()];
        (0..was_ready.len()).try_for_each(|number| self.start(&mut servers, &path, number, on))?;
        let (mut is_announced, mut failures) = (false, Vec::<(usize, Instant)>::new());
        while let Some(news) = servers.wait_for_news() {
            match news {
                News::Ready(number) => was_ready[number] = true,
                // One that fails by itself before it is ready would only fail again.
                News::Ended { number, was_killed }
                    if is_announced && (was_ready[number] || was_killed) =>
                {
                    failures.retain(|(_, at)| at.elapsed() < FAILURES_WITHIN);
                    failures.extend((!was_killed).then(|| (number, Instant::now())));
                    if failures.iter().filter(|it| it.0 == number).count() >= MOST_FAILURES {
                        return Err(Error::failed(format!(
                            "server {number} keeps failing; see its message above"
                        )));
                    }
                    samovar_host::warn(format_args!(
                        "server {number} has ended; starting it again"
                    ));
                    was_ready[number] = false;
                    self.start(&mut servers, &path, number, on)?;
                }
                News::Ended { number, .. } => {
                    return Err(Error::failed(format!(
                        "server {number} did not start; see its message above"
                    )));
                }
            }
            if was_ready.iter().all(|it| *it) && !std::mem::replace(&mut is_announced, true) {
                let flag = if manifest.policy.allow_simulated { " --allow-simulated" } else { "" };
                let code = if manifest.open_priority.is_none() { " --code CODE" } else { "" };
                let path = shell_word(&path.to_string_lossy());
                print(format_args!(
                    "the cluster of {} is up; stop it with Ctrl-C",
                    count(was_ready.len(), "server")
                ));
                print(format_args!(
                    "to join it: samovar messaging register --manifest {path}{flag}{code}"
                ));
            }
        }
        Ok(())
    }

    fn start(
        &self,
        servers: &mut Supervisor,
        manifest: &Path,
        number: usize,
        on: Place,
    ) -> Result<()> {
        let (which, log) = (number.to_string(), if number == 0 { "warning" } else { "error" });
        let words = ["messaging", "serve", "--server", &which, "--log", log, "--manifest"];
        let arguments = words
            .map(Path::new)
            .into_iter()
            .chain([manifest])
            .chain(self.hardening.argument().map(Path::new));
        servers.start(number, arguments, &on.to_string(), &self.cost)
    }
}
