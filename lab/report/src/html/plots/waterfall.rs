//! A time's stages, each starting where the one before it ends.

use maud::html;
use samovar_chart::axis::Axis;
use samovar_chart::frame::{Extent, Key, Plot, Strip};
use samovar_chart::shapes::{bar, colour, hinted, line, nudged_text, shortened, text_width};
use samovar_results::{Results, text};
use samovar_results::{Stages, distinct, stages};

use crate::export::provenance;

const ROW_HEIGHT: f64 = 19.0;
const LONGEST_NAME: usize = 60;

pub(super) fn plots(results: &Results, suite: &str) -> Vec<Plot> {
    stages(results, suite).iter().map(|stages| plot(results, stages)).collect()
}

fn plot(results: &Results, Stages { whole, parts }: &Stages) -> Plot {
    let names: Vec<_> = parts.iter().map(|it| shortened(&it.name, LONGEST_NAME)).collect();
    let left = names.iter().map(|it| text_width(it)).fold(0.0, f64::max) + 8.0;
    let axis = Axis::linear([whole.median, parts.iter().map(|it| it.net.median).sum()]);
    // Stages whose names end alike have one colour.
    let kind = |name: &str| name.rsplit_once(": ").map(|it| it.1.to_owned());
    let kinds = distinct(parts.iter().map(|it| kind(&it.name)));
    let (end, mut done) = (axis.position(whole.median), 0.0);
    let row = |(stage, name): (&samovar_results::Stage, &String)| {
        let (start, y) = (axis.position(done), ROW_HEIGHT / 2.0);
        done += stage.net.median;
        let series = kinds.iter().position(|it| *it == kind(&stage.name)).unwrap_or(0);
        let [net, raw] = [stage.net, stage.raw].map(|it| text::quantity(it.median, "s"));
        let drawing = html! {
            (nudged_text(0.0, -left, y + 4.0, "", name))
            (line((end, 0.0), (end, ROW_HEIGHT), "ideal"))
            (bar(start, axis.position(done), y, 13.0, &format!("solid {}", colour(series))))
            (nudged_text(1.0, 70.0, y + 4.0, "end", &net))
        };
        Strip {
            height: ROW_HEIGHT,
            drawing: hinted(&format!("{net}; with its probes, {raw}"), drawing),
        }
    };
    let reading = "Each stage's median, less what its probes were found to cost.".to_owned();
    Plot {
        name: format!("{}-{}-{}-stages", whole.suite, whole.case, whole.variant),
        title: format!("The stages of {} on {}", whole.id(), whole.variant),
        caption: [vec![reading], provenance(results, [*whole])].concat(),
        keys: vec![Key::stroke(
            "ideal",
            format!("the whole, {}", text::quantity(whole.median, "s")),
        )],
        extent: Extent { left, right: 72.0, least_width: f64::max(560.0, left + 260.0) },
        wide: true,
        strips: parts.iter().zip(&names).map(row).collect(),
    }
}
