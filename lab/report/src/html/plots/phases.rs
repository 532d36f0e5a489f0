//! Each variant's phases end to end, under its headline time on the same scale.

use maud::{Markup, html};
use samovar_chart::axis::Axis;
use samovar_chart::frame::{Extent, Key, Plot, Strip};
use samovar_chart::shapes::{COLOURS, bar, colour, hinted, shared_bar};
use samovar_results::{Phases, grouped, phases};
use samovar_results::{Results, text};

use super::{VALUE_WIDTH, value};
use crate::export::provenance;

pub(super) fn plot(results: &Results, suite: &str) -> Option<Plot> {
    let all = phases(results, suite);
    let headline = all.first()?.headline.metric.replace('_', " ");
    let by_name = grouped(all.iter().flat_map(|it| &it.parts), |part| part.0.as_str());
    let mut names: Vec<(_, f64)> =
        by_name.iter().map(|(name, parts)| (*name, parts.iter().map(|it| it.1).sum())).collect();
    names.sort_by(|one, other| other.1.total_cmp(&one.1));
    let coloured: Vec<_> = names.iter().take(COLOURS).map(|it| it.0).collect();

    let axis = Axis::linear(all.iter().flat_map(|it| [it.total(), it.headline.median]));
    let strips = |phases: &Phases| {
        let heading = format!("{}: {}", phases.headline.variant, phases.headline.id());
        [Strip::Words(heading, "heading"), Strip::Drawing(row(phases, &coloured, axis), 38.0)]
    };
    let mut keys = vec![Key::block("sample", &headline)];
    keys.extend(coloured.iter().map(|name| Key::block(&class(name, &coloured), name)));
    keys.extend((names.len() > COLOURS).then(|| Key::block("margin", "other phases")));
    keys.extend(all.iter().any(|it| it.headline.modelled_share > 0.0).then(Key::modelled));
    let reading =
        format!("The thin bar is the median of {headline}, and the thick one its phases.");
    Some(Plot {
        name: format!("{suite}-phases"),
        title: "Time by phase".into(),
        caption: [vec![reading], provenance(results, all.iter().map(|it| it.headline))].concat(),
        keys,
        extent: Extent { left: 0.0, right: VALUE_WIDTH, least_width: 0.0 },
        wide: true,
        strips: all.iter().flat_map(strips).collect(),
    })
}

fn class(name: &str, coloured: &[&str]) -> String {
    let series = coloured.iter().position(|it| *it == name);
    series.map_or("margin".into(), |series| format!("fill {}", colour(series)))
}

fn row(phases: &Phases, coloured: &[&str], axis: Axis) -> Markup {
    let Phases { headline, parts } = phases;
    let mut parts: Vec<_> = parts.iter().collect();
    parts.sort_by_key(|part| coloured.iter().position(|it| *it == part.0).unwrap_or(COLOURS));
    let mut done = 0.0;
    let segment = |(name, seconds): &(String, f64)| {
        done += seconds;
        let [start, end] = [done - seconds, done].map(|it| axis.position(it));
        let hint = format!("{name}: {}", text::quantity(*seconds, "s"));
        hinted(&hint, bar(start, end, 26.0, 16.0, &class(name, coloured)))
    };
    html! {
        (shared_bar([0.0, axis.position(headline.median)], headline.modelled_share, 9.0, 6.0, "sample"))
        (value(13.0, "", &text::quantity(headline.median, "s")))
        @for segment in parts.into_iter().map(segment) { (segment) }
        (value(31.0, "", &text::quantity(phases.total(), "s")))
    }
}
