//! The crates that are built from a changed copy of their source.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use samovar_system::declared::PATCHED;
use samovar_toolchain::{Cache, Error, SGX_TARGET, copy_folder, run};

use crate::patch::Patch::{Append, Replace, ReplaceAny, Write};
use crate::patch::{self, Patch};

/// A version's three numbers.
type Version = [u64; 3];

/// How one crate is changed.
#[derive(Hash)]
pub struct Substitution {
    /// The package's name.
    pub name: &'static str,
    /// What the change gives, in a few words.
    pub gives: &'static str,
    /// The crate builds as it is without any of these features.
    only_with: &'static [&'static str],
    /// The first version that it fits, and the first that it is not known to.
    versions: [Version; 2],
    patches: &'static [&'static [Patch]],
}

/// Makes a file of tokio take the path that it takes on Unix, with the descriptors of our `std`.
macro_rules! as_on_unix {
    ($file:literal) => {
        &[
            ReplaceAny($file, "std::os::unix::io::", "std::os::fd::"),
            ReplaceAny($file, "std::os::unix::prelude::", "std::os::fd::"),
            ReplaceAny($file, "std::os::fd::", "std::os::fortanix_sgx::samovar::fd::"),
            ReplaceAny($file, "#[cfg(unix)]", "#[cfg(all())]"),
            ReplaceAny($file, "#[cfg(any(unix,", "#[cfg(any(all(),"),
            ReplaceAny($file, "cfg_unix! {", "cfg_net! {"),
            ReplaceAny($file, "cfg_unix_or_wasi! {", "cfg_net! {"),
        ]
    };
}

static ALL: [Substitution; 9] = [
    Substitution {
        name: "mio",
        gives: "sockets and polling on the enclave's asynchronous queues",
        only_with: &["os-poll", "net"],
        versions: [[0, 8, 6], [2, 0, 0]],
        patches: &[&[
            Write("src/sys/mod.rs", include_str!("../source/mio/sys.rs")),
            Write("src/net/mod.rs", include_str!("../source/mio/net.rs")),
            Write("src/io_source.rs", "//! Not used in an enclave."),
        ]],
    },
    Substitution {
        name: "socket2",
        gives: "TCP sockets and their usual options",
        only_with: &[],
        versions: [[0, 5, 0], [0, 7, 0]],
        patches: &[&[Write("src/lib.rs", include_str!("../source/socket2.rs"))]],
    },
    Substitution {
        name: "tokio",
        gives: "TCP and Ctrl-C; starting a process is an error",
        only_with: &["net", "process", "signal"],
        versions: [[1, 36, 0], [2, 0, 0]],
        patches: &[
            as_on_unix!("src/net/tcp/listener.rs"),
            as_on_unix!("src/net/tcp/stream.rs"),
            as_on_unix!("src/net/tcp/socket.rs"),
            as_on_unix!("src/net/udp.rs"),
            &[
                // Our `connect` does not report that it is in progress, so any error is one.
                ReplaceAny("src/net/tcp/socket.rs", "Some(libc::EINPROGRESS)", "Some(0)"),
                Write("src/process/enclave.rs", include_str!("../source/tokio/process.rs")),
                Append("src/process/mod.rs", "#[path = \"enclave.rs\"] mod imp;"),
                ReplaceAny(
                    "src/signal/mod.rs",
                    "pub(crate) mod registry;",
                    "#[cfg(unix)] mod registry;",
                ),
                Write("src/signal/ctrl_c.rs", include_str!("../source/tokio/ctrl_c.rs")),
            ],
        ],
    },
    Substitution {
        name: "ring",
        gives: "its assembly, RDRAND, and CPU features that are fixed at compile time",
        only_with: &[],
        versions: [[0, 17, 14], [0, 18, 0]],
        patches: &[&[
            Replace("src/rand.rs", "target_os = \"hermit\",", "target_env = \"sgx\","),
            Replace(
                "src/cpu/intel.rs",
                "OPENSSL_cpuid_setup(&mut cpuid);",
                "cpuid = super::FIXED_CPUID;",
            ),
            Append("src/cpu/intel.rs", include_str!("../source/ring.rs")),
        ]],
    },
    Substitution {
        name: "tonic",
        gives: "a build without Unix sockets",
        only_with: &["channel"],
        versions: [[0, 0, 0], [0, 15, 0]],
        patches: &[&[
            ReplaceAny(
                "src/transport/channel/uds_connector.rs",
                "target_os = \"windows\"",
                "all()",
            ),
            ReplaceAny("src/transport/channel/uds_connector.rs", "on windows", "in an enclave"),
        ]],
    },
    Substitution {
        name: "proptest",
        gives: "a build without Unix's strings",
        only_with: &["std"],
        versions: [[1, 0, 0], [2, 0, 0]],
        patches: &[&[ReplaceAny(
            "src/arbitrary/_std/env.rs",
            "os::unix::ffi",
            "os::fortanix_sgx::ffi",
        )]],
    },
    Substitution {
        name: "wait-timeout",
        gives: "a build for proptest; no process can be started to wait for",
        only_with: &[],
        versions: [[0, 2, 0], [0, 3, 0]],
        patches: &[&[Replace("src/lib.rs", "imp::wait_timeout(self, dur)", "self.try_wait()")]],
    },
    Substitution {
        name: "rusty-fork",
        gives: "a build for proptest; its tests cannot fork",
        only_with: &[],
        versions: [[0, 3, 0], [0, 4, 0]],
        patches: &[&[
            Replace("src/child_wrapper.rs", "use std::os::unix::process::ExitStatusExt;", ""),
            Replace("src/child_wrapper.rs", "es.signal()", "None"),
        ]],
    },
    Substitution {
        name: "page_size",
        gives: "the size of an enclave's pages, for criterion",
        only_with: &[],
        versions: [[0, 5, 0], [0, 7, 0]],
        patches: &[&[Append(
            "src/lib.rs",
            "fn get_granularity_helper() -> usize { get_helper() }",
        )]],
    },
];

