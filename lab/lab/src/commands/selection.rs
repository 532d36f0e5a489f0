//! Narrows the suites' cases to those that the user asked for.

use super::BenchArgs;
use crate::results::{Skipped, distinct};
use crate::run::Planned;
use crate::text::Table;
use crate::{Error, Result, text};

/// Applies `--case` and `--on`. With `only_headlines`, and no `--case`, the rest is left out.
pub(super) fn select(
    mut plan: Vec<Planned>,
    arguments: &BenchArgs,
    only_headlines: bool,
    unavailable: &[Skipped],
) -> Result<Vec<Planned>> {
    check_distinct(&plan)?;
    let cases = distinct(plan.iter().map(|planned| planned.case.id.case.as_str()));
    check_names("case", &arguments.case, &cases)?;
    plan.retain(|planned| match arguments.case.is_empty() {
        true => planned.case.headline || !only_headlines,
        false => arguments.case.contains(&planned.case.id.case),
    });

    let variants = plan.iter().flat_map(|planned| &planned.case.variants);
    let variants = distinct(variants.map(|variant| variant.name.as_str()));
    if let Some(missing) = unavailable.iter().find(|missing| arguments.on.contains(&missing.what)) {
        let Skipped { what, why, .. } = missing;
        return Err(Error::usage(format!("cannot run on {what}: {why}")));
    }
    check_names("variant", &arguments.on, &variants)?;
    for planned in &mut plan {
        let wanted = |name| arguments.on.is_empty() || arguments.on.contains(&name);
        planned.case.variants.retain(|variant| wanted(variant.name.clone()));
    }
    plan.retain(|planned| !planned.case.variants.is_empty());
    Ok(plan)
}

fn check_names(kind: &str, asked: &[String], valid: &[&str]) -> Result<()> {
    match asked.iter().find(|name| !valid.contains(&name.as_str())) {
        None => Ok(()),
        Some(unknown) => {
            let valid = text::one_line(&valid.join(", "));
            Err(Error::usage(format!("there is no {kind} {unknown:?}; choose from {valid}")))
        }
    }
}

/// Two figures under one name could not be told apart in the results.
fn check_distinct(plan: &[Planned]) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for Planned { suite, case } in plan {
        for variant in &case.variants {
            let name = case.id.label(suite, &variant.name);
            if !seen.insert(name.clone()) {
                return Err(Error::usage(format!("{name:?} is named twice; name each once")));
            }
        }
    }
    Ok(())
}

/// The table of `--list`.
pub(super) fn listing(plan: &[Planned]) -> Table {
    let mut table = Table::new(["suite", "case", "parameters", "variants", ""]);
    for Planned { suite, case } in plan {
        let variants: Vec<_> = case.variants.iter().map(|variant| variant.name.as_str()).collect();
        let mark = if case.headline { "headline" } else { "" };
        table.row([
            suite,
            &*case.id.case,
            &text::params(&case.id.params),
            &variants.join(", "),
            mark,
        ]);
    }
    table.without_empty_columns()
}
