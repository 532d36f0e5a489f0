//! Standing between cargo and rustc, as `RUSTC_WRAPPER`.
//!
//! That lets a crate be built from a changed copy of its source, with no change to a manifest or a
//! lock file. It also links a program's declarations into it, and notes why a build failed.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use samovar_supplied::Substitution;
use samovar_system::declared::SYMBOL;
use samovar_toolchain::{Cache, Codegen, Hardening, SGX_TARGET};

use crate::{Error, Failures, Package};

/// Set wherever Samovar is the wrapper. It names the wrapper that the user had, if any.
const INNER: &str = "SAMOVAR_INNER_WRAPPER";

/// The name of the object file that holds a program's declarations.
pub(crate) const OBJECT: &str = "samovar-declared.o";

/// What makes cargo call `samovar`, and then any wrapper that the user has set for `folder`.
pub(crate) fn variables(
    samovar: &Path,
    folder: &Path,
) -> Result<Vec<(&'static str, OsString)>, Error> {
    let config =
        cargo_config2::Config::load_with_cwd(std::path::absolute(folder).unwrap_or(folder.into()));
    let users = config
        .map_err(|error| Error::Config(error.to_string().replace('\n', " ")))?
        .build
        .rustc_wrapper;
    let users = users.filter(|it| it.file_name() != samovar.file_name()).map(OsString::from);
    Ok(vec![
        ("RUSTC_WRAPPER", samovar.into()),
        (INNER, users.or(env::var_os(INNER)).unwrap_or_default()),
    ])
}

/// Whether this process was started as the wrapper, with a compiler where a command would be.
pub fn is_called(arguments: &[OsString]) -> bool {
    let is_compiler = |it: &OsString| {
        it == "rustc"
            || !it.to_string_lossy().starts_with('-') && Path::new(it).components().count() > 1
    };
    env::var_os(INNER).is_some() && arguments.get(1).is_some_and(is_compiler)
}

/// Runs the compiler that `arguments` start with, and returns its exit code.
pub fn run(mut arguments: Vec<OsString>) -> Result<u8, Error> {
    arguments.splice(..0, env::var_os(INNER).filter(|it| !it.is_empty()));
    let mut call =
        Call { command: Command::new(arguments.remove(0)), arguments, sources: Vec::new() };
    // A build script may call the wrapper too, to try the compiler out.
    let folder =
        env::var_os("CARGO_MANIFEST_DIR").filter(|_| env::var_os("CARGO_CRATE_NAME").is_some());
    let Some(folder) =
        folder.map(PathBuf::from).filter(|_| call.value("--target") == Some(SGX_TARGET))
    else {
        return Err(Error::io("start the compiler")(call.command.args(call.arguments).exec()));
    };
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    let scratch = tempfile::tempdir().map_err(Error::io("make a temporary folder"))?;
    let prepared =
        call.substitute(&package, &folder).and_then(|()| call.declare(&folder, scratch.path()));
    prepared.inspect_err(|why| Failures::note_remedy(&why.to_string()))?;
    call.compile(&package)
}

/// One call of rustc for the SGX target.
struct Call {
    command: Command,
    arguments: Vec<OsString>,
    /// The further files that its result depends on.
    sources: Vec<PathBuf>,
}

