//! A linker puts a section that its script does not name wherever it sees fit.

use object::{Object, ObjectSection};

use crate::Error;

/// Refuses a linked module with anything at an address that is not its own.
pub(crate) fn check(elf: &[u8], is_own: impl Fn(u64) -> bool) -> Result<(), Error> {
    let file = object::File::parse(elf).map_err(|cause| Error::Failed(cause.to_string()))?;
    // What is not loaded has no address.
    let mut loaded = file.sections().filter(|it| it.address() != 0 && it.size() != 0);
    match loaded
        .find(|it| !is_own(it.address()) || !is_own(it.address().saturating_add(it.size() - 1)))
    {
        Some(stray) => Err(Error::Usage(format!(
            "its section {:?} would not be loaded and measured; name no section in its code",
            stray.name().unwrap_or_default()
        ))),
        None => Ok(()),
    }
}
