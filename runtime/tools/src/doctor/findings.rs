//! Judging the facts.

use samovar_image::Size;
use serde::Serialize;

use super::{Access, Machine, Node};

/// One thing that was checked.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What it is about.
    pub topic: &'static str,
    /// What it matters to.
    pub needed_for: Needed,
    /// How it stands.
    pub status: Status,
    /// What was found.
    pub found: String,
    /// What to do, unless all is well.
    pub remedy: Option<String>,
}

/// What a machine may be wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Needed {
    /// Running images in the simulator.
    Sim,
    /// Running them on hardware.
    Sgx,
    /// Attesting on hardware.
    Quotes,
    /// Building your own.
    Building,
}

/// How one thing stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// All is well.
    Ok,
    /// It works, with a limit.
    Limited,
    /// It stands in the way.
    Missing,
}

/// How one thing stands, what was found, and the remedy.
type Verdict = (Status, String, String);

fn ok(found: impl Into<String>) -> Verdict {
    (Status::Ok, found.into(), String::new())
}

fn limited(found: impl Into<String>, remedy: impl Into<String>) -> Verdict {
    (Status::Limited, found.into(), remedy.into())
}

fn missing(found: impl Into<String>, remedy: impl Into<String>) -> Verdict {
    (Status::Missing, found.into(), remedy.into())
}

/// Whether nothing stands in the way of `purpose`.
pub fn can_run(findings: &[Finding], purpose: Needed) -> bool {
    let blocked =
        findings.iter().any(|it| it.needed_for == purpose && it.status == Status::Missing);
    !blocked && (purpose != Needed::Quotes || can_run(findings, Needed::Sgx))
}

/// Checks everything.
pub fn examine(machine: &Machine) -> Vec<Finding> {
    type Check = fn(&Machine) -> Verdict;
    let checks: [(&str, Needed, Check); 15] = [
        ("CPU", Needed::Sim, cpu),
        ("store bypass", Needed::Sim, store_bypass),
        ("SYSCALL trap", Needed::Sim, syscall_trap),
        ("CPUID trap", Needed::Sim, cpuid_trap),
        ("SGX", Needed::Sgx, sgx),
        ("enclave memory", Needed::Sgx, enclave_memory),
        ("LVI", Needed::Sgx, lvi),
        ("kernel", Needed::Sgx, kernel),
        ("/dev/sgx_enclave", Needed::Sgx, enclave_device),
        ("/dev/sgx_provision", Needed::Quotes, provision_device),
        ("AESM", Needed::Quotes, aesm),
        ("Rust", Needed::Building, rust),
        ("rust-src", Needed::Building, rust_src),
        ("C toolchain", Needed::Building, c_toolchain),
        ("SGX sysroot", Needed::Building, sysroot),
    ];
    let finding = |(topic, needed_for, check): (_, _, Check)| {
        let (status, found, remedy) = check(machine);
        Finding {
            topic,
            needed_for,
            status,
            found,
            remedy: Some(remedy).filter(|it| !it.is_empty()),
        }
    };
    let mut findings = Vec::from(checks.map(finding));
    if can_run(&findings, Needed::Quotes) {
        findings.push(finding(("quote", Needed::Quotes, |it| trial(it.quote.as_ref()))));
    }
    if matches!(machine.quote, Some(Ok(_))) {
        findings.push(finding(("collateral", Needed::Quotes, |it| trial(it.collateral.as_ref()))));
    }
    findings
}

/// An error has its remedy after its last bracket or its first semicolon. So has a success
/// that holds only under another policy.
fn trial(outcome: Option<&Result<String, String>>) -> Verdict {
    match outcome {
        Some(Ok(found)) => {
            found.split_once("; ").map_or_else(|| ok(found), |it| limited(it.0, it.1))
        }
        Some(Err(error)) => {
            let end =
                error.rfind("); ").map(|it| it + 1).or(error.find("; ")).unwrap_or(error.len());
            missing(
                &error[..end],
                error.get(end + 2..).unwrap_or("run `samovar doctor --self-test`"),
            )
        }
        None => missing("not tried", "use a build of samovar with its default features"),
    }
}

