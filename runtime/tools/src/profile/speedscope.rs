//! A profile in speedscope's own format, whose schema is at `$schema` below.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Profile;

impl Profile {
    /// Every sampled stack with its processor time, and with all of the library's frames.
    pub fn speedscope(&self, name: &str) -> Value {
        let (mut frames, mut known) = (Vec::new(), HashMap::new());
        let mut index =
            |name: &str, location: Option<&str>| {
                let file = location.and_then(|it| it.rsplit_once(':')).map(|it| it.0);
                *known.entry((name.to_owned(), file.map(String::from))).or_insert_with(|| {
                    frames.push(file.map_or(
                        json!({ "name": name }),
                        |file| json!({ "name": name, "file": file }),
                    ));
                    frames.len() - 1
                })
            };
        let mut samples = Vec::new();
        for slice in &self.slices {
            let outermost_first = slice.stack.frames.iter().rev();
            let mut stack: Vec<_> =
                outermost_first.map(|it| index(&it.function, it.location.as_deref())).collect();
            stack.extend(
                slice
                    .leaf()
                    .or(stack.is_empty().then(|| slice.stack.caller().into()))
                    .map(|it| index(&it, None)),
            );
            samples.push(stack);
        }
        json!({
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "exporter": "samovar",
            "name": name,
            "shared": { "frames": frames },
            "profiles": [{
                "type": "sampled",
                "name": format!("{name}: processor time on {}", self.backend),
                "unit": "seconds",
                "startValue": 0,
                "endValue": self.time.seconds,
                "samples": samples,
                "weights": Vec::from_iter(self.slices.iter().map(|it| it.seconds)),
            }],
        })
    }
}
