//! The payloads that the workspace's manifests register.
//!
//! A package lists each of its programs with the ways in which it is built, and may name the
//! feature of `samovar` without which none of them is:
//!
//! ```toml
//! [package.metadata.samovar]
//! feature = "stream"
//! payloads.stream = ["sgx", "native"]
//! ```

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::Result;

/// A way of building a payload.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    /// For SGX2 servers.
    Sgx,
    /// For SGX with LVI hardening, under its name followed by `-lvi`.
    SgxLvi,
    /// For Linux.
    Native,
    /// For Linux with AVX-512, under its name followed by `-avx512`. It is for a peer that cannot
    /// choose its instructions when it runs.
    NativeAvx512,
    /// As a library for `LD_PRELOAD`.
    Preload,
}

/// One program, built in one way.
pub struct Entry {
    pub package: String,
    pub name: String,
    pub way: Way,
    /// Whether the feature that it needs is on.
    pub is_wanted: bool,
}

/// The workspace's folder, and what its packages register.
pub fn read() -> Result<(PathBuf, Vec<Entry>)> {
    let mut cargo = Command::new(std::env::var("CARGO")?);
    cargo.args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: Value = serde_json::from_str(&samovar_toolchain::run(&mut cargo, "")?)?;
    // Clippy makes no program, so nothing would run the payloads.
    let is_linting = std::env::var_os("CLIPPY_ARGS").is_some();
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    let mut entries = Vec::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let ours = &package["metadata"]["samovar"];
        let payloads: Option<BTreeMap<String, Vec<String>>> =
            serde_json::from_value(ours["payloads"].clone())?;
        let package = package["name"].as_str().unwrap_or_default();
        let is_wanted = !is_linting && ours["feature"].as_str().is_none_or(is_on);
        for (name, ways) in payloads.unwrap_or_default() {
            for way in ways {
                let way =
                    parse(&way).ok_or(format!("{package} names the unknown build {way:?}"))?;
                entries.push(Entry { package: package.into(), name: name.clone(), way, is_wanted });
            }
        }
    }
    Ok((metadata["workspace_root"].as_str().ok_or("there is no workspace")?.into(), entries))
}

fn is_on(feature: &str) -> bool {
    std::env::var("CARGO_CFG_FEATURE").is_ok_and(|all| all.split(',').any(|it| it == feature))
}

fn parse(way: &str) -> Option<Way> {
    Some(match way {
        "sgx" => Way::Sgx,
        "sgx-lvi" => Way::SgxLvi,
        "native" => Way::Native,
        "native-avx512" => Way::NativeAvx512,
        "preload" => Way::Preload,
        _ => return None,
    })
}
