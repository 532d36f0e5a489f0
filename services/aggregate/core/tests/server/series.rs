//! Live series through crashes and restored files.

use std::time::Duration;

use samovar_aggregate_mechanism::Budget;
use samovar_aggregate_mechanism::series::{Estimate, Every, Plan, Statistics};
use samovar_aggregate_protocol::{
    Design, Entry, Part, Period, Request, Series, SeriesRequest, Status, Taken,
};
use samovar_testbed::Faults;

use crate::{Rig, owner};

const HOUR: Duration = Duration::from_secs(3600);

fn design(rho: f64) -> Design {
    let plan = Plan::new(
        Statistics { count: true, sum: true, mean: true },
        Some([0.0, 10.0]),
        2,
        Budget::Rho(rho),
    );
    Design::new(plan.unwrap(), Every::Hour, vec!["a".into(), "b".into()]).unwrap()
}

fn row(person: u8, key: u32, value: f64) -> Entry {
    Entry { person: [person; 16], sent_before: 0, key, value }
}

impl Rig {
    fn series(&mut self, request: SeriesRequest) -> Series {
        Series::read_whole(&self.ask(&Request::Series(request)).unwrap()).unwrap()
    }

    fn begin(&mut self, rho: f64) -> Series {
        self.series(SeriesRequest::Create {
            owner: owner(),
            design: design(rho),
            name: "s".parse().unwrap(),
        })
    }

    fn contribute(&mut self, series: &Series, rows: &[Entry]) -> Result<Vec<Taken>, Status> {
        let body =
            self.ask(&Request::Series(SeriesRequest::Add { id: series.id, rows: rows.into() }))?;
        Ok(Taken::read_all(&body).unwrap())
    }

    fn history(&mut self, series: &Series) -> Vec<Period> {
        let request = Request::Series(SeriesRequest::History { id: series.id, since: i64::MIN });
        Period::read_all(&self.ask(&request).unwrap()).unwrap()
    }

    /// Closes it, and gives the last running count of its first key.
    fn end(&mut self, series: &Series) -> Estimate {
        self.series(SeriesRequest::Close { owner: owner(), id: series.id, remove: false });
        self.history(series).last().unwrap().lines[0].running.count.unwrap()
    }

    fn wait(&mut self, time: Duration) {
        self.bed.run_for(time);
        self.reconnect();
    }

    fn series_records(&mut self) -> &mut Vec<Vec<u8>> {
        self.bed.files(self.node).entry("series".into()).or_default()
    }
}

#[test]
fn each_period_is_published_when_it_ends_and_a_person_keeps_to_the_cap() {
    let mut rig = Rig::new(0, Faults::UNEVEN);
    let series = rig.begin(1e8);
    let taken = rig.contribute(
        &series,
        &[row(1, 0, 4.0), row(1, 1, f64::NAN), row(1, 1, 99.0), row(1, 0, 1.0), row(2, 7, 1.0)],
    );
    assert_eq!(
        taken.unwrap(),
        [Taken::Added, Taken::NotFinite, Taken::Added, Taken::OverTheCap, Taken::Added]
    );
    assert_eq!(rig.history(&series), []);
    rig.wait(2 * HOUR);
    rig.restart();
    assert_eq!(
        rig.contribute(&series, &[row(1, 0, 1.0), row(2, 0, 2.0)]).unwrap(),
        [Taken::OverTheCap, Taken::Added]
    );
    // A crash loses no row that was acknowledged.
    rig.restart();
    rig.end(&series);
    let sums = |it: &Period| {
        [it.lines[0].own, it.lines[0].running, it.lines[1].running]
            .map(|it| it.sum.unwrap().value.round())
    };
    assert_eq!(
        Vec::from_iter(rig.history(&series).iter().map(sums)),
        [[4.0, 4.0, 10.0], [0.0, 4.0, 10.0], [2.0, 6.0, 10.0]]
    );
    assert_eq!(rig.contribute(&series, &[row(3, 0, 1.0)]), Err(Status::Closed));
}

#[test]
fn publishing_a_restored_file_again_and_again_does_not_average_the_noise_away() {
    let (mut errors, mut spreads) = (0.0, 0.0);
    for seed in 0..40 {
        let mut rig = Rig::new(seed, Faults::NONE);
        let series = rig.begin(0.5);
        rig.contribute(&series, &[row(1, 0, 4.0)]).unwrap();
        let kept = rig.series_records().clone();
        let replays = [(); 8].map(|()| {
            rig.bed.crash(rig.node);
            rig.series_records().clone_from(&kept);
            rig.restart();
            rig.end(&series)
        });
        let mean = replays.iter().map(|it| it.value).sum::<f64>() / 8.0;
        errors += ((mean - 1.0) / replays[0].std_error).powi(2) / 40.0;
        spreads += ((replays[0].value - replays[1].value) / replays[0].std_error).powi(2) / 80.0;
    }
    // Fresh noise on stored exact sums would give an eighth and 1.
    assert!(errors > 0.3 && spreads < 0.3, "{errors} {spreads}");
}

#[test]
fn a_contributor_who_remembers_keeps_to_the_cap_when_the_server_forgets() {
    let mut rig = Rig::new(0, Faults::NONE);
    let series = rig.begin(0.5);
    let kept = rig.series_records().clone();
    rig.contribute(&series, &[row(1, 0, 4.0); 2]).unwrap();
    rig.bed.crash(rig.node);
    *rig.series_records() = kept;
    rig.restart();
    assert_eq!(
        rig.contribute(&series, &[Entry { sent_before: 2, ..row(1, 0, 4.0) }]).unwrap(),
        [Taken::OverTheCap]
    );
}

#[test]
fn series_of_format_1_stay_readable() {
    let mut rig = Rig::new(0, Faults::NONE);
    *rig.series_records() = include_str!("../data/series-1.hex")
        .lines()
        .map(|line| hex::decode(line).unwrap())
        .collect();
    rig.restart();
    let series = rig.series(SeriesRequest::Read("s".parse().unwrap()));
    assert_eq!(series.design, design(1e8));
    assert_eq!(rig.contribute(&series, &[row(1, 0, 1.0)]).unwrap(), [Taken::OverTheCap]);
    assert_eq!(rig.end(&series).value.round(), 2.0);
    assert_eq!(rig.history(&series)[0].lines[0].own.sum.unwrap().value.round(), 4.0);
}

#[test]
fn no_standard_error_shows_how_many_rows_came_before_a_crash() {
    let errors = [0, 1, 9].map(|people| {
        let mut rig = Rig::new(0, Faults::NONE);
        let series = rig.begin(0.5);
        (0..people).for_each(|person| _ = rig.contribute(&series, &[row(person, 0, 4.0)]).unwrap());
        rig.restart();
        rig.end(&series).std_error
    });
    assert!(errors[0] > 20.0 && errors == [errors[0]; 3], "{errors:?}");
}
