//! `chat` in a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use super::cluster::Cluster;
use crate::support::{Background, PASSPHRASE, eventually};

struct Terminal {
    keyboard: File,
    screen: Arc<Mutex<vt100::Parser>>,
    process: Background,
}

impl Terminal {
    fn run(command: &Command) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        tcsetwinsize(&keyboard, Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 })
            .unwrap();
        let line = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let mut session = Command::new("setsid");
        session.args(["--ctty", "--wait"]).arg(command.get_program()).args(command.get_args());
        session.current_dir(command.get_current_dir().unwrap()).env_remove("SAMOVAR_PASSPHRASE");
        let process =
            Background(session.stdin(line()).stdout(line()).stderr(line()).spawn().unwrap());
        let (screen, mut output) =
            (Arc::new(Mutex::new(vt100::Parser::new(24, 100, 0))), keyboard.try_clone().unwrap());
        let (drawn, mut buffer) = (screen.clone(), [0; 4096]);
        thread::spawn(move || {
            while let Ok(len @ 1..) = output.read(&mut buffer) {
                drawn.lock().unwrap().process(&buffer[..len]);
            }
        });
        Self { keyboard, screen, process }
    }

    fn text(&self) -> String {
        self.screen.lock().unwrap().screen().contents()
    }

    fn shows(&self, text: &str) -> &Self {
        eventually(text, || self.text().contains(text).then_some(self))
    }

    fn press(&self, keys: &str) -> &Self {
        (&self.keyboard).write_all(keys.as_bytes()).map(|()| self).unwrap()
    }

    fn echoes(&self) -> bool {
        tcgetattr(&self.keyboard).unwrap().local_modes.contains(LocalModes::ECHO)
    }

    fn unlock(&self) -> &Self {
        self.shows("Passphrase:");
        eventually("the echo to end", || (!self.echoes()).then_some(()));
        self.press(PASSPHRASE).press("\r")
    }
}

#[test]
fn a_terminal_has_conversations_editing_paste_and_states_and_loses_nothing_on_ctrl_c() {
    let mut cluster = Cluster::start("sim", 1, &[]);
    cluster.introduce();
    let bob = cluster.agent("bob");
    cluster.run("bob", &["send", "alice", "one\u{1b}[2J"]).succeeded();
    cluster.run("bob", &["send", "alice", "two"]).succeeded();
    let mut alice = Terminal::run(&cluster.as_user("alice", &["chat"]));
    alice.unlock().shows("(2) bob").press("\u{1b}[B").shows("one\\u{1b}[2J").shows("│ bob ");
    alice.press("tea at fve\u{1b}[D\u{1b}[Di\r").shows("you · delivered");
    cluster.await_inbox("bob", "alice: tea at five\n");

    let pasted = format!("/srv/notes {}", "0123456789".repeat(599));
    alice
        .press(&format!("\u{1b}[200~{pasted}\r\u{e9}\u{1b}[201~"))
        .shows("6003 characters")
        .press("\r");
    cluster.await_inbox("bob", &format!("alice: {pasted}\n  | \u{e9}\n"));
    alice.press(&"\u{1b}[5~".repeat(9)).shows("tea at five");

    drop(bob);
    cluster.servers.clear();
    alice.press("kept\r").shows("you · queued").press("\u{3}");
    assert_eq!(alice.process.status(), 0);
    assert!(alice.echoes() && !alice.text().contains(PASSPHRASE));
    cluster.serve_all(1);
    let _agents = ["alice", "bob"].map(|it| cluster.agent(it));
    cluster.await_inbox("bob", "alice: kept\n");
}
