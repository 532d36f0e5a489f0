//! Finds JSON objects among log lines, and forgives what the originals get wrong.

use samovar_command::decoding::legible;
use serde_json::Value;

use super::{Parsed, bounds};

const MARKER: &str = "== Benchmark Summary ==";

/// Finds every object of results that starts a line or follows the summary's marker. An object with
/// none of `telling_keys` is a log line.
pub(super) fn objects(text: &str, telling_keys: &[&str]) -> Parsed<Vec<Value>> {
    let mut objects = Vec::new();
    let (mut offset, mut resume, mut passed_over) = (0, 0, 0);
    let mut bounds = bounds::Json::default();
    for (lines_before, line) in text.split_inclusive('\n').enumerate() {
        let content = line.split_once(MARKER).map_or(line, |(_, rest)| rest);
        let content = content.trim_start_matches(|at: char| at.is_whitespace() || at == '\0');
        offset += line.len();
        let start = offset - content.len();
        let opens = |rest: &str| rest.trim_start().starts_with(['"', '/']);
        if start < resume || !content.starts_with('{') || !opens(&text[start + 1..]) {
            continue;
        }
        let (object, length) = repaired_object(&text[start..]);
        if !telling_keys.iter().any(|key| object.contains(&format!("\"{key}\""))) {
            // A log line may be unfinished, so the lines within it get their turn, but not for ever.
            passed_over += length;
            if passed_over > 4 * text.len() {
                resume = start + length;
            }
            continue;
        }
        bounds.admit(&object)?;
        resume = start + length;
        objects.push(serde_json::from_str(&object).map_err(|error| {
            let line = lines_before + error.line();
            let damaged = object.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            if let Err(why) = legible(damaged) {
                return format!("line {line}: {why}");
            }
            match error.is_eof() {
                true => format!("its JSON is cut short at line {line}; copy the whole file again"),
                false => format!("its JSON is damaged at line {line}; mend it or copy it again"),
            }
        })?);
    }
    Ok(objects)
}

/// Refuses an object with a key that could not be decoded, as its member would pass for absent.
pub(super) fn check_legible_keys(value: &Value) -> Parsed<()> {
    match value {
        Value::Array(items) => items.iter().try_for_each(check_legible_keys),
        Value::Object(members) => members.iter().try_for_each(|(key, member)| {
            legible(key).map_err(|why| format!("the key {key:?}: {why}"))?;
            check_legible_keys(member)
        }),
        _ => Ok(()),
    }
}

/// The object at the start of `text`, and its length there. Comments and commas before a closing
/// bracket are dropped, and a member's decimal comma, from Java in some locales, becomes a point.
fn repaired_object(text: &str) -> (String, usize) {
    let mut object = String::new();
    let mut open = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => rest.find("*/").map_or(rest.len(), |end| end + 2),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        let digit = |character: char| character.is_ascii_digit();
        match first {
            '/' if length > 1 => object.extend(token.matches('\n')),
            ',' if open.last() == Some(&'{')
                && object.ends_with(digit)
                && rest.starts_with(digit) =>
            {
                object.push('.');
            }
            '{' | '[' => {
                open.push(first);
                object.push(first);
            }
            '}' | ']' => {
                if let Some(before) = object.trim_end().strip_suffix(',') {
                    object.remove(before.len());
                }
                object.push(first);
                open.pop();
                if open.is_empty() {
                    break;
                }
            }
            _ => object.push_str(token),
        }
    }
    (object, text.len() - rest.len())
}

/// The length of the string at the start of `text`, with its quotes. It ends with its line.
fn string_length(text: &str) -> usize {
    let mut escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'\n' || byte == b'"' && !escaped {
            return index + 1;
        }
        escaped = byte == b'\\' && !escaped;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn objects(text: &str) -> Parsed<Vec<Value>> {
        super::objects(text, &["variants"])
    }

    #[test]
    fn repairs_leave_strings_and_arrays_alone() {
        let text = "{\"level\": \"info\"}\n{\"variants\": [1,2,], // note\n\
                    \"a\": 0,5, \"b\": \"1,2,} \\\" //\",\n}\nBUILD SUCCESS";
        let expected = json!({"variants": [1, 2], "a": 0.5, "b": "1,2,} \" //"});
        assert_eq!(objects(text).unwrap(), [expected]);
    }

    #[test]
    fn errors_count_lines_from_the_top_of_the_file() {
        assert!(objects("log\n{\n\"variants\": [").unwrap_err().contains("cut short at line 3"));
        assert!(objects("log\n{\n\"variants\": ?}").unwrap_err().contains("damaged at line 3"));
    }
}
