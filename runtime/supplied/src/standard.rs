//! Adding sockets, settings, files and C's library to the SGX `std`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use samovar_toolchain::{Additions, Codegen, Error, Rustc, SGX_TARGET, libraries, run};

use crate::patch::Patch::{Append, Replace};
use crate::patch::{self, Patch, copies};

const OWN: [Patch; 13] = copies!("../source/std/" => "std/src/sys/samovar/":
    "mod.rs", "c_library.rs", "clock.rs", "env.rs", "fd.rs", "fs.rs", "host.rs", "net.rs", "sealing.rs",
    "socket.rs", "reactor/mod.rs", "reactor/queues.rs", "reactor/state.rs",
);

const PORTABLE: [Patch; 9] = copies!("../../../crates/system/src/" => "std/src/sys/samovar/portable/":
    "lib.rs", "declared.rs", "fields.rs", "queue.rs", "wire.rs", "files/mod.rs", "files/journal.rs",
    "files/package.rs", "files/tree.rs",
);

/// Where `std` chooses the code for its platform.
const SEAMS: [Patch; 18] = [
    Append("std/src/lib.rs", "extern crate self as std;"),
    Append(
        "std/src/sys/mod.rs",
        "#[unstable(feature = \"sgx_platform\", issue = \"56975\")] pub mod samovar;",
    ),
    Append("std/src/os/fortanix_sgx/mod.rs", "pub use crate::sys::samovar;"),
    Append("std/src/sys/samovar/mod.rs", "#[path = \"portable/lib.rs\"] mod portable;"),
    Replace(
        "std/src/sys/env/mod.rs",
        "mod sgx;\n        pub use sgx::*;",
        "pub mod sgx; pub use crate::sys::samovar::env::*;",
    ),
    Replace(
        "std/src/sys/fs/mod.rs",
        "mod unsupported;\n        use unsupported as imp;",
        "use crate::sys::samovar::fs as imp;",
    ),
    Replace(
        "std/src/sys/net/connection/mod.rs",
        "pub use sgx::*;",
        "pub use sgx::UdpSocket; pub use crate::sys::samovar::net::*;",
    ),
    Replace(
        "std/src/net/socket_addr.rs",
        "return Err(io::const_error!(io::ErrorKind::InvalidInput, \"invalid socket address\"));",
        "return Err(crate::sys::net::unresolved(self, io::const_error!(io::ErrorKind::InvalidInput, \"invalid socket address\")));",
    ),
    Replace(
        "std/src/net/socket_addr.rs",
        "return Err(io::const_error!(io::ErrorKind::InvalidInput, \"invalid port value\"));",
        "return Err(crate::sys::net::unresolved(self, io::const_error!(io::ErrorKind::InvalidInput, \"invalid port value\")));",
    ),
    Replace(
        "std/src/sys/thread/mod.rs",
        "as-is with the SGX target.\n        #[expect(dead_code)]\n        mod unsupported;\n        pub use unsupported::{available_parallelism, set_name};",
        "\nmod unsupported; pub use unsupported::set_name; pub(crate) use crate::sys::samovar::available_parallelism;",
    ),
    Replace(
        "std/src/sys/time/sgx.rs",
        "usercalls::insecure_time()",
        "crate::sys::samovar::clock::now()",
    ),
    Replace(
        "std/src/sys/path/sgx.rs",
        "path.has_root() && path.prefix().is_some()",
        "path.has_root()",
    ),
    Replace(
        "std/src/sys/path/sgx.rs",
        "unsupported()",
        "crate::sys::samovar::fs::absolute(_path).map(PathBuf::from)",
    ),
    Replace(
        "std/src/sys/pal/sgx/os.rs",
        "pub fn getcwd() -> io::Result<PathBuf> {\n    unsupported()\n}",
        "pub use crate::sys::samovar::env::{chdir, getcwd};",
    ),
    // An empty slice may point anywhere, which the checks of both copying functions would refuse.
    Replace(
        "std/src/sys/pal/sgx/abi/usercalls/alloc.rs",
        "assert!(!src.is_null());",
        "if len == 0 { return; } assert!(!src.is_null());",
    ),
    Replace("std/src/sys/pal/sgx/os.rs", "pub fn chdir(", "fn unused_chdir("),
    Replace("std/src/sys/pal/sgx/os.rs", "panic!(\"no filesystem in SGX\")", "\"/tmp\".into()"),
    Replace("std/src/sys/pal/sgx/os.rs", "panic!(\"no pids in SGX\")", "1"),
];

/// What is built beside `std`.
const FURTHER: [Patch; 4] = [
    Patch::Write("cipher/Cargo.toml", include_str!("../source/cipher/manifest.toml")),
    Patch::Write("cipher/Cargo.lock", include_str!("../source/cipher/manifest.lock")),
    Patch::Write("cipher/lib.rs", include_str!("../source/cipher/lib.rs")),
    Patch::Write("profiler.rs", include_str!("../source/profiler.rs")),
];

/// Samovar's additions to `std`.
pub struct StandardLibrary;

impl StandardLibrary {
    /// The release of Rust that they are written for. A later one may have changed what they replace.
    pub const WRITTEN_FOR: &str = "1.95";

    /// Whether a sysroot has them.
    pub fn is_in(sysroot: &Path) -> bool {
        libraries(sysroot, SGX_TARGET).join("libprofiler_builtins.rlib").exists()
    }
}

impl Additions for StandardLibrary {
    fn version(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (OWN, PORTABLE, SEAMS, FURTHER).hash(&mut hasher);
        hasher.finish()
    }

    fn change(&self, library: &Path) -> Result<(), Error> {
        [&OWN[..], &PORTABLE, &SEAMS].into_iter().try_for_each(|it| patch::apply(it, library))?;
        let signer = format!("{:?}", samovar_attest::BUILT_IN_SIGNER.0);
        patch::write(&library.join("std/src/sys/samovar/built-in-signer"), &signer)
    }

    fn finish(
        &self,
        rustc: &Rustc,
        codegen: &Codegen,
        sysroot: &Path,
        scratch: &Path,
    ) -> Result<(), Error> {
        patch::apply(&FURTHER, scratch)?;
        let (lib, object) = (libraries(sysroot, SGX_TARGET), scratch.join("cipher.o"));
        let mut flags = codegen.sgx_flags(sysroot);
        flags.extend(samovar_toolchain::remap_cargo_home());
        let mut cipher = rustc.cargo("rustc", SGX_TARGET, &flags, &scratch.join("target"));
        cipher.current_dir(scratch.join("cipher")).args(["--release", "--locked", "--"]);
        run(cipher.arg(format!("--emit=obj={}", object.display())), "")?;
        // `std` links this archive already, and an image takes from it only what it uses.
        run(
            Command::new("ar").arg("rsD").arg(lib.join("libunwind.a")).arg(object),
            "install binutils",
        )?;

        let mut profiler = Command::new(rustc.program("rustc"));
        profiler.args([
            "profiler.rs",
            "--crate-name=profiler_builtins",
            "--crate-type=rlib",
            "--edition=2024",
        ]);
        profiler.args(["--target", SGX_TARGET]).args(flags).arg("--out-dir").arg(lib);
        run(profiler.current_dir(scratch).env("RUSTC_BOOTSTRAP", "1"), "").map(drop)
    }
}
