//! A time's stages, each starting where the one before it ends.

use maud::html;
use samovar_chart::axis::Axis;
use samovar_chart::frame::{Extent, Key, Plot, Strip};
use samovar_chart::shapes::{colour, hinted, line, shared_bar, shortened, text_width};
use samovar_results::{Results, text};
use samovar_results::{Stages, distinct, stages};

use super::{VALUE_WIDTH, value};
use crate::export::provenance;

const ROW_HEIGHT: f64 = 19.0;
const LONGEST_NAME: usize = 48;

pub(super) fn plots(results: &Results, suite: &str) -> Vec<Plot> {
    stages(results, suite).iter().map(|stages| plot(results, stages)).collect()
}

fn plot(results: &Results, Stages { whole, parts }: &Stages) -> Plot {
    let widths = parts.iter().map(|it| text_width(&shortened(&it.name, LONGEST_NAME)));
    let left = widths.fold(0.0, f64::max) + 8.0;
    let axis = Axis::linear([whole.median, parts.iter().map(|it| it.net.median).sum()]);
    // Stages whose names end alike have one colour.
    let kind = |name: &str| name.rsplit_once(": ").map(|it| it.1.to_owned());
    let kinds = distinct(parts.iter().map(|it| kind(&it.name)));
    let (end, mut done) = (axis.position(whole.median), 0.0);
    let row = |stage: &samovar_results::Stage| {
        let (start, y) = (axis.position(done), ROW_HEIGHT / 2.0);
        done += stage.net.median;
        let series = kinds.iter().position(|it| *it == kind(&stage.name)).unwrap_or(0);
        let [net, raw] = [stage.net, stage.raw].map(|it| text::quantity(it.median, "s"));
        let (span, class) = ([start, axis.position(done)], format!("solid {}", colour(series)));
        let drawing = html! {
            (line((end, 0.0), (end, ROW_HEIGHT), "ideal"))
            (shared_bar(span, stage.net.modelled_share, y, 13.0, &class))
            (value(y + 4.0, "", &net))
        };
        let drawing = hinted(&format!("{net}; with its probes, {raw}"), drawing);
        Strip::Labelled(stage.name.clone(), drawing, ROW_HEIGHT)
    };
    let mut keys =
        vec![Key::stroke("ideal", format!("the whole, {}", text::quantity(whole.median, "s")))];
    keys.extend((whole.modelled_share > 0.0).then(Key::modelled));
    let reading = "Each stage's median, less what its probes were found to cost.".to_owned();
    Plot {
        name: format!("{}-{}-{}-stages", whole.suite, whole.case, whole.variant),
        title: format!("The stages of {} on {}", whole.id(), whole.variant),
        caption: [vec![reading], provenance(results, [*whole])].concat(),
        keys,
        extent: Extent { left, right: VALUE_WIDTH, least_width: 0.0 },
        wide: true,
        strips: parts.iter().map(row).collect(),
    }
}
