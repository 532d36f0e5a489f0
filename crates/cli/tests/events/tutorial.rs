//! Follows the tutorial in `examples/tally`, with its commands and edits as they stand in its README.

use std::fs::{self, File};
use std::process::Command;

use serde_json::Value;

use super::app::{App, started};
use crate::support::{Ran, Run, eventually, in_repository, target_dir};

struct Reader(App);

impl Reader {
    fn command(&self, line: &str) -> Command {
        let mut command = match line.strip_prefix("samovar ") {
            Some(arguments) => self.0.samovar(arguments),
            None => Command::new(env!("CARGO")),
        };
        command.args(line.strip_prefix("cargo "));
        let folder = Some(self.0.path("doorbell")).filter(|it| it.is_dir());
        command
            .current_dir(folder.unwrap_or(self.0.path("")))
            .env("CARGO_TARGET_DIR", target_dir());
        command
    }

    fn run(&self, line: &str) -> Ran {
        self.command(line).ran()
    }

    /// A command with a comment is run until it prints that, or until it fails with it.
    fn follow(&self, line: &str) {
        match line.split_once("# ") {
            None => _ = self.run(line).succeeded(),
            Some((line, comment)) => match comment.strip_prefix("fails: ") {
                Some(message) => _ = self.run(line.trim()).ended(1, &[message]),
                None => eventually(comment, || {
                    self.run(line.trim()).stdout.contains(comment).then_some(())
                }),
            },
        }
    }

    /// Applies a diff whose first line names the file.
    fn edit(&self, diff: &str) {
        let (name, diff) = diff.split_once('\n').unwrap();
        let path = self.0.path("doorbell").join(name.trim_start_matches("--- "));
        let side = |other: char| -> String {
            diff.lines()
                .filter(|it| !it.starts_with(other))
                .map(|it| format!("{}\n", it.get(1..).unwrap_or_default()))
                .collect()
        };
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(&side('+')), "{diff}");
        fs::write(path, text.replacen(&side('+'), &side('-'), 1)).unwrap();
    }
}

#[test]
fn the_tutorial_leads_through_updates_and_a_panic_and_a_release_build_tells_nothing() {
    let (reader, mut up) = (Reader(App::new(Value::Null)), None);
    let readme = fs::read_to_string(in_repository("examples/tally/README.md")).unwrap();
    for (language, block) in
        readme.split("```").skip(1).step_by(2).flat_map(|it| it.split_once('\n'))
    {
        match language {
            "diff" => reader.edit(block),
            _ => block.lines().filter(|it| !it.starts_with("cd ")).for_each(|line| {
                if line.starts_with("samovar events up ") {
                    let errors = File::create(reader.0.path("errors")).unwrap();
                    up = Some(started(reader.command(line).stderr(errors), "is up"));
                } else {
                    reader.follow(line);
                }
            }),
        }
    }
    let errors = || fs::read_to_string(reader.0.path("errors")).unwrap();
    assert!(
        errors().contains("tally: the total is 6") && errors().contains("tally: panicked at"),
        "{}",
        errors()
    );
    reader.0.samovar("events new doorbell").ran().refused(&["has files in it"]);

    reader.edit("--- tally/src/main.rs\n-        self.total.to_be_bytes().into()\n+        println!(\"secret one\");\n+        panic!(\"secret two\")\n");
    reader.follow("samovar events update app.yaml --module tally --mode release");
    reader.follow(
        "samovar events call app.yaml --module tally --entry report  # fails: tally has ended",
    );
    reader.follow("samovar events logs app.yaml  # tally: it panicked");
    assert!(
        !errors().contains("secret")
            && !reader.run("samovar events logs app.yaml").stdout.contains("secret")
    );
}