fn cpu(Machine { cpu, .. }: &Machine) -> Verdict {
    match cpu.missing_features.join(", ").as_str() {
        "" => ok(format!("{}, with AVX2 and AES-NI", cpu.name)),
        lacking if cpu.virtualised => missing(
            format!("{} lacks {lacking}", cpu.name),
            "give the virtual machine the host's CPU type",
        ),
        lacking => {
            missing(format!("{} lacks {lacking}", cpu.name), "use a CPU from Broadwell or Zen on")
        }
    }
}

fn store_bypass(machine: &Machine) -> Verdict {
    match machine.kernel.store_bypass_control {
        true => ok("a thread can turn the mitigation on, as SGX does"),
        false => limited(
            "a thread cannot choose the mitigation, so its cost is not shown",
            "boot with spec_store_bypass_disable=prctl",
        ),
    }
}

fn syscall_trap(machine: &Machine) -> Verdict {
    match machine.kernel.seccomp_filters {
        true => ok("by seccomp"),
        false => limited(
            "none, so the simulator lets SYSCALL through",
            "use a kernel with CONFIG_SECCOMP_FILTER, or look for it with `samovar inspect`",
        ),
    }
}

fn cpuid_trap(machine: &Machine) -> Verdict {
    match machine.kernel.cpuid_faulting {
        true => ok("by CPUID faulting"),
        false => limited(
            "none, so the simulator lets CPUID through",
            "look for it with `samovar inspect`",
        ),
    }
}

fn sgx(Machine { sgx, cpu, .. }: &Machine) -> Verdict {
    if !sgx.present && cpu.virtualised && cpu.model.vendor == "GenuineIntel" {
        missing(
            "this virtual machine has none",
            "choose an instance type with SGX, or pass SGX through; `--on sim` needs none",
        )
    } else if !sgx.present {
        missing("this CPU has none", "use a Xeon with SGX; `--on sim` needs none")
    } else if !sgx.sgx1 {
        missing(
            "the CPU has it, and it is off",
            "set SGX to Enabled in the firmware; servers also need memory encryption (TME) on",
        )
    } else if !sgx.launch_control {
        missing(
            "SGX1 without flexible launch control",
            "Linux's driver needs that; turn it on in the firmware, or use a newer CPU",
        )
    } else if sgx.sgx2 {
        ok("SGX1 and SGX2")
    } else {
        limited(
            "SGX1 only: RDTSC faults in an enclave",
            "check images for it with `samovar inspect`",
        )
    }
}

fn enclave_memory(Machine { sgx, .. }: &Machine) -> Verdict {
    const ROOMY: u64 = 512 << 20;
    let found = Size(sgx.memory_bytes).to_string();
    match sgx.memory_bytes {
        0 if !sgx.present => missing("none", "it comes with SGX"),
        0 => missing(
            "none",
            "reserve some in the firmware (PRMRR size), or give the virtual machine an EPC section",
        ),
        1..ROOMY => limited(
            format!("{found}; larger enclaves page, very slowly"),
            "raise the PRMRR size in the firmware, or keep heap-size below it",
        ),
        _ => ok(found),
    }
}

fn lvi(machine: &Machine) -> Verdict {
    match machine.cpu.model.needs_lvi_hardening() {
        true => limited(
            "this CPU is open to load value injection",
            "keep `--hardening lvi`, and trust the built-in payloads with no secret here",
        ),
        false => ok("this CPU is not among those affected"),
    }
}

