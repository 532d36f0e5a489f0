use super::*;

const BUDGET: Duration = Duration::from_millis(200);
const FINE: Quality = Quality { cost: Duration::ZERO, resolution: Duration::from_nanos(20) };

/// Runs a schedule on made-up time. `batch_seconds` takes the batch's number and its size.
fn simulate(clock: Quality, batch_seconds: impl Fn(i32, f64) -> f64) -> (Reading, i32) {
    follow(Schedule::new(BUDGET), clock, batch_seconds)
}

fn follow(
    mut schedule: Schedule,
    clock: Quality,
    batch_seconds: impl Fn(i32, f64) -> f64,
) -> (Reading, i32) {
    let (mut spent, mut batches) = (Duration::ZERO, 0);
    while schedule.iterations() > 0 {
        let work = Duration::from_secs_f64(batch_seconds(batches, schedule.iterations() as f64));
        let elapsed = work + clock.cost;
        spent += elapsed;
        batches += 1;
        let ticks = u64::try_from(elapsed.as_nanos() * 2).unwrap();
        schedule.record(Batch { elapsed, injected: work / 4, ticks }, spent);
        assert!(batches < 1000, "the schedule never ends");
    }
    (schedule.reading(clock), batches)
}

fn assert_near(actual: f64, expected: f64) {
    assert!((actual / expected - 1.0).abs() < 2e-3, "{actual} is not {expected}");
}

#[test]
fn short_work_is_batched_until_the_transition_vanishes() {
    let (reading, _) = simulate(FINE, |_, size| 7e-6 + size * 2e-9);
    assert_near(reading.seconds, 2e-9);
    assert_near(reading.ticks, 4.0);
    assert_near(reading.modelled_share, 0.25);
    assert!((0.1..0.25).contains(&reading.timed_seconds));
    assert!(reading.warnings.is_empty());
}

#[test]
fn one_long_iteration_is_measured_once() {
    let (reading, batches) = simulate(FINE, |_, size| size * 1.5);
    assert_eq!((batches, reading.iterations, reading.seconds), (1, 1, 1.5));
}

#[test]
fn the_cost_of_the_clock_is_taken_off() {
    let dear = Quality { cost: Duration::from_millis(1), ..FINE };
    let (reading, _) = simulate(dear, |_, size| size * 1e-6);
    assert_near(reading.seconds, 1e-6);
    assert_near(reading.ticks, 2000.0);
}

#[test]
fn warm_up_is_left_out() {
    let (reading, _) = simulate(FINE, |batch, size| size * 0.012 * f64::from((6 - batch).max(1)));
    assert_near(reading.seconds, 0.012);
    assert_near(reading.timed_seconds, 0.012 * reading.iterations as f64);
}

#[test]
fn a_cold_first_call_does_not_pass_for_a_full_batch() {
    let (reading, _) = simulate(FINE, |batch, size| match batch {
        0 => 0.03,
        _ => 7e-6 + size * 1e-8,
    });
    assert_near(reading.seconds, 1e-8);
}

#[test]
fn doubts_are_reported() {
    let warns = |reading: Reading, text| reading.warnings.iter().any(|line| line.contains(text));
    assert!(warns(simulate(FINE, |_, _| 1e-7).0, "missed its target"));
    assert!(warns(simulate(FINE, |batch, _| 0.09 * 0.9_f64.powi(batch)).0, "still speeding up"));
    let coarse = Quality { resolution: Duration::from_millis(4), ..FINE };
    assert!(warns(simulate(coarse, |_, size| size * 1e-6).0, "too coarse"));
}

#[test]
fn a_given_batch_size_is_kept_and_a_tiny_one_is_doubted() {
    for (size, seconds, batches, doubted) in
        [(1000, 1e-6, 200, false), (1000, 1e-3, 1, false), (2, 5e-4, 200, true)]
    {
        let schedule = Schedule::new(BUDGET).with_batch(NonZeroU64::new(size));
        let (reading, done) = follow(schedule, FINE, |_, asked| {
            assert_eq!(asked, size as f64);
            asked * seconds
        });
        assert_near(reading.seconds, seconds);
        assert_eq!((done, !reading.warnings.is_empty()), (batches, doubted));
    }
}
