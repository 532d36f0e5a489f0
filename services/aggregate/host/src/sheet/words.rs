//! What a series publishes and protects, in words.

use samovar_aggregate_mechanism::Budget;
use samovar_aggregate_mechanism::series::{Cost, Every, Plan};
use samovar_command::text::{count, significant};

/// `values` names what is summed, and `keys` what the keys are, if there are any.
pub fn published(plan: &Plan, values: &str, every: Option<Every>, keys: Option<&str>) -> String {
    let wanted = plan.statistics();
    let of_values = plan.bounds().map(|[low, high]| {
        let names = [wanted.sum.then_some("sum"), wanted.mean.then_some("mean")];
        let names = Vec::from_iter(names.into_iter().flatten()).join(" and ");
        format!("the {names} of {values} clipped to [{low}, {high}]")
    });
    let what = Vec::from_iter(
        wanted.count.then(|| "the count of rows".into()).into_iter().chain(of_values),
    )
    .join(" and ");
    let groups =
        Vec::from_iter(every.map(|it| it.to_string()).into_iter().chain(keys.map(String::from)))
            .join(" and each ");
    format!(
        "This gives {what}{}{groups}, with noise.",
        if groups.is_empty() { "" } else { " for each " }
    )
}

/// `person` says how one person is told from another.
pub fn guarantee(plan: &Plan, cost: Cost, person: &str) -> String {
    let budget = match plan.budget() {
        Budget::Approximate { epsilon, delta } => {
            format!("epsilon {epsilon} and delta {delta:e} (rho {})", significant(cost.rho))
        }
        Budget::Rho(rho) => format!("rho {rho} and delta {:.1e}", cost.delta + cost.distance),
    };
    format!(
        "The figures protect whether any one person is in the data at all, and all their rows, at {budget}. \
         A person is {person}, and counts with at most {}.",
        count(plan.max_rows() as usize, "row")
    )
}
