//! Users' text, made harmless for the place where it goes.

const LONGEST_FILE_NAME: usize = 100;

/// Text that cannot move a terminal's cursor, turn a line around or spoil an XML file.
pub fn one_line(text: &str) -> String {
    let harmless = |character: char| match character {
        '\n' | '\r' | '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    text.chars().map(harmless).collect()
}

/// Lower-case letters, digits and `_`, with one `-` for each run of anything else.
pub fn file_name(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    name.truncate(LONGEST_FILE_NAME);
    if name.is_empty() { "unnamed".into() } else { name.to_lowercase() }
}

/// One word for a POSIX shell, quoted if need be.
pub fn shell_word(word: &str) -> String {
    let plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./,:=+@%".contains(letter);
    if !word.is_empty() && word.chars().all(plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// `1 run`, `2 runs`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_each_word_back_unchanged() {
        for word in ["plain", "", "a b", "it's", "$HOME `id` \\ \"q\"", "*", "~", "two\nlines"] {
            let script = format!("printf %s {}", shell_word(word));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), word);
        }
    }

    #[test]
    fn file_names_stay_in_their_folder() {
        assert_eq!(file_name("../../Etc/pass wd"), "etc-pass-wd");
        assert_eq!(file_name("/.."), "unnamed");
        assert_eq!(file_name(&"x".repeat(999)).len(), LONGEST_FILE_NAME);
    }
}
