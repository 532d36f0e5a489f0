//! `samovar messaging up`.

use std::path::{Path, PathBuf};

use samovar_command::text::{count, shell_word};
use samovar_command::{Error, Result, print, tell};
use samovar_launch::{News, Place, Program, Supervisor};
use samovar_options::CostOption;

use super::init::Settings;
use super::read_manifest;

#[derive(clap::Args)]
pub struct UpArgs {
    /// The folder of the manifest and the servers' data; a cluster that is there keeps its settings
    #[arg(value_name = "DIR", default_value = "samovar-cluster")]
    folder: PathBuf,
    /// The back end: native or sim, which protect nothing, or sgx
    #[arg(long, value_name = "BACKEND", default_value = "sim")]
    on: Place,
    #[command(flatten)]
    cost: CostOption,
    #[command(flatten)]
    settings: Settings,
}

impl UpArgs {
    pub fn run(self, program: Program) -> Result<()> {
        let path = self.folder.join("cluster.toml");
        if path.exists() {
            tell(format_args!("using {} as it is", path.display()));
        } else {
            std::fs::create_dir_all(&self.folder).map_err(|cause| {
                Error::usage(format!(
                    "cannot make {} ({cause}); choose another",
                    self.folder.display()
                ))
            })?;
            self.settings.write(self.on, &path, program)?;
        }
        let manifest = read_manifest(&path)?;
        let mut servers = Supervisor::default();
        servers.catch_signals()?;
        let mut was_ready = vec![false; manifest.servers.len()];
        (0..was_ready.len()).try_for_each(|number| self.start(&mut servers, &path, number))?;
        let mut is_announced = false;
        while let Some(news) = servers.wait_for_news() {
            match news {
                News::Ready(number) => was_ready[number] = true,
                // One that fails by itself before it is ready would only fail again.
                News::Ended { number, was_killed }
                    if is_announced && (was_ready[number] || was_killed) =>
                {
                    samovar_host::warn(format_args!(
                        "server {number} has ended; starting it again"
                    ));
                    was_ready[number] = false;
                    self.start(&mut servers, &path, number)?;
                }
                News::Ended { number, .. } => {
                    return Err(Error::failed(format!(
                        "server {number} did not start; see its message above"
                    )));
                }
            }
            if was_ready.iter().all(|it| *it) && !std::mem::replace(&mut is_announced, true) {
                let flag = if manifest.policy.allow_simulated { " --allow-simulated" } else { "" };
                let path = shell_word(&path.to_string_lossy());
                print(format_args!(
                    "the cluster of {} is up; stop it with Ctrl-C",
                    count(was_ready.len(), "server")
                ));
                print(format_args!(
                    "to join it: samovar messaging register --manifest {path}{flag}"
                ));
            }
        }
        Ok(())
    }

    fn start(&self, servers: &mut Supervisor, manifest: &Path, number: usize) -> Result<()> {
        let (which, log) = (number.to_string(), if number == 0 { "warning" } else { "error" });
        let words = ["messaging", "serve", "--server", &which, "--log", log, "--manifest"];
        let arguments = words.map(Path::new).into_iter().chain([manifest]);
        servers.start(number, arguments, &self.on.to_string(), &self.cost)
    }
}
