//! Embeds the sources of the shipped variants, as an installed `samovar` has no checkout.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Under `java/`. None holds a folder that Maven writes to, which would cause rebuilds.
const ROOTS: [&str; 13] = [
    "pom.xml",
    "gramine",
    "variants",
    "stream/build.sh",
    "stream/src/main",
    "teaclave/pom.xml",
    "teaclave/common/pom.xml",
    "teaclave/common/src/main",
    "teaclave/enclave/build-image.sh",
    "teaclave/enclave/pom.xml",
    "teaclave/enclave/src/main",
    "teaclave/host/pom.xml",
    "teaclave/host/src/main",
];

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (java, mut files) = (folder("CARGO_MANIFEST_DIR").join("../../java"), Vec::new());
    for root in ROOTS {
        println!("cargo::rerun-if-changed=../../java/{root}");
        collect(&java, root.into(), &mut files)?;
    }
    files.sort();
    let entry =
        |name: &PathBuf| Ok(format!("({name:?}, {:?}),\n", fs::read_to_string(java.join(name))?));
    let entries: String = files.iter().map(entry).collect::<io::Result<_>>()?;
    fs::write(folder("OUT_DIR").join("sources.rs"), format!("&[\n{entries}]"))
}

fn collect(java: &Path, name: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !java.join(&name).is_dir() {
        files.push(name);
        return Ok(());
    }
    for entry in fs::read_dir(java.join(&name))? {
        let child = entry?.file_name();
        // Such as an editor's swap file.
        if !child.as_encoded_bytes().starts_with(b".") {
            collect(java, name.join(child), files)?;
        }
    }
    Ok(())
}
