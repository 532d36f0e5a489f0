//! A profile for the terminal.

use std::fmt;

use samovar_command::text::{Table, count, one_line, percent, quantity};
use samovar_image::Size;

use super::{Exits, Profile, Spent, Time};

const MOST_ROWS: usize = 12;
const LONGEST_NAME: usize = 44;

fn seconds(value: f64) -> String {
    quantity(value, "s")
}

fn name(name: &str) -> String {
    let name = one_line(name);
    match name.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

fn exits(heading: &str, groups: &[Exits]) -> Table {
    let mut table =
        Table::new([heading, "exits", "bytes in", "bytes out", "in the host", "transitions"]);
    for group in groups.iter().take(MOST_ROWS) {
        let counts = [group.exits, group.bytes_in, group.bytes_out].map(|count| count.to_string());
        let times = [group.host_seconds, group.modelled_seconds].map(seconds);
        table.row([name(&group.name)].into_iter().chain(counts).chain(times));
    }
    if groups.len() > MOST_ROWS {
        table.row([format!("({} more in --json)", groups.len() - MOST_ROWS)]);
    }
    table
}

fn spent(heading: &str, groups: &[Spent], whole: f64, shorten: fn(&str) -> String) -> Table {
    let mut table = Table::new([heading, "processor time", "share", "of that, at LVI fences"]);
    for group in groups.iter().take(MOST_ROWS) {
        let fences = (group.lvi_seconds > 0.0).then(|| seconds(group.lvi_seconds));
        table.row([
            shorten(&group.name),
            seconds(group.seconds),
            percent(group.seconds / whole),
            fences.unwrap_or_default(),
        ]);
    }
    if groups.len() > MOST_ROWS {
        table.row([format!("({} more in --json)", groups.len() - MOST_ROWS)]);
    }
    table.without_empty_columns()
}

/// The end of a path, or of a library function's name, says the most.
fn ending(name: &str) -> String {
    let name = one_line(name);
    match name.char_indices().nth_back(LONGEST_NAME) {
        Some((start, _)) if start > 0 => format!("…{}", &name[start..]),
        _ => name,
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.by_kind.is_empty() {
            return writeln!(
                f,
                "It has no samples of processor time: they take a run of some milliseconds on `sim`."
            );
        }
        let samples = count(self.samples.try_into().unwrap_or(usize::MAX), "sample");
        writeln!(f, "Where the processor time went (measured, with {samples} in the enclave):")?;
        writeln!(f, "{}", spent("kind of work", &self.by_kind, self.seconds, name))?;
        writeln!(
            f,
            "{}",
            spent(
                "your function, with what it calls in std",
                &self.by_function,
                self.seconds,
                name
            )
        )?;
        writeln!(
            f,
            "{}",
            spent("running function", &self.by_running_function, self.seconds, ending)
        )?;
        match self.by_line.is_empty() {
            true => writeln!(
                f,
                "For lines, build with `debug = \"line-tables-only\"` in cargo's profile."
            ),
            false => write!(f, "{}", spent("line", &self.by_line, self.seconds, ending)),
        }
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.backend == "sim" { "in the simulator" } else { "on SGX" };
        writeln!(
            f,
            "Measured {place}: {} exits in {} of processor time.",
            self.total.exits,
            seconds(self.measured_seconds)
        )?;
        writeln!(
            f,
            "Modelled for hardware: transitions take {}, or {} of the run, at {} each (cost model `{}`).\n",
            seconds(self.modelled_transition_seconds),
            percent(self.modelled_transition_share),
            seconds(self.cost_model.round_trip_ns / 1e9),
            one_line(&self.cost_model.name)
        )?;
        writeln!(
            f,
            "{}\nWhere it left the enclave, with the time of the transitions (modelled):\n{}\n{}",
            self.time,
            exits("function", &self.by_function),
            exits("usercall", &self.by_usercall)
        )?;

        if !self.waits.is_empty() {
            let mut table = Table::new(["waiting function", "on", "waits", "waited"]);
            for wait in self.waits.iter().take(MOST_ROWS) {
                table.row([
                    name(&wait.function),
                    wait.on.into(),
                    wait.waits.to_string(),
                    seconds(wait.seconds),
                ]);
            }
            writeln!(f, "{table}")?;
        }

        let (memory, mut table) = (&self.memory, Table::new(["limit", "peak", "configured"]));
        for (limit, peak, size) in [
            ("heap", memory.peak_heap, memory.heap_size),
            ("stack", memory.peak_stack, memory.stack_size),
        ] {
            table.row([
                limit.into(),
                peak.map_or("hidden by SGX".into(), |it| Size(it).to_string()),
                Size(size).to_string(),
            ]);
        }
        table.row(["threads".into(), memory.threads_used.to_string(), memory.threads.to_string()]);
        write!(f, "{table}\nAdvice, by the time it would save on hardware (modelled):")?;

        for (rank, advice) in self.advice.iter().take(MOST_ROWS).enumerate() {
            let saving = advice.modelled_saving_seconds.map(|it| format!("up to {} ", seconds(it)));
            let function = advice.function.as_ref().map(|it| format!("in {}: ", name(it)));
            write!(
                f,
                "\n{:2}. {}{}{}",
                rank + 1,
                saving.unwrap_or_default(),
                function.unwrap_or_default(),
                advice.text
            )?;
        }
        if self.advice.is_empty() {
            write!(f, " none; `samovar bench crate` also predicts the cost of its memory.")?;
        }
        Ok(())
    }
}
