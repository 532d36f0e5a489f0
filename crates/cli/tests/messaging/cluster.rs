//! A folder with a manifest, its servers and its users' profiles.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use tempfile::TempDir;

use crate::support::{Background, Ran, Run, eventually, samovar};

/// A cluster that is small and quick.
pub const QUICK: [&str; 3] = ["--users=20", "--epoch=200ms", "--patience=4"];

pub struct Cluster {
    pub servers: Vec<Option<Background>>,
    pub on: &'static str,
    /// Wraps the command of a server, or of a user.
    pub place: Box<dyn Fn(Option<usize>, Command) -> Command>,
    folder: TempDir,
}

/// The first of a dozen free ports, below those that the kernel and the benchmark choose.
pub fn ports() -> String {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let own = u16::try_from(std::process::id() % 20).unwrap() * 300;
    let is_free =
        |first: &u16| (*first..first + 12).all(|it| TcpListener::bind(("127.0.0.1", it)).is_ok());
    let mut candidates =
        std::iter::repeat_with(|| 3100 + own + NEXT.fetch_add(12, Ordering::Relaxed));
    format!("--port={}", candidates.find(is_free).unwrap())
}

/// Without the time with which a message's line begins.
fn undated(text: &str) -> String {
    let is_dated = |line: &str| line.starts_with("[20") || line.starts_with("[undated");
    text.split_inclusive('\n')
        .map(|it| it.split_once("] ").filter(|_| is_dated(it)).map_or(it, |it| it.1))
        .collect()
}

impl Cluster {
    /// An empty folder.
    pub fn new(on: &'static str) -> Self {
        Self {
            servers: Vec::new(),
            on,
            place: Box::new(|_, it| it),
            folder: tempfile::tempdir().unwrap(),
        }
    }

    pub fn start(on: &'static str, servers: usize, options: &[&str]) -> Self {
        let mut cluster = Self::new(on);
        cluster.init(&[options, &[&ports(), &format!("--servers={servers}")]].concat());
        cluster.serve_all(servers);
        cluster
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn read(&self, name: &str) -> String {
        undated(&fs::read_to_string(self.path().join(name)).unwrap())
    }

    /// Any command of `samovar`, in the folder.
    pub fn samovar(&self, args: &[&str]) -> Command {
        let mut command = samovar(args);
        command.current_dir(self.path()).env("SAMOVAR_MACHINE", self.path().join("machine.json"));
        command
    }

    pub fn messaging(&self, args: &[&str]) -> Command {
        self.samovar(&[&["messaging"], args].concat())
    }

    pub fn init(&self, options: &[&str]) -> String {
        self.messaging(&["init", "--on", self.on])
            .args(QUICK)
            .args(options)
            .ran()
            .succeeded()
            .into()
    }

    /// Its output goes to `NAME.out` and `NAME.err`.
    pub fn spawn(&self, name: &str, command: &mut Command) -> Background {
        let [out, err] = ["out", "err"]
            .map(|it| File::create(self.path().join(format!("{name}.{it}"))).unwrap());
        Background(command.stdout(out).stderr(err).spawn().unwrap())
    }

    pub fn await_output(&self, file: &str, text: &str, process: &mut Background) {
        eventually(text, || {
            let has_ended = process.0.try_wait().unwrap().is_some();
            let found = self.read(file).contains(text).then_some(());
            assert!(found.is_some() || !has_ended, "{}", self.read(&file.replace(".out", ".err")));
            found
        });
    }

    pub fn serve(&mut self, number: usize) {
        self.servers.resize_with(self.servers.len().max(number + 1), || None);
        self.servers[number] = None;
        let command = self.messaging(&["serve", "--on", self.on, "--server", &number.to_string()]);
        self.servers[number] =
            Some(self.spawn(&format!("server-{number}"), &mut (self.place)(Some(number), command)));
    }

    pub fn serve_all(&mut self, servers: usize) {
        (0..servers).for_each(|number| self.serve(number));
        let mut running = std::mem::take(&mut self.servers);
        for (number, server) in running.iter_mut().flatten().enumerate() {
            let ready = format!("server {number} of {servers} is ready\n");
            self.await_output(&format!("server-{number}.out"), &ready, server);
        }
        self.servers = running;
    }

    /// Upgrades the stopped servers to this release and the settings in `from`, as the manual says.
    pub fn upgrade(&self, from: &str, servers: usize) {
        let run = |words: &str| {
            let words: Vec<_> = words.split_whitespace().collect();
            self.samovar(&words).ran().succeeded().to_owned()
        };
        run(&format!("messaging init --from {from} -o new.toml"));
        let approve = run("messaging upgrade -m new.toml --server 0").replace("samovar", "");
        run(&(approve.replace("KEY", "upgrade.pem") + " -o approval.json"));
        for server in 0..servers {
            run(&format!(
                "messaging upgrade -m new.toml --server {server} --approval approval.json"
            ));
        }
    }

    pub fn as_user(&self, user: &str, args: &[&str]) -> Command {
        let mut command = self.messaging(args);
        command.args(["--profile", user]);
        (self.place)(None, command)
    }

    pub fn run(&self, user: &str, args: &[&str]) -> Ran {
        let ran = self.as_user(user, args).ran();
        Ran { stdout: undated(&ran.stdout), ..ran }
    }

    pub fn agent(&self, user: &str) -> Background {
        let mut agent = self.spawn(&format!("{user}-agent"), &mut self.as_user(user, &["agent"]));
        self.await_output(&format!("{user}-agent.err"), "is online", &mut agent);
        agent
    }

    /// Asks until its inbox has shown this, and returns all that it showed.
    pub fn await_inbox(&self, user: &str, wanted: &str) -> String {
        let mut shown = String::new();
        eventually(wanted, || {
            shown += self.run(user, &["inbox"]).succeeded();
            shown.contains(wanted).then(|| shown.clone())
        })
    }

    /// Returns its address.
    pub fn register(&self, user: &str) -> String {
        self.run(user, &["register", "--allow-simulated"]).succeeded().trim().into()
    }

    /// Registers `alice` and `bob`, and makes them contacts by those names.
    pub fn introduce(&self) {
        let [alice, bob] = ["alice", "bob"].map(|user| self.register(user));
        assert_eq!(self.run("alice", &["invite", &bob, "--name=bob"]).succeeded(), "invited bob\n");
        let invitation = format!("* {alice} invites you; `accept` its address to be contacts\n");
        assert_eq!(self.run("bob", &["inbox"]).succeeded(), invitation);
        assert_eq!(
            self.run("bob", &["accept", &alice, "--name=alice"]).succeeded(),
            "alice is now a contact\n"
        );
        assert_eq!(self.run("alice", &["inbox"]).succeeded(), "* bob is now a contact\n");
    }
}
