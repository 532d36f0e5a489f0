//! `untrusted_file`, and what `sealed_file` shares with it.

use samovar_enclave::Host;
use samovar_enclave::timing::Failure;

use crate::Mitigations;
use crate::calls::Handler;
use crate::defences::{LINE, Lines};
use crate::protocol::{FILE_BYTES, READ_FILE, WORK_ADDS};

/// What a file case must find in `bytes`: their sum.
pub fn checksum(bytes: &[u8]) -> u64 {
    bytes.iter().map(|&byte| u64::from(byte)).sum()
}

/// Has the host read the start of a file into `buffer`, and returns the part that it filled.
pub(crate) fn read<'a>(
    host: &mut dyn Host,
    path: &str,
    buffer: &'a mut [u8],
) -> Result<&'a mut [u8], Failure> {
    let len = host.exchange(READ_FILE, path.as_bytes(), buffer);
    let len = len.map_err(|cause| format!("cannot read {path:?}: {cause}"))?;
    Ok(&mut buffer[..len])
}

/// A file, and the checksum of the [`FILE_BYTES`] that it must give.
pub(crate) struct Expected {
    pub(crate) path: String,
    pub(crate) checksum: u64,
}

impl Expected {
    /// Sums `content`, with a barrier before each line, and checks it.
    pub(crate) fn consume(&self, content: &[u8], mitigations: Mitigations) -> Result<(), Failure> {
        let mut sum = 0;
        for line in content.as_chunks::<LINE>().0 {
            mitigations.stop_speculation();
            sum += checksum(line);
        }
        if (content.len(), sum) == (FILE_BYTES, self.checksum) {
            return Ok(());
        }
        Err("the file does not hold the expected bytes".into())
    }
}

pub(crate) struct UntrustedFile {
    mitigations: Mitigations,
    file: Expected,
    buffer: Box<Lines<FILE_BYTES>>,
}

impl UntrustedFile {
    pub(crate) fn new(mitigations: Mitigations, file: Expected) -> Self {
        Self { mitigations, file, buffer: Lines::zeroed() }
    }
}

impl Handler for UntrustedFile {
    fn handle(&mut self, host: &mut dyn Host, request: u64) -> Result<u64, Failure> {
        let Self { mitigations, file, buffer } = self;
        mitigations.stop_speculation();
        mitigations.flush(buffer);
        file.consume(read(host, &file.path, buffer)?, *mitigations)?;
        mitigations.flush(buffer);
        if mitigations.contains(Mitigations::CONSTANT) {
            mitigations.wipe(buffer);
        }
        Ok(request.wrapping_add(WORK_ADDS))
    }
}
