//! The log: one JSON object to a line, on standard error.

use std::fmt::Write as _;
use std::io::{self, Write};

use samovar_abi::batch::{Level, Time};
use serde_json::Value;

const OWN: [&str; 3] = ["time", "level", "message"];

pub(crate) fn write(time: Time, level: Level, message: &str, fields: &[(&str, &str)]) {
    let _ = io::stderr().write_all(line(time, level, message, fields).as_bytes());
}

fn line(time: Time, level: Level, message: &str, fields: &[(&str, &str)]) -> String {
    let (seconds, micros) = (time.seconds(), time.0 / 1000 % 1_000_000);
    let (level, message) = (format!("{level:?}").to_lowercase(), Value::from(message));
    let mut line =
        format!(r#"{{"time":{seconds}.{micros:06},"level":"{level}","message":{message}"#);
    for (name, value) in fields.iter().filter(|(name, _)| !OWN.contains(name)) {
        let _ = write!(line, ",{}:{}", Value::from(*name), Value::from(*value));
    }
    line + "}\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_text_on_one_line() {
        let fields = [("who", "\"}\n{\"level\":\"error\""), ("level", "error")];
        let line = line(Time(1_000_002_000), Level::Info, "a\nb", &fields);
        assert_eq!(line.lines().count(), 1);
        let expected = serde_json::json!({
            "time": 1.000_002, "level": "info", "message": "a\nb", "who": fields[0].1,
        });
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), expected);
    }
}
