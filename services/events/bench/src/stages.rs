//! The way of a press, and the names of its stages.

use samovar_events_protocol::Point;

use samovar_events_descriptor::Kind;

/// The first three are on the press's way, each on a node of its own.
pub(super) const MODULES: [&str; 4] = ["web", "gateway", "light_switch", "switch_led"];

/// What those three run on in the mixed home.
pub(super) const MIXED: [Kind; 3] = [Kind::Sgx, Kind::Trustzone, Kind::Sancus];

/// Each hop's output, and the places in [`MODULES`] of its two ends.
pub(super) const HOPS: [(&str, [usize; 2]); 4] = [
    ("enable_switch", [0, 1]),
    ("set_switch", [1, 2]),
    ("send_switch_state", [2, 1]),
    ("send_status", [1, 0]),
];

/// Each point of a hop, the end whose node probes it, and the stage that begins there.
pub(super) const POINTS: [(Point, usize, &str); 6] = [
    (Point::Sealing, 0, "encryption"),
    (Point::Sealed, 0, "enclave exit"),
    (Point::Left, 0, "network"),
    (Point::Arrived, 1, "enclave entry"),
    (Point::Entered, 1, "decryption"),
    (Point::Opened, 1, ""),
];

/// Where the light switch runs, and seals its event for the LED before that for the gateway.
pub(super) const AT_THE_LED: (usize, Point) = (1, Point::Opened);

/// That of the stage that begins at `point` of the hop at this place, with where its time comes
/// from if that is not this machine's own processor.
pub(super) fn name(hop: usize, point: Point, is_mixed: bool) -> Option<String> {
    if is_mixed && (hop, point) == AT_THE_LED {
        return Some("LED (modelled)".into());
    }
    let (ends, (_, end, stage)) = (HOPS[hop].1, POINTS[point as usize]);
    let is_on = |kind| {
        let mut involved = ends.iter().filter(|it| point == Point::Left || **it == ends[end]);
        is_mixed && involved.any(|it| MIXED[*it] == kind)
    };
    let source = match (is_on(Kind::Trustzone), is_on(Kind::Sancus)) {
        (true, true) => " (modelled and emulated)",
        (true, false) => " (emulated)",
        (false, true) => " (modelled)",
        (false, false) => "",
    };
    let [from, to] = ends.map(|it| MODULES[it]);
    (!stage.is_empty()).then(|| format!("{from} to {to}: {stage}{source}"))
}

/// Whether the stage of this name enters or leaves an SGX enclave, or the LED's does within it.
pub(super) fn is_crossing(name: &str) -> bool {
    name.starts_with("HTTPS")
        || ["enclave exit", "enclave entry", "LED"].iter().any(|it| name.ends_with(it))
}
