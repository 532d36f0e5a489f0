//! From a built program to the file that is embedded.

use std::fs;
use std::path::Path;

use samovar_machine_code::rewrite;
use samovar_toolchain::Cache;

use crate::Result;
use crate::registry::{Entry, Way};

/// DEFLATE's usual level. Higher ones take much longer, and gain under 1%.
const LEVEL: u8 = 6;

/// Writes a compressed copy of `product` into `out`, unless the one there is up to date, and
/// returns the expression that embeds it.
pub fn pack(entry: &Entry, product: &Path, out: &Path) -> Result<String> {
    let (suffix, build) = match entry.way {
        Way::Sgx => ("", "Sgx"),
        Way::SgxLvi => ("-lvi", "Sgx"),
        Way::Native | Way::NativePinned => ("", "Native"),
        Way::Preload => ("", "Preload"),
    };
    let name = format!("{}{suffix}", entry.name);
    let mut elf = fs::read(product)?;
    // The copy is named after all that it depends on. Times would not do, as cargo puts an older
    // product back when a setting is undone.
    let this_script = fs::metadata(std::env::current_exe()?)?.modified()?;
    let label = format!("{name}.{build}");
    let packed = out.join(Cache::key(&label, (&elf, entry.way, this_script)));
    if !packed.exists() {
        for file in fs::read_dir(out)? {
            let file = file?;
            if file.file_name().to_string_lossy().starts_with(&label) {
                fs::remove_file(file.path())?;
            }
        }
        if entry.way == Way::NativePinned {
            elf = rewrite::without_detection(&elf).ok_or("a payload is no ELF")?;
        }
        // A build that is interrupted must not leave half a file that looks up to date.
        let partial = packed.with_added_extension("partial");
        fs::write(&partial, miniz_oxide::deflate::compress_to_vec(&elf, LEVEL))?;
        fs::rename(&partial, &packed)?;
    }
    Ok(format!("Payload::new({name:?}, samovar_host::Build::{build}, include_bytes!({packed:?}))"))
}
