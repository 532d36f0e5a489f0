//! Debian's parts of the board, fetched by an apt of our own that changes nothing on this machine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use samovar_toolchain::{Cache, Error as ToolError, run};

use super::{GCC_TOOL, flash};
use crate::sources::write;
use crate::{Error, need};

/// Where the packages come from, unless another is named.
pub const MIRROR: &str = "http://deb.debian.org/debian";

const SUITE: &str = "trixie";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
const REMEDY: &str = "use Debian or Ubuntu";

const PACKAGES: [&str; 6] =
    ["optee-os", "optee-os-dev", "optee-client-dev", "tee-supplicant", "libteec2", "libc6"];

/// It depends on the kernel's package.
const KERNEL: &str = "linux-image-cloud-arm64";

/// Debian's binary package of Trusted Firmware lacks QEMU's platform. Without the switching of timers,
/// the secure world can read the counter as Linux's programs do, which the benchmark needs.
const FIRMWARE: &str = "arm-trusted-firmware";
const FIRMWARE_OPTIONS: &str = "CROSS_COMPILE=aarch64-linux-gnu- PLAT=qemu SPD=opteed LOG_LEVEL=10 \
    QEMU_USE_GIC_DRIVER=QEMU_GICV3 BL32_RAM_LOCATION=tdram ARM_LINUX_KERNEL_AS_BL33=1 \
    NS_TIMER_SWITCH=0 bl1 bl2 bl31";

/// What is kept of the packages, and under what name.
const KEPT: [(&str, &str); 8] = [
    ("usr/lib/optee-os-dev/vexpress-qemu_armv8a", "kit"),
    ("usr/include", "include"),
    ("usr/sbin/tee-supplicant", "guest/tee-supplicant"),
    ("usr/lib/aarch64-linux-gnu/libteec.so.2", "guest/lib/libteec.so.2"),
    ("usr/lib/aarch64-linux-gnu/libc.so.6", "guest/lib/libc.so.6"),
    ("usr/lib/aarch64-linux-gnu/ld-linux-aarch64.so.1", "guest/lib/ld-linux-aarch64.so.1"),
    ("usr/lib/modules/VERSION/kernel/drivers/tee/tee.ko.xz", "guest/tee.ko.xz"),
    ("usr/lib/modules/VERSION/kernel/drivers/tee/optee/optee.ko.xz", "guest/optee.ko.xz"),
];

fn entry_name() -> String {
    Cache::key("trustzone-parts", (SUITE, PACKAGES, KERNEL, FIRMWARE_OPTIONS, KEPT))
}

/// The folder of the parts.
pub(super) fn find() -> Result<PathBuf, Error> {
    let missing = "a trustzone node needs OP-TEE and Linux for Arm; run `samovar events setup`";
    Cache::for_user()?.get(&entry_name()).ok_or_else(|| Error::Usage(missing.into()))
}

/// Fetches the parts, unless the cache has them, and gives their folder.
pub fn fetch(mirror: &str) -> Result<PathBuf, Error> {
    find().or_else(|_| {
        let tools = [("apt-get", "apt"), ("make", "make"), ("xz", "xz-utils"), GCC_TOOL];
        need("setting a trustzone node up", &tools)?;
        if !Path::new(KEYRING).exists() {
            return Err(Error::Usage(
                "Debian's keys are missing; run `apt install debian-archive-keyring`".into(),
            ));
        }
        if !mirror.contains(':') || mirror.contains(|it: char| it.is_whitespace() || it == '#') {
            return Err(Error::Usage(format!("{mirror:?} is no address; give one like {MIRROR}")));
        }
        // Neither apt nor make takes every name that the cache's folder may have.
        let scratch = tempfile::tempdir()?;
        Ok(Cache::for_user()?
            .get_or_make(&entry_name(), |folder| make(mirror, scratch.path(), folder))?)
    })
}

fn make(mirror: &str, scratch: &Path, folder: &Path) -> Result<(), ToolError> {
    let tool = |program: &str, arguments: &[&str]| {
        run(Command::new(program).args(arguments).env("LC_ALL", "C").current_dir(scratch), REMEDY)
    };
    let apt =
        |program, arguments: &[&str]| tool(program, &[&["-c", "apt.conf"], arguments].concat());
    configure_apt(mirror, scratch)?;
    apt("apt-get", &["update", "--error-on=any"])?;
    let depends = apt("apt-cache", &["depends", KERNEL])?;
    let version =
        depends.split_once("Depends: linux-image-").and_then(|it| it.1.split_whitespace().next());
    let version = version.ok_or_else(|| ToolError::ToolFailed {
        program: "apt-cache".into(),
        output: format!("{KERNEL} names no kernel; try another --mirror"),
    })?;
    apt("apt-get", &[&["download", &format!("linux-image-{version}")][..], &PACKAGES].concat())?;
    apt("apt-get", &["source", "--download-only", FIRMWARE])?;
    write(&scratch.join("firmware/.keep"), &[])?;
    for entry in fs::read_dir(scratch).map_err(ToolError::cache(scratch))?.flatten() {
        match entry.file_name().to_string_lossy() {
            name if name.ends_with(".deb") => tool("dpkg-deb", &["-x", &name, "root"]),
            name if name.contains(".orig.tar") => {
                tool("tar", &["-xf", &name, "-C", "firmware", "--strip-components=1"])
            }
            _ => continue,
        }?;
    }
    tool(
        "make",
        &Vec::from_iter(
            ["-j4", "-C", "firmware"].into_iter().chain(FIRMWARE_OPTIONS.split_whitespace()),
        ),
    )?;

    let root = scratch.join("root");
    let flash = flash::image(
        &scratch.join("firmware/build/qemu/release"),
        &root.join("usr/lib/optee/vexpress-qemu_armv8a"),
        &root.join(format!("boot/vmlinuz-{version}")),
    );
    write(&folder.join("flash.bin"), &flash.map_err(ToolError::cache(scratch))?)?;
    fs::create_dir_all(folder.join("guest/lib")).map_err(ToolError::cache(folder))?;
    KEPT.iter().try_for_each(|(from, to)| {
        let from = root.join(from.replace("VERSION", version));
        run(Command::new("cp").arg("-rL").arg(from).arg(folder.join(to)), REMEDY).map(drop)
    })
}

/// It keeps this machine's proxy, and drops its sources and its hooks.
fn configure_apt(mirror: &str, scratch: &Path) -> Result<(), ToolError> {
    let source = format!("[arch=arm64 signed-by={KEYRING}] {mirror} {SUITE} main");
    let at = scratch.display();
    let settings = format!(
        "Dir::State::Lists \"{at}/lists\";\nDir::State::Status \"{at}/status\";\nDir::Cache \"{at}\";\n\
         Dir::Etc::SourceList \"{at}/sources.list\";\nDir::Etc::SourceParts \"/dev/null\";\n\
         APT::Architecture \"arm64\";\nAcquire::Languages \"none\";\nAcquire::Retries \"3\";\n\
         #clear APT::Architectures;\n#clear APT::Update;\n#clear Acquire::IndexTargets::deb::DEP-11;\n"
    );
    write(&scratch.join("apt.conf"), settings.as_bytes())?;
    write(&scratch.join("sources.list"), format!("deb {source}\ndeb-src {source}\n").as_bytes())?;
    ["status", "lists/partial/.keep", "archives/partial/.keep"]
        .iter()
        .try_for_each(|it| write(&scratch.join(it), &[]))
}
