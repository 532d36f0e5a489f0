//! `samovar messaging up`.

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::thread;

use samovar_command::text::{count, shell_word};
use samovar_command::{Error, Result, print, tell};
use samovar_launch::{Place, Program, Supervised};
use samovar_options::CostOption;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::READY;
use super::init::Settings;
use crate::read_manifest;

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

enum News {
    Ready(usize),
    Ended(usize),
    Signal,
}

struct Running {
    server: Supervised,
    was_ready: bool,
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
        let (sender, news) = mpsc::channel();
        let (mut signals, on_signal) =
            (Signals::new([SIGINT, SIGTERM]).map_err(Error::failed)?, sender.clone());
        thread::spawn(move || signals.forever().try_for_each(|_| on_signal.send(News::Signal)));
        let start = |number| self.start(&path, number, sender.clone());
        let mut servers: Vec<_> = (0..manifest.servers.len()).map(start).collect::<Result<_>>()?;
        let mut is_announced = false;
        for news in &news {
            match news {
                News::Signal => break,
                News::Ready(number) => servers[number].was_ready = true,
                News::Ended(number)
                    if is_announced
                        && (servers[number].was_ready || was_killed(&mut servers[number])) =>
                {
                    samovar_host::warn(format_args!(
                        "server {number} has ended; starting it again"
                    ));
                    servers[number] = start(number)?;
                }
                News::Ended(number) => {
                    return Err(Error::failed(format!(
                        "server {number} did not start; see its message above"
                    )));
                }
            }
            if servers.iter().all(|it| it.was_ready) && !std::mem::replace(&mut is_announced, true)
            {
                let flag = if manifest.policy.allow_simulated { " --allow-simulated" } else { "" };
                let path = shell_word(&path.to_string_lossy());
                print(format_args!(
                    "the cluster of {} is up; stop it with Ctrl-C",
                    count(servers.len(), "server")
                ));
                print(format_args!(
                    "to join it: samovar messaging register --manifest {path}{flag}"
                ));
            }
        }
        Ok(())
    }

    fn start(&self, manifest: &Path, number: usize, news: Sender<News>) -> Result<Running> {
        let (which, log) = (number.to_string(), if number == 0 { "warning" } else { "error" });
        let words = ["messaging", "serve", "--server", &which, "--log", log, "--manifest"];
        let arguments = words.map(Path::new).into_iter().chain([manifest]);
        let (server, output) = Supervised::start(arguments, &self.on.to_string(), &self.cost)?;
        thread::spawn(move || {
            let lines = output.lines().map_while(Result::ok);
            lines
                .filter(|line| line.ends_with(READY))
                .try_for_each(|_| news.send(News::Ready(number)))?;
            news.send(News::Ended(number))
        });
        Ok(Running { server, was_ready: false })
    }
}

/// One that fails by itself before it is ready would only fail again.
fn was_killed(running: &mut Running) -> bool {
    running.server.wait().is_some_and(|status| status.code().is_none())
}
