//! `samovar inspect`.

use std::fmt;

use samovar_command::text::one_line;
use samovar_command::{Result, print};
use samovar_image::code::Hardening;
use samovar_image::{Image, Size};
use serde_json::{Value, json};

use super::additions::Additions;
use super::image_options::ImageOptions;

/// Longer lists are whole only in JSON.
const MOST_ROWS: usize = 12;

#[derive(clap::Args)]
pub struct InspectArgs {
    #[command(flatten)]
    image: ImageOptions,
    /// Lay an ELF out as a debug image
    #[arg(long)]
    debug: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl InspectArgs {
    pub fn run(self) -> Result<()> {
        let (image, signed) = self.image.open(|settings| {
            settings.debug = self.debug;
            Ok(())
        })?;
        let description = Description::new(&image, signed);
        print(if self.json {
            format!("{:#}", description.to_json())
        } else {
            description.to_string()
        });
        Ok(())
    }
}

/// An image's identity and limits, for people or for programs.
pub struct Description<'a> {
    image: &'a Image,
    signed: bool,
    /// The function that holds each of the survey's illegal instructions.
    functions: Vec<Option<String>>,
    /// In an image that is hardened in part, the functions that are not.
    unhardened: Vec<String>,
    additions: Additions,
    warnings: Vec<String>,
}

impl<'a> Description<'a> {
    pub fn new(image: &'a Image, signed: bool) -> Self {
        let (survey, symbols) = (image.survey(), image.symbols());
        let functions =
            survey.illegal.iter().map(|it| symbols.as_ref()?.function(it.offset)).collect();
        let bare = survey.bare_returns.iter().filter(|_| survey.hardening() == Hardening::Partial);
        let mut unhardened = Vec::from_iter(bare.filter_map(|it| symbols.as_ref()?.function(*it)));
        unhardened.dedup();
        let warnings = [
            image.check_instructions_allowed().err().map(|error| error.to_string()),
            samovar_host::cpu::Model::current().lvi_warning(survey.hardening()).map(String::from),
            (signed && !image.runtime().debug && image.signature().allows_debug()).then(|| {
                "the signature lets a host launch this image for debugging; check for that in its quotes".into()
            }),
        ];
        Self {
            image,
            signed,
            functions,
            unhardened,
            additions: Additions::of(image),
            warnings: warnings.into_iter().flatten().collect(),
        }
    }

    fn to_json(&self) -> Value {
        let (image, signature) = (self.image, self.signed.then(|| self.image.signature()));
        let illegal = image.survey().illegal.iter().zip(&self.functions).map(|(it, function)| {
            json!({"instruction": it.name, "offset": it.offset, "function": function, "sgx1_only": it.sgx1_only})
        });
        json!({
            "mrenclave": hex::encode(image.mrenclave()),
            "mrsigner": signature.map(|it| hex::encode(it.mrsigner())),
            "built_in_signer": signature.map(|it| it.is_built_in()),
            "product_id": signature.map(|it| it.product().id),
            "svn": signature.map(|it| it.product().svn),
            "xfrm": signature.map(|it| it.sigstruct().attributes.xfrm),
            "enclave_size": image.layout().size,
            "committed_size": image.layout().committed(),
            "heap_size": image.heap_size(),
            "stack_size": image.stack_size(),
            "threads": image.threads().len(),
            "debug": image.runtime().debug,
            "hardening": image.survey().hardening().to_string(),
            "unhardened_functions": self.unhardened,
            "runner": if self.additions.needs.is_empty() { "any" } else { "samovar" },
            "needs": self.additions.needs,
            "substituted": self.additions.substituted,
            "declared": self.additions.declared,
            "illegal_instructions": illegal.collect::<Vec<_>>(),
            "warnings": self.warnings,
        })
    }
}

impl fmt::Display for Description<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (image, signature) = (self.image, self.image.signature());
        let mut rows = vec![("MRENCLAVE", hex::encode(image.mrenclave()))];
        if self.signed {
            let note =
                if signature.is_built_in() { " (the built-in key, which is public)" } else { "" };
            rows.extend([
                ("MRSIGNER", hex::encode(signature.mrsigner()) + note),
                (
                    "product",
                    format!(
                        "id {}, security version {}",
                        signature.product().id,
                        signature.product().svn
                    ),
                ),
                ("XFRM", format!("{:#x}", signature.sigstruct().attributes.xfrm)),
            ]);
        } else {
            rows.push((
                "MRSIGNER",
                "none: it is not signed, so `run` uses the built-in key".into(),
            ));
        }
        let hardening = match image.survey().hardening() {
            Hardening::Lvi => "lvi",
            Hardening::Partial => "partial: some of its code is not hardened against LVI",
            Hardening::None => "none: for CPUs that LVI does not affect, such as SGX2 servers",
        };
        rows.extend([
            (
                "size",
                format!(
                    "{} committed, in a range of {}",
                    Size(image.layout().committed()),
                    Size(image.layout().size)
                ),
            ),
            ("heap", Size(image.heap_size()).to_string()),
            ("stack", format!("{} for each thread", Size(image.stack_size()))),
            ("threads", image.threads().len().to_string()),
            ("debug", if image.runtime().debug { "yes: it keeps no secret" } else { "no" }.into()),
            ("hardening", hardening.into()),
        ]);
        let Additions { needs, substituted, declared } = &self.additions;
        let mut list = |name, lines: Vec<&String>| {
            rows.extend(lines.iter().take(MOST_ROWS).map(|it| (name, one_line(it))));
            rows.extend(
                (lines.len() > MOST_ROWS)
                    .then(|| (name, format!("and {} more in --json", lines.len() - MOST_ROWS))),
            );
        };
        list("unhardened", self.unhardened.iter().collect());
        list("declared", declared.iter().collect());
        list("patched", substituted.iter().collect());
        rows.push((
            "runner",
            match Vec::from_iter(needs.iter().map(String::as_str)).join(", ") {
                needs if needs.is_empty() => {
                    "any: it needs none of Samovar's additions to Fortanix's ABI".into()
                }
                needs => format!("Samovar's, for {needs}"),
            },
        ));
        for (illegal, function) in image.survey().illegal.iter().zip(&self.functions) {
            let function =
                function.as_deref().map_or("a function that --symbols would name".into(), one_line);
            let on = if illegal.sgx1_only { "SGX1 CPUs" } else { "SGX" };
            rows.push((
                "illegal",
                format!(
                    "{} at {:#x} in {function}: it faults on {on} if it runs",
                    illegal.name, illegal.offset
                ),
            ));
        }
        rows.extend(self.warnings.iter().map(|warning| ("warning", warning.clone())));
        let lines: Vec<_> =
            rows.iter().map(|(name, value)| format!("{name:<10} {value}")).collect();
        f.write_str(&lines.join("\n"))
    }
}
