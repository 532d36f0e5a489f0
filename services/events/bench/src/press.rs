//! A press of the switch, from the browser to the light and back, and its stages.

use std::collections::BTreeMap;
use std::time::Duration;

use samovar_command::{Error, Result};
use samovar_events_devices::sancus;
use samovar_events_protocol::manage::{Command, Probe, Reply};
use samovar_events_protocol::node::{Order, Outcome};
use samovar_events_protocol::{Header, Point, TAG};
use samovar_lab::{Metric, Sample};

use super::browser::Browser;
use super::home::Home;
use super::stages::{self, HOPS, MIXED, MODULES, POINTS};
use samovar_events_deployer::Deployer;
use samovar_events_descriptor::Kind;

/// Settings take turns, so many presses at a time, so that drift falls on all alike.
const TURN: u32 = 22;

/// Whether the LED is connected, and which nodes probe: the real thing first.
const SETTINGS: [(bool, [bool; 3]); 6] = [
    (true, [false; 3]),
    (false, [false; 3]),
    (false, [true; 3]),
    (false, [false, true, true]),
    (false, [true, false, true]),
    (false, [true, true, false]),
];

/// Beside the boards' noise no difference between presses shows, so the LED is a stage like others.
const MIXED_SETTINGS: [(bool, [bool; 3]); 2] = [(true, [false; 3]), (true, [true; 3])];

/// In the mixed home, a press waits this long for the last one's acknowledgements to be done with.
const PAUSE: Duration = Duration::from_millis(40);

/// One press: its whole time, and then that of each stage if all nodes probed.
type Press = Vec<f64>;

pub(super) fn measure(mut home: Home, presses: u32, in_stages: bool) -> Result<Sample> {
    let site = samovar_events_deployer::home::open(&mut home.deployer, 0)?;
    let (mut browser, is_mixed) =
        (Browser::open(&home.deployer, &site)?, home.deployer.state.is_mixed);
    let mut press = || {
        std::thread::sleep(if is_mixed { PAUSE } else { Duration::ZERO });
        browser.press()
    };
    (0..2 * TURN).try_for_each(|_| press().map(drop))?;
    let settings = if is_mixed {
        &MIXED_SETTINGS
    } else {
        &SETTINGS[..if in_stages { SETTINGS.len() } else { 1 }]
    };
    let (mut all, mut modelled) = (vec![Vec::new(); settings.len()], 0.0);
    for _ in 0..presses.div_ceil(TURN) {
        for (done, &(has_led, probing)) in all.iter_mut().zip(settings) {
            let is_real = (has_led, probing) == SETTINGS[0];
            set_up(&mut home.deployer, has_led, probing)?;
            let before = if is_real { home.modelled()? } else { 0.0 };
            let times: Vec<_> = (0..TURN).map(|_| press()).collect::<Result<_>>()?;
            modelled += if is_real { home.modelled()? - before } else { 0.0 };
            let probes = probe(&mut home.deployer, [false; 3])?;
            done.extend(split(&home.deployer, &times, (probing == [true; 3]).then_some(probes))?);
        }
    }
    let led =
        home.deployer.run(MODULES[3], samovar_events_protocol::Role::Entry, "read_led", &[])?;
    // Each turn has an even number of presses.
    (led == [0, 0])
        .then_some(())
        .ok_or_else(|| Error::failed("the LED does not show the switch"))?;
    let injected = modelled / all[0].len() as f64;
    let typical: Vec<_> = all.into_iter().map(middle_half).collect();
    let each = injected + if is_mixed { on_sancus(&typical[1]) } else { 0.0 };
    let sample = Sample::new().with_modelled(
        Metric::seconds(),
        typical[0][0],
        (each / typical[0][0]).clamp(0.0, 1.0),
    );
    Ok(if settings.len() > 1 { with_stages(sample, &typical, is_mixed, injected) } else { sample })
}

/// The seconds of a press that are Sancus's cycles, or two frames on its serial line.
fn on_sancus(probed: &Press) -> f64 {
    let points = HOPS.iter().flat_map(|(_, ends)| POINTS.map(|it| (it.0, MIXED[ends[it.1]])));
    let stages = points.zip(&probed[2..]);
    let cycles = stages.filter(|((point, kind), _)| *kind == Kind::Sancus && *point != Point::Left);
    cycles.map(|it| it.1).sum::<f64>() + 2.0 * line_seconds()
}

fn line_seconds() -> f64 {
    sancus::line_time(Header::LEN + 2 + TAG).as_secs_f64()
}

fn set_up(deployer: &mut Deployer, has_led: bool, probing: [bool; 3]) -> Result<()> {
    match deployer.state.wires.iter().find(|it| it.ports[1].module == MODULES[3]).cloned() {
        Some(wire) if !has_led => deployer.disconnect(&wire)?,
        None if has_led => deployer.connect(None)?,
        _ => {}
    }
    probe(deployer, probing).map(drop)
}

/// Sets each node's probes and its module's, and gives what they have taken.
fn probe(deployer: &mut Deployer, probing: [bool; 3]) -> Result<Vec<Probe>> {
    let mut all = Vec::new();
    for (module, on) in MODULES.into_iter().zip(probing) {
        let instance = deployer.instance(module)?;
        let taken = (
            deployer.command(&instance, Command::Probe { on })?,
            deployer.order(&instance.node, &Order::Probe { on })?,
        );
        if let (Reply::Probes(inside), Outcome::Probes(outside)) = taken {
            all.extend(inside.into_iter().chain(outside));
        }
    }
    Ok(all)
}

