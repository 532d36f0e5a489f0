//! The upgrade key that a new deployment gets. Without one its data could never reach a later
//! release, and it cannot be added afterwards.

use std::path::Path;

use samovar_attest::{Digest, UpgradeKey};
use samovar_command::input::{self, in_file};
use samovar_command::{Error, Result, files, tell};
use samovar_image::pem_block;

/// The name of its file, unless the operator chooses another.
pub const UPGRADE_KEY_FILE: &str = "upgrade.pem";

/// The public key that `given` stands for: its hexadecimal digits, or the private key's file, which
/// is made if it is missing.
pub fn upgrade_key(given: &Path) -> Result<Digest> {
    let text = given.to_string_lossy();
    if text.len() > 32 && text.bytes().all(|it| it.is_ascii_hexdigit()) {
        return text.parse().map_err(in_file(given));
    }
    if given.symlink_metadata().is_err() {
        let key = UpgradeKey::generate().map_err(Error::failed)?;
        files::write_secret(given, key.to_pem().as_bytes())?;
        tell(format_args!(
            "made {text}, the only key that can approve an upgrade; keep it safe. Its public half \
             is --upgrade-key {}",
            key.public()
        ));
    }
    let key = UpgradeKey::from_pem(&pem_block(&input::read(given)?, "PRIVATE KEY"));
    key.map(|key| key.public()).map_err(in_file(given))
}
