//! Headless Chromium, driven over its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Background, eventually};

pub struct Browser {
    process: Background,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    asked: u64,
    _profile: TempDir,
}

impl Browser {
    pub fn open(address: &str) -> Self {
        let (profile, mut command) = (tempfile::tempdir().unwrap(), Command::new("sh"));
        command.args(["-c", "exec chromium \"$@\" 3<&0 4>&1 >/dev/null 2>&1 </dev/null", "sh"]);
        command.args(["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"]);
        command.args([
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--disable-background-networking",
        ]);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        let mut process =
            Background(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let answers = BufReader::new(process.0.stdout.take().unwrap());
        let mut browser = Self { process, answers, session: None, asked: 0, _profile: profile };
        browser.open_tab(address);
        browser.accept_certificate();
        browser
    }

    /// All that follows is about this tab.
    pub fn open_tab(&mut self, address: &str) {
        self.session = None;
        let page = self.ask("Target.createTarget", json!({"url": address}))["targetId"].take();
        let attached =
            self.ask("Target.attachToTarget", json!({"targetId": page, "flatten": true}));
        self.session = Some(attached["sessionId"].clone());
    }

    /// Waits for the browser's warning, and goes past it as a user does.
    pub fn accept_certificate(&mut self) {
        self.wait_for("proceed-link", |_| true);
        eventually("the page", || {
            self.click("proceed-link");
            self.evaluate("document.getElementById('state') !== null").as_bool().filter(|it| *it)
        });
    }

    pub fn go_to(&mut self, address: &str) {
        self.ask("Page.navigate", json!({"url": address}));
    }

    pub fn type_into(&mut self, id: &str, text: &str) {
        self.evaluate(&format!("document.getElementById('{id}').select()"));
        self.ask("Input.insertText", json!({"text": text}));
    }

    pub fn wait_until(&mut self, condition: &str) {
        eventually(condition, || self.evaluate(condition).as_bool().filter(|it| *it));
    }

    fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.asked += 1;
        let mut request = json!({"id": self.asked, "method": method, "params": parameters});
        self.session.clone().into_iter().for_each(|session| request["sessionId"] = session);
        write!(self.process.0.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        let mut answers = (&mut self.answers)
            .split(0)
            .map(|it| serde_json::from_slice::<Value>(&it.unwrap()).unwrap());
        answers.find(|it| it["id"] == self.asked).expect("Chromium runs")["result"].take()
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        self.ask("Runtime.evaluate", json!({"expression": script, "returnByValue": true}))["result"]
            ["value"]
            .take()
    }

    /// The element's text, once it `fits`.
    pub fn wait_for(&mut self, id: &str, fits: impl Fn(&str) -> bool) -> String {
        let script = format!("document.getElementById('{id}').textContent");
        eventually(id, || self.evaluate(&script).as_str().filter(|it| fits(it)).map(String::from))
    }

    pub fn click(&mut self, id: &str) {
        self.evaluate(&format!("document.getElementById('{id}').click()"));
    }
}

impl Drop for Browser {
    /// It ends with its pipe, and takes its own processes along.
    fn drop(&mut self) {
        self.process.0.stdin = None;
        self.process.status();
    }
}