fn split(
    deployer: &Deployer,
    times: &[[u64; 2]],
    probes: Option<Vec<Probe>>,
) -> Result<Vec<Press>> {
    let seconds = |from: u64, to: u64| to.wrapping_sub(from).cast_signed() as f64 / 1e9;
    let Some(probes) = probes else {
        return Ok(times.iter().map(|it| vec![seconds(it[0], it[1])]).collect());
    };
    // An event that was sent again counts from its first passing.
    let mut passings = BTreeMap::<_, BTreeMap<_, _>>::new();
    for Probe { point, connection, counter, nanoseconds } in probes {
        passings.entry((connection, point)).or_default().entry(counter).or_insert(nanoseconds);
    }
    let mut columns = Vec::new();
    for (output, [_, to]) in HOPS {
        // The switch's output goes to the LED too.
        let mut wires = deployer.state.wires.iter();
        let wire = wires.find(|it| it.ports[0].name == output && it.ports[1].module == MODULES[to]);
        for (point, ..) in POINTS {
            let passed = wire
                .and_then(|it| passings.get(&(it.number, point)))
                .filter(|it| it.len() >= times.len());
            let passed = passed.ok_or_else(|| {
                Error::failed(format!("the probe at {point:?} of {output} missed a press"))
            })?;
            columns.push(Vec::from_iter(passed.values().skip(passed.len() - times.len()).copied()));
        }
    }
    let press = |(at, &[asked, seen]): (usize, &[u64; 2])| {
        let marks: Vec<_> =
            [asked].into_iter().chain(columns.iter().map(|it| it[at])).chain([seen]).collect();
        [seconds(asked, seen)]
            .into_iter()
            .chain(marks.windows(2).map(|it| seconds(it[0], it[1])))
            .collect()
    };
    Ok(times.iter().enumerate().map(press).collect())
}

/// The means over the half of the presses with the middle times. Unlike medians, they add up.
fn middle_half(mut presses: Vec<Press>) -> Press {
    presses.sort_by(|one, other| one[0].total_cmp(&other[0]));
    let middle = &presses[presses.len() / 4..presses.len() * 3 / 4];
    (0..middle[0].len())
        .map(|at| middle.iter().map(|it| it[at]).sum::<f64>() / middle.len() as f64)
        .collect()
}

/// What each mark of a press costs. A node's probes cost what the press gains without them, scaled
/// so that all together cost what it gains without any.
fn costs(typical: &[Press]) -> Vec<f64> {
    let (bare, probed) = (typical[1][0], typical[2][0]);
    let gains = Vec::from_iter(typical[3..].iter().map(|it| (probed - it[0]).max(1e-9)));
    let marks: Vec<_> =
        HOPS.iter().flat_map(|(_, ends)| POINTS.map(|point| ends[point.1])).collect();
    let cost = |node: &usize| {
        let probes = marks.iter().filter(|it| *it == node).count() as f64;
        (probed - bare).max(0.0) * gains[*node] / gains.iter().sum::<f64>() / probes
    };
    [0.0].into_iter().chain(marks.iter().map(cost)).chain([0.0]).collect()
}

/// Each probe's cost falls half before its mark and half after it. The time that was `injected` into
/// a press is shared evenly among the stages in which it crosses an enclave's boundary.
fn with_stages(mut sample: Sample, typical: &[Press], is_mixed: bool, injected: f64) -> Sample {
    let whole = typical[0][0];
    let (bare, probed, costs) = match is_mixed {
        true => (whole, &typical[1], vec![0.0; typical[1].len()]),
        false => (typical[1][0], &typical[2], costs(typical)),
    };
    let hops = (0..HOPS.len()).flat_map(|hop| POINTS.map(|it| stages::name(hop, it.0, is_mixed)));
    let mut names: Vec<_> = [Some("HTTPS request".into())].into_iter().chain(hops).collect();
    names[POINTS.len() * HOPS.len()] = Some("HTTPS reply".into());
    let timed = names.into_iter().zip(&probed[1..]).zip(costs.windows(2));
    let mut stages: Vec<_> = timed
        .filter_map(|((name, raw), costs)| Some((name?, *raw, raw - (costs[0] + costs[1]) / 2.0)))
        .collect();
    stages.extend((!is_mixed).then(|| ("LED".into(), whole - bare, whole - bare)));
    let rest = whole - stages.iter().map(|it| it.2.max(0.0)).sum::<f64>();
    let raw_rest =
        probed[0] + (whole - bare).max(0.0) - stages.iter().map(|it| it.1.max(0.0)).sum::<f64>();
    stages.push(("unexplained".into(), raw_rest, rest));
    let crossings = stages.iter().filter(|it| stages::is_crossing(&it.0)).count() as f64;
    for (name, raw, net) in stages {
        let modelled = match &name {
            name if name.ends_with("(modelled)") => f64::INFINITY,
            name if name.contains("(modelled") => line_seconds(),
            name if stages::is_crossing(name) => injected / crossings,
            _ => 0.0,
        };
        sample = sample.with_stage(&name, raw.max(0.0), net.max(0.0)).injected(modelled);
    }
    let further = |name, unit| Metric::lower_is_better(name, unit).not_compared();
    sample
        .with(further("unexplained_share", ""), (rest / whole).abs())
        .with(further("probes_seconds", "s"), (probed[0] - bare).max(0.0))
        .modelled(0.0)
}
