//! Running other programs.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::Error;

/// Runs `command` to success and returns its standard output. `remedy` says how to install it.
pub fn run(command: &mut Command, remedy: &'static str) -> Result<String, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = match command.stdin(Stdio::null()).output() {
        Ok(output) => output,
        Err(cause) => return Err(Error::MissingTool { program, cause, remedy }),
    };
    if !output.status.success() {
        let output = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
        return Err(Error::ToolFailed { program, output });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// One thing that cargo built.
#[derive(Debug)]
pub struct Artifact {
    /// The name of the library or program.
    pub name: String,
    /// The manifest of its package.
    pub manifest: PathBuf,
    /// Whether its package is in a folder of this machine, and not from a registry.
    pub is_local: bool,
    /// Every file made for it.
    pub files: Vec<PathBuf>,
    /// The file to run, if it is a program.
    pub executable: Option<PathBuf>,
}

/// Runs a `cargo build` command and returns what it built, wherever cargo put it.
pub fn artifacts(cargo: &mut Command) -> Result<Vec<Artifact>, Error> {
    cargo.arg("--message-format=json-render-diagnostics");
    let messages = run(cargo, "install Rust from https://rustup.rs")?;
    let path = |value: &Value| value.as_str().map(PathBuf::from);
    Ok(messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|message| message["reason"] == "compiler-artifact")
        .filter_map(|message| {
            Some(Artifact {
                name: message["target"]["name"].as_str()?.to_owned(),
                manifest: path(&message["manifest_path"])?,
                is_local: message["package_id"].as_str()?.starts_with("path+"),
                files: message["filenames"].as_array()?.iter().filter_map(path).collect(),
                executable: path(&message["executable"]),
            })
        })
        .collect())
}