/// A crate for enclaves whose later versions need no change. Fortanix's fork of mio uses this one.
static OUTDATED: Substitution = Substitution {
    name: "fortanix-sgx-abi",
    gives: "a macro that today's Rust accepts",
    only_with: &[],
    versions: [[0, 5, 0], [0, 6, 0]],
    patches: &[&[Replace(
        "src/lib.rs",
        "$(-> $r:ty)* { unimplemented",
        "$(-> $r:tt)* { unimplemented",
    )]],
};

/// A hash of all the changes.
pub fn version_of_substitutions() -> u64 {
    let mut hasher = DefaultHasher::new();
    (&ALL, &OUTDATED).hash(&mut hasher);
    hasher.finish()
}

impl Substitution {
    /// The change that the package in `folder` needs. A fork that knows enclaves needs none.
    pub fn find(
        name: &str,
        version: &str,
        folder: &Path,
        has_feature: impl Fn(&str) -> bool,
    ) -> Option<&'static Self> {
        if name == OUTDATED.name {
            return OUTDATED.fits(version).then_some(&OUTDATED);
        }
        let found = ALL.iter().find(|it| it.name == name)?;
        let knows_enclaves = |file| {
            fs::read_to_string(folder.join(file)).is_ok_and(|it| {
                ["target_env = \"sgx\"", "target_env=\"sgx\"", SGX_TARGET]
                    .iter()
                    .any(|sign| it.contains(sign))
            })
        };
        let is_needed =
            found.only_with.is_empty() || found.only_with.iter().any(|it| has_feature(it));
        (is_needed && !["Cargo.toml", "src/lib.rs"].into_iter().any(knows_enclaves))
            .then_some(found)
    }

    /// Whether it is meant for this version.
    pub fn fits(&self, version: &str) -> bool {
        let mut numbers = version.split(['.', '-', '+']).map(|it| it.parse().unwrap_or(0));
        (self.versions[0]..self.versions[1])
            .contains(&[(); 3].map(|()| numbers.next().unwrap_or(0)))
    }

    /// Whether the changed crate calls Samovar's part of `std`, which is unstable.
    pub fn calls_std(&self) -> bool {
        let calls = |it: &Patch| matches!(it, Write(_, text) | ReplaceAny(_, _, text) if text.contains("fortanix_sgx"));
        self.patches.iter().copied().flatten().any(calls)
    }

    /// The versions that it is meant for, in words.
    pub fn versions(&self) -> String {
        let [first, beyond] = self.versions.map(|it| it.map(|it| it.to_string()).join("."));
        format!("from {first} and below {beyond}")
    }

    /// The changed copy of the package in `folder`. Any `libassembled.a` there must be linked with it.
    pub fn make(
        &self,
        version: &str,
        folder: &Path,
        c_flags: &[&str],
        cache: &Cache,
    ) -> Result<PathBuf, Error> {
        let mut sources = DefaultHasher::new();
        hash_folder(&folder.join("src"), &mut sources);
        let key =
            Cache::key(&format!("{}-{version}", self.name), (self, sources.finish(), c_flags));
        cache.get_or_make(&key, |copy| {
            copy_folder(folder, copy)?;
            self.patches.iter().try_for_each(|it| patch::apply(it, copy))?;
            let (root, note) =
                (copy.join("src/lib.rs"), format!("{PATCHED}{} {version}\0", self.name));
            let marked = format!(
                "\n#[used] static SAMOVAR_PATCHED: [u8; {}] = {:?};\n",
                note.len(),
                note.as_bytes()
            );
            patch::write(
                &root,
                &(fs::read_to_string(&root).map_err(Error::cache(&root))? + &marked),
            )?;
            if self.name == "ring" { assemble_ring(copy, c_flags) } else { Ok(()) }
        })
    }
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) {
    let mut paths =
        Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()));
    paths.sort();
    for path in paths {
        (path.file_name(), fs::read(&path).ok()).hash(hasher);
        hash_folder(&path, hasher);
    }
}

