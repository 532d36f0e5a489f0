//! From built programs to the files that are embedded.
//!
//! The services' programs are mostly the same TLS stack. So the largest program of each build is
//! the base of the other large ones, which are compressed with it as their prefix. That concerns
//! only how they are stored: each unpacks to its own ELF.

use std::fs;
use std::path::{Path, PathBuf};

use samovar_toolchain::Cache;
use zstd_safe::{CCtx, CParameter};

use crate::Result;
use crate::registry::{Entry, Way};

/// Higher levels take several times as long, and gain a few percent. The window holds two programs.
const SETTINGS: [CParameter; 4] = [
    CParameter::CompressionLevel(7),
    CParameter::WindowLog(25),
    CParameter::EnableLongDistanceMatching(true),
    CParameter::ChecksumFlag(true),
];

/// Writes the `products` of one run of cargo into `out`. Returns the source of a static for each
/// packed file, and the expression for each payload.
pub fn pack(products: &[(&Entry, PathBuf)], out: &Path) -> Result<Vec<(String, String)>> {
    let programs: Vec<_> = products.iter().map(Program::read).collect::<Result<_>>()?;
    let Some(largest) = programs.iter().max_by_key(|it| it.elf.len()) else { return Ok(vec![]) };
    let embed = |program: &Program| {
        let is_large = program.name != largest.name && 2 * program.elf.len() > largest.elf.len();
        let base = is_large.then_some(largest);
        let file = program.write(base.map_or(&[], |it| &it.elf), out)?;
        let (Program { name, build, .. }, bytes) = (program, program.static_name());
        let base = base.map_or("None".into(), |it| format!("Some({})", it.static_name()));
        Ok((
            format!("static {bytes}: &[u8] = include_bytes!({file:?});"),
            format!("Payload::new({name:?}, samovar_host::Build::{build}, {bytes}, {base})"),
        ))
    };
    programs.iter().map(embed).collect()
}

struct Program {
    name: String,
    build: &'static str,
    elf: Vec<u8>,
}

impl Program {
    fn read((entry, path): &(&Entry, PathBuf)) -> Result<Self> {
        let (suffix, build) = match entry.way {
            Way::Sgx => ("", "Sgx"),
            Way::SgxLvi => ("-lvi", "Sgx"),
            Way::Native => ("", "Native"),
            Way::NativeAvx512 => ("-avx512", "Native"),
            Way::Preload => ("", "Preload"),
        };
        Ok(Self { name: format!("{}{suffix}", entry.name), build, elf: fs::read(path)? })
    }

    fn static_name(&self) -> String {
        format!("{}_{}", self.name, self.build).replace('-', "_").to_uppercase()
    }

    /// Returns the packed file, which is named after its inputs and so is made only if they changed.
    fn write(&self, prefix: &[u8], out: &Path) -> Result<PathBuf> {
        let folder = out.join(self.static_name());
        let file = folder.join(Cache::key("packed", (&self.elf, prefix)));
        if !file.exists() {
            let _ = fs::remove_dir_all(&folder);
            fs::create_dir(&folder)?;
            // A build that is interrupted must not leave half a file under that name.
            let partial = folder.join("partial");
            fs::write(&partial, compress(&self.elf, prefix).map_err(zstd_safe::get_error_name)?)?;
            fs::rename(&partial, &file)?;
        }
        Ok(file)
    }
}

fn compress(elf: &[u8], prefix: &[u8]) -> std::result::Result<Vec<u8>, zstd_safe::ErrorCode> {
    let mut packed = Vec::with_capacity(zstd_safe::compress_bound(elf.len()));
    let mut context = CCtx::create();
    for setting in SETTINGS {
        context.set_parameter(setting)?;
    }
    context.ref_prefix(prefix)?;
    context.compress2(&mut packed, elf).map(|_| packed)
}
