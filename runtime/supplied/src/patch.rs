//! Changing a copy of someone else's source.

use std::fs;
use std::path::Path;

use samovar_toolchain::Error;

/// One change to the file at a path.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Patch {
    /// It becomes this text.
    Write(&'static str, &'static str),
    /// This text goes at its end.
    Append(&'static str, &'static str),
    /// The first text, which must occur, becomes the second wherever it does.
    Replace(&'static str, &'static str, &'static str),
    /// The same for a text or a file that only some versions have.
    ReplaceAny(&'static str, &'static str, &'static str),
}

pub(crate) fn apply(patches: &[Patch], folder: &Path) -> Result<(), Error> {
    for patch in patches {
        let (Patch::Write(file, _)
        | Patch::Append(file, _)
        | Patch::Replace(file, ..)
        | Patch::ReplaceAny(file, ..)) = *patch;
        let (path, unpatchable) = (folder.join(file), || Error::Unpatchable { file: file.into() });
        let old = fs::read_to_string(&path).map_err(|_| unpatchable());
        let new = match *patch {
            Patch::Write(_, text) => text.into(),
            Patch::Append(_, text) => old? + "\n" + text,
            Patch::Replace(_, from, _) if !old.as_ref().is_ok_and(|it| it.contains(from)) => {
                return Err(unpatchable());
            }
            Patch::ReplaceAny(..) if old.is_err() => continue,
            Patch::Replace(_, from, to) | Patch::ReplaceAny(_, from, to) => old?.replace(from, to),
        };
        write(&path, &new)?;
    }
    Ok(())
}

pub(crate) fn write(path: &Path, text: &str) -> Result<(), Error> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, text))
        .map_err(Error::cache(path))
}

/// A [`Patch::Write`] for each of these files of ours, from one folder to another.
macro_rules! copies {
    ($from:literal => $to:literal: $($file:literal),* $(,)?) => {
        [$($crate::patch::Patch::Write(concat!($to, $file), include_str!(concat!($from, $file)))),*]
    };
}
pub(crate) use copies;
