//! Finding the facts about this machine. It changes nothing.

use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::{env, fs};

use samovar_host::cost::CostModel;
use samovar_host::cpu::{self, Model, default_features};
use samovar_quoting::Aesm;
use samovar_toolchain::{Cache, Codegen, Rustc};

use super::{Access, Cpu, Kernel, Machine, Node, Sgx, Toolchain};

impl Machine {
    /// This one.
    pub fn current() -> Self {
        let cpuinfo = read("/proc/cpuinfo");
        let has_flag = |flag| field(&cpuinfo, "flags").split(' ').any(|it| it == flag);
        let device = |path| {
            node(Path::new(path), |path| {
                fs::File::options().read(true).write(true).open(path).map(drop)
            })
        };
        let missing = default_features().into_iter().filter(|(_, _, present)| !present);
        Self {
            cpu: Cpu {
                name: field(&cpuinfo, "model name").into(),
                model: Model::current(),
                missing_features: missing.map(|(_, name, _)| name.into()).collect(),
                virtualised: has_flag("hypervisor"),
            },
            sgx: sgx(cpu::cpuid),
            enclave_device: device(samovar_host::SGX_DEVICE),
            provision_device: device("/dev/sgx_provision"),
            aesm: node(&Aesm::from_environment().socket, |path| {
                UnixStream::connect(path).map(drop)
            }),
            kernel: Kernel {
                release: read("/proc/sys/kernel/osrelease").trim().into(),
                sgx_entry: samovar_host::kernel_can_enter_enclaves(),
                dev_noexec: dev_is_noexec(&read("/proc/self/mounts")),
                store_bypass_control: CostModel::default().shortfall().is_none(),
                seccomp_filters: read("/proc/sys/kernel/seccomp/actions_avail").contains("trap"),
                cpuid_faulting: has_flag("cpuid_fault"),
            },
            toolchain: toolchain(),
            quote: None,
            collateral: None,
        }
    }
}

/// Decodes CPUID's leaves 7 and 0x12, as the Intel SDM gives them.
fn sgx(cpuid: impl Fn(u32, u32) -> [u32; 4]) -> Sgx {
    let bit = |register: u32, number: u32| register >> number & 1 == 1;
    let [_, ebx, ecx, _] = cpuid(7, 0);
    if !bit(ebx, 2) {
        return Sgx::default();
    }
    let [versions, ..] = cpuid(0x12, 0);
    Sgx {
        present: true,
        sgx1: bit(versions, 0),
        sgx2: bit(versions, 1),
        launch_control: bit(ecx, 30),
        memory_bytes: cpu::enclave_memory(cpuid),
    }
}

fn node(path: &Path, open: impl FnOnce(&Path) -> io::Result<()>) -> Option<Node> {
    let metadata = fs::metadata(path).ok()?;
    let (groups, id) = (read("/etc/group"), metadata.gid().to_string());
    let line = groups.lines().find(|line| line.split(':').nth(2) == Some(&id));
    Some(Node {
        mode: format!("{:o}", metadata.mode() & 0o777),
        group: line.and_then(|line| line.split(':').next()).unwrap_or(&id).into(),
        access: match open(path) {
            Ok(()) => Access::Granted,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Access::Denied,
            Err(_) => Access::Dead,
        },
    })
}

/// The last mount on a folder is the one in force.
fn dev_is_noexec(mounts: &str) -> bool {
    let mut mounts = mounts.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    let dev = mounts.rfind(|fields| fields.get(1) == Some(&"/dev"));
    dev.is_some_and(|fields| {
        fields.get(3).is_some_and(|options| options.split(',').any(|it| it == "noexec"))
    })
}

fn toolchain() -> Toolchain {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path =
        |program: &&str| env::split_paths(&path).any(|folder| folder.join(program).is_file());
    let rustc = Rustc::current().ok();
    let both = rustc.as_ref().zip(Cache::for_user().ok());
    Toolchain {
        rust_src: both
            .as_ref()
            .is_some_and(|(rustc, cache)| samovar_toolchain::find_rust_src(rustc, cache).is_some()),
        sysroot: both.is_some_and(|(rustc, cache)| {
            samovar_project::has_sysroot(rustc, &Codegen::default(), &cache)
        }),
        rustc: rustc.map(|rustc| rustc.release),
        programs: ["gcc", "g++", "ar", "rustup", "micromamba"]
            .into_iter()
            .filter(on_path)
            .map(String::from)
            .collect(),
    }
}

fn read(path: &str) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

fn field<'a>(cpuinfo: &'a str, name: &str) -> &'a str {
    let mut fields = cpuinfo.lines().filter_map(|line| line.split_once(':'));
    fields.find(|(key, _)| key.trim() == name).map_or("", |(_, value)| value.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn enclave_memory_is_the_sum_of_its_sections() {
        let found = sgx(|leaf, subleaf| match (leaf, subleaf) {
            (7, 0) => [0, 1 << 2, 1 << 30, 0],
            (0x12, 0) => [0b11, 0, 0, 0],
            (0x12, 2) => [0x7020_0001, 0, 0x05d8_0001, 0],
            (0x12, 3) => [0x0000_0001, 0x20, 0x0000_0002, 0x10],
            _ => [0; 4],
        });
        assert!(found.present && found.sgx1 && found.sgx2 && found.launch_control);
        assert_eq!(found.memory_bytes, 0x05d8_0000 + (64 << 30));
        assert!(!sgx(|leaf, _| if leaf == 7 { [0; 4] } else { [u32::MAX; 4] }).sgx1);
    }

    #[test]
    fn only_the_last_mount_on_dev_itself_counts() {
        assert!(dev_is_noexec("udev /dev devtmpfs rw,nosuid,noexec,relatime 0 0\n"));
        assert!(!dev_is_noexec(
            "udev /dev devtmpfs noexec 0 0\ntmpfs /dev tmpfs rw 0 0\nshm /dev/shm tmpfs noexec 0 0\n"
        ));
    }
}