fn kernel(Machine { kernel, .. }: &Machine) -> Verdict {
    if !kernel.sgx_entry {
        missing(
            format!("Linux {} cannot enter enclaves", kernel.release),
            "use Linux 5.11 or later, built with CONFIG_X86_SGX",
        )
    } else if kernel.dev_noexec {
        missing(
            "/dev is mounted noexec, so enclave code cannot be mapped",
            "mount -o remount,exec /dev",
        )
    } else {
        ok(format!("Linux {}, with SGX", kernel.release))
    }
}

fn enclave_device(machine: &Machine) -> Verdict {
    let absent = "mend SGX and the kernel first; in a container, pass --device /dev/sgx_enclave";
    node(machine.enclave_device.as_ref(), absent, absent)
}

/// AESM opens it, and the user need not.
fn provision_device(machine: &Machine) -> Verdict {
    match &machine.provision_device {
        Some(node) if node.access == Access::Denied => {
            ok(format!("{}; only AESM needs to open it", permissions(node)))
        }
        None if machine.aesm.as_ref().is_some_and(|it| it.access == Access::Granted) => {
            limited("absent here", "make sure that AESM has it where that runs")
        }
        device => {
            let absent = "it comes with /dev/sgx_enclave; in AESM's container, pass --device /dev/sgx_provision";
            node(device.as_ref(), absent, absent)
        }
    }
}

fn aesm(machine: &Machine) -> Verdict {
    let absent = "install sgx-aesm-service, libsgx-aesm-ecdsa-plugin, libsgx-aesm-quote-ex-plugin and libsgx-dcap-default-qpl; in a container, mount /var/run/aesmd";
    node(machine.aesm.as_ref(), absent, "systemctl restart aesmd")
}

fn permissions(node: &Node) -> String {
    format!("mode {}, group {}", node.mode, node.group)
}

fn node(node: Option<&Node>, if_absent: &str, if_dead: &str) -> Verdict {
    let Some(node) = node else { return missing("absent", if_absent) };
    let found = permissions(node);
    let group_may_use_it =
        node.group != "root" && matches!(node.mode.as_bytes(), [_, b'6' | b'7', _]);
    match node.access {
        Access::Granted => ok(found),
        Access::Dead => missing(format!("{found}; nothing answers"), if_dead),
        Access::Denied if group_may_use_it => missing(
            format!("{found}; you may not open it"),
            format!("sudo usermod -aG {} $USER, then log in again", node.group),
        ),
        Access::Denied => missing(
            format!("{found}; you may not open it"),
            "give it mode 660 and a group of yours, as by a udev rule",
        ),
    }
}

fn rust(machine: &Machine) -> Verdict {
    match &machine.toolchain.rustc {
        Some(release) => ok(format!("rustc {release}")),
        None => missing("no rustc", "install Rust from https://rustup.rs"),
    }
}

fn rust_src(Machine { toolchain, .. }: &Machine) -> Verdict {
    match toolchain.programs.iter().find(|it| ["rustup", "micromamba"].contains(&it.as_str())) {
        _ if toolchain.rust_src => ok("installed"),
        _ if toolchain.sysroot => ok("not needed for the sysroot that is built"),
        Some(installer) => ok(format!("{installer} will fetch it at the first build")),
        None => missing("absent, with nothing to fetch it", "install rustup or micromamba"),
    }
}

fn c_toolchain(Machine { toolchain, .. }: &Machine) -> Verdict {
    let lacking: Vec<_> = ["gcc", "g++", "ar"]
        .into_iter()
        .filter(|it| !toolchain.programs.iter().any(|found| found == it))
        .collect();
    match lacking.join(", ").as_str() {
        "" => ok("gcc, g++ and ar"),
        lacking => missing(
            format!("no {lacking}"),
            "install gcc, g++ and binutils (on Debian: apt install build-essential)",
        ),
    }
}

fn sysroot(machine: &Machine) -> Verdict {
    ok(if machine.toolchain.sysroot {
        "built"
    } else {
        "the first `samovar cargo` builds it, in about a minute"
    })
}
