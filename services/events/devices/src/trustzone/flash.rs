//! The board's secure flash: the boot ROM, and then a Firmware Image Package with all that follows.

use std::path::Path;
use std::{fs, io};

const PACKAGE_AT: usize = 0x40000;
const PACKAGE_NAME: u32 = 0xaa64_0001;
const ENTRY: usize = 40;

/// From the folders of Trusted Firmware's build and of OP-TEE, and the kernel's file.
pub(super) fn image(firmware: &Path, optee: &Path, kernel: &Path) -> io::Result<Vec<u8>> {
    let parts = [
        (0x5ff9ec0b_4d223e4d_a544c39d_81c73f0a_u128, fs::read(firmware.join("bl2.bin"))?),
        (0x47d4086d_4cfe9846_9b952950_cbbd5a00, fs::read(firmware.join("bl31.bin"))?),
        (0x05d0e189_53dc1347_8d2b500a_4b7a3e38, fs::read(optee.join("tee-header_v2.bin"))?),
        (0x0b70c29b_2a5a7840_9f650a56_82738288, fs::read(optee.join("tee-pager_v2.bin"))?),
        (0xd6d0eea7_fcead54b_97829934_f234b6e4, fs::read(kernel)?),
        (0, Vec::new()),
    ];
    let mut image = fs::read(firmware.join("bl1.bin"))?;
    image.resize(PACKAGE_AT, 0);
    // Its name, a serial number, and no flags.
    image.extend([PACKAGE_NAME, 1, 0, 0].map(u32::to_le_bytes).concat());
    let mut offset = 16 + ENTRY * parts.len();
    for (uuid, part) in &parts {
        image.extend(uuid.to_be_bytes());
        image.extend([offset, part.len(), 0].map(|it| (it as u64).to_le_bytes()).concat());
        offset += part.len();
    }
    parts.iter().for_each(|(_, part)| image.extend(part));
    Ok(image)
}
