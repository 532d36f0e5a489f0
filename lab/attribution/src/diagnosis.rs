//! Why a program that works on Linux fails, or differs, in an enclave.

use samovar_command::text::one_line;

use crate::record::Record;

const MOST_NAMED: usize = 3;
const QUOTED_CHARACTERS: usize = 60;

/// What the program used on Linux that an enclave lacks, with the remedy. `errors` is its
/// standard error in the enclave.
pub(crate) fn lacks(on_linux: &Record, errors: &[u8]) -> Option<String> {
    let named = |kind| {
        let names: Vec<_> = on_linux.all(kind).take(MOST_NAMED).map(one_line).collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    let unsupported = String::from_utf8_lossy(errors).contains("not supported on this platform");
    let reasons = [
        named("file").map(|files| format!("on Linux it opens {files}, and an enclave has no files but those that are declared: add them to `files` or `sealed` in [package.metadata.samovar], or feed the data with --stdin")),
        named("variable").map(|names| format!("on Linux it reads {names}, and an enclave has no environment variables but those that are declared: add them to `env` in [package.metadata.samovar]")),
        (unsupported && named("file").is_none()).then(|| "it uses what an enclave lacks, such as processes or UDP".into()),
    ];
    let reasons: Vec<_> = reasons.into_iter().flatten().collect();
    (!reasons.is_empty()).then(|| reasons.join("; "))
}

/// Quotes the first line in which two outputs differ.
pub(crate) fn difference(expected: &[u8], found: &[u8]) -> String {
    let lines = |bytes| <[u8]>::split(bytes, |byte| *byte == b'\n').map(Some).chain([None]);
    let quote = |line: Option<&[u8]>| match line {
        Some(line) => format!(
            "{:?}",
            String::from_utf8_lossy(line).chars().take(QUOTED_CHARACTERS).collect::<String>()
        ),
        None => "missing".into(),
    };
    let first = lines(expected).zip(lines(found)).zip(1..).find(|((one, other), _)| one != other);
    first.map_or_else(String::new, |((expected, found), number)| {
        format!("line {number} is {} and on Linux was {}", quote(found), quote(expected))
    })
}
