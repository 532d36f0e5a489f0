//! What `samovar cargo` has put into an image, read back from its pages.

use std::collections::BTreeSet;

use memchr::memmem;
use samovar_command::text::one_line;
use samovar_image::Image;
use samovar_system::declared::{self, Entry};

/// The most bytes of a note.
const LONGEST: usize = 80;

pub struct Additions {
    /// What it uses that only Samovar's runner has.
    pub needs: BTreeSet<String>,
    /// The crates that were built from changed source, with their versions.
    pub substituted: BTreeSet<String>,
    /// A line for each thing that its manifest declares.
    pub declared: Vec<String>,
}

impl Additions {
    pub fn of(image: &Image) -> Self {
        let after = |mark: &'static [u8]| {
            let regions = image.layout().regions.iter().filter_map(|it| it.content.bytes());
            regions.flat_map(move |bytes| {
                memmem::find_iter(bytes, mark).map(move |at| &bytes[at + mark.len()..])
            })
        };
        let notes = |mark: &'static str| -> BTreeSet<_> {
            let note = |rest: &[u8]| {
                Some(one_line(
                    str::from_utf8(&rest[..rest.iter().take(LONGEST).position(|it| *it == 0)?])
                        .ok()?,
                ))
            };
            after(mark.as_bytes()).filter_map(note).collect()
        };
        let mut needs = notes(declared::NEEDS);
        let describe = |entry| {
            let (need, line) = match entry {
                Entry::Fixed(name, value) => (None, format!("variable {name} = {value:?}")),
                Entry::FromHost(name) => (Some("variables from the host"), format!("variable {name}, from the host")),
                Entry::File(path, content) => (None, format!("file {path}, of {} bytes", content.len())),
                Entry::Folder(_) => return None,
                Entry::Sealed(it) => {
                    let to = if it.to_signer { "its signer" } else { "its measurement" };
                    (Some("a sealed folder"), format!("folder {}, sealed to {to}", it.path))
                }
                Entry::Testing => (None, "it is a test, which trusts the host for its package's files and cargo's variables".into()),
            };
            needs.extend(need.map(String::from));
            Some(one_line(&line))
        };
        let declared = samovar_host::declarations(image).filter_map(describe).collect();
        Self { needs, substituted: notes(declared::PATCHED), declared }
    }
}
