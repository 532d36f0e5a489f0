//! What makes one simulated machine differ from another, and the file in which that lasts.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fmt};

use samovar_durable::Readers;
use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, Zeroizing};

use crate::Error;

const FORMAT: u32 = 1;
const LARGEST_FILE: usize = 4096;

/// A simulated CPU. Data sealed on one opens on no other.
#[derive(Clone, Serialize, Deserialize)]
pub struct Machine {
    format: u32,
    /// Stands for the fuses.
    #[serde(with = "hex")]
    pub(crate) secret: [u8; 16],
    /// Stands for the microcode's version.
    cpu_svn: u8,
}

impl Machine {
    /// The least `cpu_svn` that the simulator's collateral calls up to date.
    pub const UP_TO_DATE: u8 = 2;

    /// A machine that exists in memory alone.
    pub const fn new(secret: [u8; 16], cpu_svn: u8) -> Self {
        Self { format: FORMAT, secret, cpu_svn }
    }

    /// The user's machine: the file `$SAMOVAR_MACHINE`, else `samovar/machine.json` in
    /// `$XDG_DATA_HOME` or `~/.local/share`. Nothing touches it before the first call.
    pub fn for_user() -> Result<&'static Self, Error> {
        static MACHINE: OnceLock<Machine> = OnceLock::new();
        if let Some(machine) = MACHINE.get() {
            return Ok(machine);
        }
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let data = variable("XDG_DATA_HOME")
            .filter(|it| it.is_absolute())
            .or_else(|| Some(env::home_dir()?.join(".local/share")));
        let path = variable("SAMOVAR_MACHINE").or_else(|| Some(data?.join("samovar/machine.json")));
        let machine = Self::open(&path.ok_or(Error::NoHome)?)?;
        Ok(MACHINE.get_or_init(|| machine))
    }

    /// The machine in a file, which is made if it is absent and never replaced.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let text = match read(path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                create(path).and_then(|()| read(path))
            }
            read => read,
        };
        let text = text.map_err(|cause| Error::File { path: path.to_owned(), cause })?;
        serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
            .ok()
            .filter(|machine: &Self| machine.format == FORMAT)
            .ok_or_else(|| Error::Damaged { path: path.to_owned() })
    }

    /// CPUSVN, of whose components only the first is used.
    pub(crate) const fn cpusvn(&self) -> [u8; 16] {
        (self.cpu_svn as u128).to_le_bytes()
    }
}

fn read(path: &Path) -> io::Result<Zeroizing<Vec<u8>>> {
    let mut text = Zeroizing::new(Vec::with_capacity(LARGEST_FILE + 1));
    File::open(path)?.take(LARGEST_FILE as u64).read_to_end(&mut text)?;
    Ok(text)
}

/// Of several processes that get here at once, one wins and all use its secret.
fn create(path: &Path) -> io::Result<()> {
    let mut machine = Machine::new([0; 16], Machine::UP_TO_DATE);
    getrandom::fill(&mut machine.secret).map_err(|cause| io::Error::other(cause.to_string()))?;
    let path = std::path::absolute(path)?;
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    let mut text = Zeroizing::new(Vec::with_capacity(LARGEST_FILE));
    serde_json::to_writer_pretty(&mut *text, &machine)?;
    text.push(b'\n');
    match samovar_durable::create(&path, &text, Readers::Owner) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
        created => created,
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.secret.zeroize();
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("cpu_svn", &self.cpu_svn).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::thread;

    use super::*;

    #[test]
    fn first_users_at_once_get_one_private_secret() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/machine.json");
        let secrets = thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(|| Machine::open(&path))).map(|it| it.join().unwrap())
        })
        .map(|machine| machine.unwrap().secret);
        assert_eq!(secrets, [secrets[0]; 8]);
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        assert_ne!(Machine::open(&folder.path().join("other")).unwrap().secret, secrets[0]);
    }

    #[test]
    fn format_1_opens_and_a_damaged_file_is_left_alone() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = format!(r#"{{"format": 1, "secret": "{}", "cpu_svn": 3}}"#, "07".repeat(16));
        fs::write(&file, &text).unwrap();
        let machine = Machine::open(file.path()).unwrap();
        assert_eq!((machine.secret, machine.cpu_svn), ([7; 16], 3));
        assert_eq!(format!("{machine:?}"), "Machine { cpu_svn: 3, .. }");

        fs::write(&file, &text[..30]).unwrap();
        assert!(matches!(Machine::open(file.path()), Err(Error::Damaged { .. })));
        assert_eq!(fs::read_to_string(&file).unwrap(), text[..30]);
    }
}