impl Call {
    fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.arguments.windows(2).filter(move |it| it[0] == option).filter_map(|it| it[1].to_str())
    }

    fn value(&self, option: &str) -> Option<&str> {
        self.values(option).next()
    }

    fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|it| it == argument)
    }

    fn substitute(&mut self, package: &str, folder: &Path) -> Result<(), Error> {
        let Some(root) = self
            .arguments
            .iter()
            .position(|it| Path::new(it).extension() == Some(OsStr::new("rs")))
        else {
            return Ok(());
        };
        let has_feature = |name: &str| self.has(&format!("feature=\"{name}\""));
        let version = env::var("CARGO_PKG_VERSION").unwrap_or_default();
        let is_library = Path::new(&self.arguments[root]).ends_with("src/lib.rs");
        let Some(substitution) =
            Substitution::find(package, &version, folder, has_feature).filter(|_| is_library)
        else {
            // Fortanix's own interface in `std` is unstable, and many crates use it on this target.
            let source = fs::read_to_string(&self.arguments[root]).unwrap_or_default();
            if source.contains("sgx_platform") && env::var_os("CARGO_PRIMARY_PACKAGE").is_none() {
                self.command.env("RUSTC_BOOTSTRAP", "1");
            }
            return Ok(());
        };
        let name = substitution.name;
        let unsupported = || Error::Unsupported {
            name,
            version: version.clone(),
            versions: substitution.versions(),
        };
        let sysroot = self.arguments.iter().find_map(|it| it.to_str()?.strip_prefix("--sysroot="));
        if !sysroot.is_some_and(|it| samovar_supplied::StandardLibrary::is_in(it.as_ref())) {
            return Err(Error::NoAdditions { name });
        } else if !substitution.fits(&version) {
            return Err(unsupported());
        }
        let hardening =
            if self.has(Hardening::OFF_FLAG) { Hardening::None } else { Hardening::Lvi };
        let c_flags = Codegen { hardening, ..Codegen::default() }.c_flags();
        let copy = match substitution.make(&version, folder, &c_flags, &Cache::for_user()?) {
            Err(samovar_toolchain::Error::Unpatchable { .. }) => return Err(unsupported()),
            outcome => outcome?,
        };
        eprintln!(
            "samovar: {name} {version} is built with Samovar's changes: {}",
            substitution.gives
        );
        self.arguments[root] = copy.join("src/lib.rs").into();
        self.arguments.push(
            format!("--remap-path-prefix={}=/samovar/{name}-{version}", copy.display()).into(),
        );
        if substitution.calls_std() {
            self.arguments.push("-Zcrate-attr=feature(sgx_platform)".into());
            self.command.env("RUSTC_BOOTSTRAP", "1");
        }
        self.arguments
            .extend(self.value("--cap-lints").is_none().then(|| "--cap-lints=allow".into()));
        if copy.join("libassembled.a").exists() {
            self.arguments.extend([
                format!("-Lnative={}", copy.display()).into(),
                "-lstatic=assembled".into(),
            ]);
        }
        Ok(())
    }

    /// If a program is linked, links what its package declares into it.
    fn declare(&mut self, folder: &Path, scratch: &Path) -> Result<(), Error> {
        let is_test = self.has("--test") || self.values("--cfg").any(|it| it == "test");
        let links = self
            .arguments
            .iter()
            .filter_map(|it| it.to_str()?.strip_prefix("--emit="))
            .any(|it| it.contains("link"));
        if !links || !is_test && self.value("--crate-type") != Some("bin") {
            return Ok(());
        }
        let manifest = folder.join("Cargo.toml");
        let Some(package) = Package::of_manifest(&manifest)? else { return Ok(()) };
        let linked = package.declared(is_test)?;
        self.sources = [vec![manifest], linked.sources].concat();
        if let Some(bytes) = linked.bytes {
            self.arguments.push(link_flag(&assemble(&bytes, scratch)?).into());
        }
        Ok(())
    }

    fn compile(mut self, package: &str) -> Result<u8, Error> {
        let started = self.command.args(&self.arguments).stderr(Stdio::piped()).spawn();
        let (mut child, mut said) = (started.map_err(Error::io("start the compiler"))?, Vec::new());
        // Cargo starts on later crates as soon as a line says that it can.
        for line in BufReader::new(child.stderr.take().expect("it is piped"))
            .split(b'\n')
            .map_while(Result::ok)
        {
            let _ = io::stderr().write_all(&[&line[..], b"\n"].concat());
            said.push(line);
        }
        let status = child.wait().map_err(Error::io("wait for the compiler"))?;
        match status.success() {
            true => self.note_sources().map_err(Error::io("tell cargo of the declared files"))?,
            false => Failures::note_errors(package, &said),
        }
        Ok(status.code().and_then(|it| it.try_into().ok()).unwrap_or(1))
    }

    /// Cargo reads the first rule that rustc has written for make, and watches the files that it names.
    fn note_sources(&self) -> io::Result<()> {
        let extra =
            self.values("-C").find_map(|it| it.strip_prefix("extra-filename=")).unwrap_or_default();
        let names = self
            .value("--out-dir")
            .zip(self.value("--crate-name"))
            .filter(|_| !self.sources.is_empty());
        let Some(path) =
            names.map(|(folder, name)| Path::new(folder).join(format!("{name}{extra}.d")))
        else {
            return Ok(());
        };
        let words = String::from_iter(
            self.sources.iter().map(|it| format!(" {}", it.to_string_lossy().replace(' ', "\\ "))),
        );
        fs::write(&path, fs::read_to_string(&path)?.replacen('\n', &(words + "\n"), 1))
    }
}

pub(crate) fn link_flag(object: &Path) -> String {
    format!("-Clink-arg={}", object.display())
}

/// Makes the [`OBJECT`] in `folder`, with `bytes` as the constant that `std` looks for.
pub(crate) fn assemble(bytes: &[u8], folder: &Path) -> Result<PathBuf, samovar_toolchain::Error> {
    let source = format!(
        ".section .rodata.samovar,\"a\"\n.globl {SYMBOL}\n.hidden {SYMBOL}\n{SYMBOL}: .incbin \"declared\"\n"
    );
    let written = fs::write(folder.join("declared"), bytes)
        .and_then(|()| fs::write(folder.join("declared.s"), source));
    written.map_err(samovar_toolchain::Error::cache(folder))?;
    samovar_toolchain::run(
        Command::new("as").args(["declared.s", "-o", OBJECT]).current_dir(folder),
        "install binutils",
    )?;
    Ok(folder.join(OBJECT))
}
