//! `report.html`: one page that needs no network and no script, and each of its plots as SVG.

mod opening;
mod page;
mod plots;
mod prose;
mod section;

use std::collections::HashSet;

pub use plots::sweep_plots;

use samovar_command::{Output, Result};
use samovar_results::{Results, text};

use crate::summary::summaries;

/// Writes the page, and the plots in `plots/`.
pub(crate) fn write(results: &Results, output: &Output) -> Result<()> {
    let overview = plots::overview(results);
    let section = |(index, summary)| section::Section::new(results, summary, index);
    let sections: Vec<_> = summaries(results).into_iter().enumerate().map(section).collect();
    output.write("report.html", page::render(results, &overview, &sections).into_string())?;

    remove_earlier_plots(output);
    let mut taken = HashSet::new();
    for plot in overview.iter().chain(sections.iter().flat_map(|section| &section.plots)) {
        let stem = text::file_name(&plot.name);
        let mut name = stem.clone();
        for copy in 2.. {
            if taken.insert(name.clone()) {
                break;
            }
            name = format!("{stem}-{copy}");
        }
        output.write(format!("plots/{name}.svg"), plot.standalone().into_string())?;
    }
    Ok(())
}

/// The plots of the report that was just replaced would pass for new ones. Other files stay.
fn remove_earlier_plots(output: &Output) {
    for entry in std::fs::read_dir(output.path().join("plots")).into_iter().flatten().flatten() {
        let path = entry.path();
        let is_svg = path.is_file() && path.extension().is_some_and(|ending| ending == "svg");
        if is_svg
            && std::fs::read_to_string(&path).is_ok_and(|svg| svg.starts_with(plots::FILE_START))
        {
            let _ = std::fs::remove_file(path);
        }
    }
}