/// ring's build script assembles these only for the operating systems that it knows.
fn assemble_ring(copy: &Path, c_flags: &[&str]) -> Result<(), Error> {
    const REMEDY: &str = "install gcc and binutils";
    let listed = fs::read_dir(copy.join("pregenerated")).map_err(Error::cache(copy))?;
    let mut names =
        Vec::from_iter(listed.flatten().filter_map(|it| it.file_name().into_string().ok()));
    names.retain(|it| it.contains("x86_64") && it.ends_with("-elf.S"));
    names.sort();
    for path in names.iter().map(|it| copy.join("pregenerated").join(it)) {
        let source = fs::read_to_string(&path).map_err(Error::cache(&path))?;
        patch::write(&path, &String::from_iter(source.lines().map(fit_for_hardening)))?;
    }
    let mut gcc = Command::new("gcc");
    gcc.args(c_flags).args(["-c", "-Iinclude", "-Ipregenerated"]);
    run(gcc.args(names.iter().map(|it| format!("pregenerated/{it}"))).current_dir(copy), REMEDY)?;
    let objects = names.iter().map(|it| Path::new(it).with_extension("o"));
    run(Command::new("ar").args(["crsD", "libassembled.a"]).args(objects).current_dir(copy), REMEDY)
        .map(drop)
}

/// The assembler does not harden a return that follows raw bytes, and text among the code would be
/// taken for illegal instructions.
fn fit_for_hardening(line: &str) -> String {
    /// "CRYPTOGAMS", which is in the credit at the end of each file.
    const CREDIT: &str = "67,82,89,80,84,79,71,65,77,83";
    match line.trim() {
        "ret" => "\tnop\n\tret\n".into(),
        _ if line.contains(CREDIT) => format!(".pushsection .rodata\n{line}\n.popsection\n"),
        _ => format!("{line}\n"),
    }
}
