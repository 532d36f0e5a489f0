//! Our own parts of the board: the event manager, the keeper and the loader, in Linux's first files.

use std::fs;
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;

use cpio::NewcBuilder;
use samovar_toolchain::{Cache, Error as ToolError, run};

use super::sign::sign;
use super::{GCC, GCC_REMEDY, Part, parts};
use crate::{Error, sources};

const MANAGER_FLAGS: &str = "-std=gnu11 -O2 -s -Wl,--allow-shlib-undefined";

const APPLICATION_FLAGS: &str = "-std=gnu11 -Os -s -fpic -mstrict-align -mno-outline-atomics \
    -fstack-protector-strong -DARM64=1 -DTRACE_LEVEL=1 -nostdlib -pie -e__ta_entry \
    -Wl,-z,max-page-size=4096,--no-dynamic-linker";

const FOLDERS: [&str; 6] =
    ["dev", "lib", "lib/optee_armtz", "var", "var/lib", "var/lib/optee-client"];

/// The archive that the guest's Linux starts from. The first use builds it, in a few seconds.
pub(super) fn initrd() -> Result<PathBuf, Error> {
    let (parts, root) = (parts::find()?, sources::firmware()?);
    let name = Cache::key("trustzone-firmware", (&parts, &root, MANAGER_FLAGS, APPLICATION_FLAGS));
    let folder = Cache::for_user()?.get_or_make(&name, |folder| {
        let archive = archive(&parts, &root).map_err(|cause| match cause {
            Error::Tool(cause) => cause,
            other => ToolError::ToolFailed { program: GCC.into(), output: other.to_string() },
        });
        sources::write(&folder.join("initrd"), &archive?)
    })?;
    Ok(folder.join("initrd"))
}

fn archive(parts: &Path, root: &Path) -> Result<Vec<u8>, Error> {
    let mut files = vec![("init".to_owned(), manager(parts, root)?)];
    for (part, name) in [(Part::Keeper, "keeper"), (Part::Loader, "loader")] {
        let mut uuid = format!("{:032x}", part.uuid());
        [20, 16, 12, 8].into_iter().for_each(|at| uuid.insert(at, '-'));
        let signed = sign(part, &application(parts, root, name)?)?;
        files.push((format!("lib/optee_armtz/{uuid}.ta"), signed));
    }
    for folder in ["", "lib/"] {
        for entry in fs::read_dir(parts.join("guest").join(folder))? {
            let path = entry?.path();
            if let Some(name) = path.file_name().filter(|_| path.is_file()) {
                files.push((format!("{folder}{}", name.display()), fs::read(&path)?));
            }
        }
    }
    let folders = FOLDERS.map(|it| (NewcBuilder::new(it).mode(0o40755), Vec::new()));
    let files =
        files.into_iter().map(|(name, bytes)| (NewcBuilder::new(&name).mode(0o100755), bytes));
    let entries =
        folders.into_iter().chain(files).map(|(entry, bytes)| (entry, Cursor::new(bytes)));
    Ok(cpio::write_cpio(entries, Vec::new())?)
}

fn manager(parts: &Path, root: &Path) -> Result<Vec<u8>, Error> {
    let mut gcc =
        gcc(MANAGER_FLAGS, [root.join("manager"), root.join("trustzone"), parts.join("include")]);
    gcc.arg(root.join("manager/manager.c")).args(sources::code_in(&root.join("trustzone/board"))?);
    output(gcc.arg(parts.join("guest/lib/libteec.so.2")))
}

fn application(parts: &Path, root: &Path, name: &str) -> Result<Vec<u8>, Error> {
    let (kit, shared, script) =
        (parts.join("kit"), root.join("trustzone"), tempfile::NamedTempFile::new()?);
    fs::write(&script, output(gcc("-E -P -DARM64=1", []).arg(kit.join("src/ta.ld.S")))?)?;
    let mut gcc = gcc(APPLICATION_FLAGS, [shared.clone(), shared.join(name), kit.join("include")]);
    gcc.arg("-T")
        .arg(script.path())
        .args(["-Xlinker", "--dynamic-list", "-Xlinker"])
        .arg(shared.join("exports.list"));
    gcc.args(sources::code_in(&shared.join(name))?).arg(kit.join("src/user_ta_header.c"));
    gcc.arg("-L").arg(kit.join("lib"));
    output(gcc.args([
        "-Wl,--start-group",
        "-lutee",
        "-lutils",
        "-lmbedtls",
        "-lgcc",
        "-Wl,--end-group",
    ]))
}

fn gcc<const N: usize>(flags: &str, includes: [PathBuf; N]) -> Command {
    let mut gcc = Command::new(GCC);
    gcc.args(flags.split_whitespace());
    includes.iter().for_each(|folder| _ = gcc.arg("-I").arg(folder));
    gcc
}

fn output(gcc: &mut Command) -> Result<Vec<u8>, Error> {
    let file = tempfile::NamedTempFile::new()?;
    run(gcc.arg("-o").arg(file.path()), GCC_REMEDY)?;
    Ok(fs::read(file.path())?)
}
