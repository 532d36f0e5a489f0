//! The fields of one object, with errors that say where it is.

use std::fmt::Display;

use serde_json::{Map, Value};
use zeroize::Zeroizing;

use super::{nearest, unknown};

pub(super) type Read<T> = Result<T, String>;

/// Each entry of a list is compared with those before it.
const MOST_ENTRIES: usize = 10_000;

/// A board's key, or a vendor's.
pub type Secret = Zeroizing<Vec<u8>>;

/// Reads a key from its hexadecimal digits.
pub fn secret(digits: &str) -> Result<Secret, &'static str> {
    hex::decode(digits.trim())
        .map(Zeroizing::new)
        .or(Err("give pairs of hexadecimal digits, in quotes"))
}

/// JSON, or else YAML, in which `on`, `no` and their like stay text, as they may be names.
/// `path` says which of the two a mistake is reported in.
pub fn parse(text: &str, path: &std::path::Path) -> Read<Value> {
    let is_json = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
    serde_json::from_str(text).or_else(|as_json| {
        let options = serde_saphyr::options! { strict_booleans: true };
        serde_saphyr::from_str_with_options(text, options).map_err(|as_yaml| {
            match is_json || text.trim_start().starts_with('{') {
                true => format!("{as_json}; mend the JSON there"),
                false => format!(
                    "{}; mend the YAML there",
                    as_yaml.to_string().lines().next().unwrap_or_default()
                ),
            }
        })
    })
}

pub(super) struct Fields<'a> {
    /// Such as `nodes[2].`
    place: String,
    all: &'a Map<String, Value>,
}

impl<'a> Fields<'a> {
    pub fn top(value: &'a Value) -> Read<Self> {
        let all =
            value.as_object().ok_or("it is no descriptor; give one with `nodes` and `modules`")?;
        Ok(Self { place: String::new(), all })
    }

    pub fn fault(&self, field: &str, cause: impl Display) -> String {
        format!("{}{field}: {cause}", self.place)
    }

    /// A message for each field that is not among the words of `known`.
    pub fn strangers(&self, known: &'static str) -> impl Iterator<Item = String> {
        let known: Vec<_> = known.split_whitespace().collect();
        let strangers: Vec<_> =
            self.all.keys().filter(|it| !known.contains(&it.as_str())).collect();
        strangers.into_iter().map(move |it| self.fault(it, unknown("field", it, &known)))
    }

    /// The value of `read`, which must be there.
    pub fn need<T>(&self, field: &str, read: impl Fn(&Self, &str) -> Read<Option<T>>) -> Read<T> {
        read(self, field)?.ok_or_else(|| {
            let others: Vec<_> = self.all.keys().filter(|it| *it != field).collect();
            match nearest(field, &others) {
                Some(near) => {
                    self.fault(field, format!("it is missing; is {near:?} meant to be {field:?}?"))
                }
                None => self.fault(field, "it is missing; add it"),
            }
        })
    }

    fn get<T>(
        &self,
        field: &str,
        wanted: &str,
        read: impl Fn(&'a Value) -> Option<T>,
    ) -> Read<Option<T>> {
        let value = self.all.get(field).filter(|it| !it.is_null());
        value
            .map(|it| read(it).ok_or_else(|| self.fault(field, format!("give {wanted}"))))
            .transpose()
    }

    /// A name. An endpoint's may be a number.
    pub fn text(&self, field: &str) -> Read<Option<String>> {
        self.get(field, "a name, on one line", |value| match value {
            Value::String(text) => Some(text.trim().to_owned())
                .filter(|it| !it.is_empty() && !it.contains(char::is_control)),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        })
    }

    /// A path, unless it is empty.
    pub fn path(&self, field: &str) -> Read<Option<std::path::PathBuf>> {
        Ok(self.get(field, "a path", Value::as_str)?.filter(|it| !it.is_empty()).map(Into::into))
    }

    pub fn texts(&self, field: &str) -> Read<Vec<String>> {
        let each = |value: &Value| {
            value.as_array()?.iter().map(|it| it.as_str().map(String::from)).collect()
        };
        Ok(self.get(field, "a list of names", each)?.unwrap_or_default())
    }

    pub fn number<T: TryFrom<u64>>(&self, field: &str) -> Read<Option<T>> {
        let wanted = format!("a whole number below 2^{}", 8 * size_of::<T>());
        let whole = |value: &Value| match value {
            Value::String(text) => text.trim().parse().ok(),
            other => other.as_u64().or_else(|| other.as_f64()?.to_string().parse().ok()),
        };
        self.get(field, &wanted, |value| whole(value)?.try_into().ok())
    }

    pub fn flag(&self, field: &str) -> Read<bool> {
        let read = |value: &Value| match value.as_str().map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "y" | "on") => Some(true),
            Some("false" | "no" | "n" | "off") => Some(false),
            _ => value.as_bool(),
        };
        Ok(self.get(field, "true or false", read)?.unwrap_or(false))
    }

    /// One of `choices`, in any letter case.
    pub fn choice<T: Copy>(&self, field: &str, choices: &[(&str, T)]) -> Read<T> {
        let name = self.need(field, Self::text)?;
        let found = choices.iter().find(|it| it.0.eq_ignore_ascii_case(&name)).map(|it| it.1);
        found.ok_or_else(|| self.fault(field, unknown(field, &name, choices.iter().map(|it| it.0))))
    }

    pub fn list(&self, field: &str) -> Read<Option<Vec<Self>>> {
        let Some(items) = self.get(field, "a list", Value::as_array)? else { return Ok(None) };
        if items.len() > MOST_ENTRIES {
            let cause = format!("it has over {MOST_ENTRIES} entries; split the application");
            return Err(self.fault(field, cause));
        }
        let item = |(at, item): (usize, &'a Value)| {
            let all = item
                .as_object()
                .ok_or_else(|| format!("{field}[{at}]: give an object with fields"))?;
            Ok(Self { place: format!("{field}[{at}]."), all })
        };
        items.iter().enumerate().map(item).collect::<Read<_>>().map(Some)
    }
}
