//! Budgets against the Gaussian's exact curve, and an audit that looks at answers alone.

use samovar_aggregate_mechanism::series::{Batch, Keys, Line, Live, Plan, Row, Statistics};
use samovar_aggregate_mechanism::{Answer, Budget, Mechanism, Parameters, Seed, Total};

/// The least delta of a Gaussian mechanism, by integrating over its privacy loss.
fn exact_delta(rho: f64, epsilon: f64) -> f64 {
    let (spread, step) = ((2.0 * rho).sqrt(), 1e-3);
    let scores = (-12_000..12_000).map(|at| f64::from(at) * step);
    let excess = |score: f64| (-(epsilon - rho - spread * score).exp_m1()).max(0.0);
    let sum: f64 = scores.map(|score| excess(score) * (-score * score / 2.0).exp()).sum();
    sum * step / std::f64::consts::TAU.sqrt()
}

fn with(budget: Budget) -> Parameters {
    Parameters::new(Mechanism::Blt, 1 << 20, [0.0, 1.0], budget).unwrap()
}

#[test]
fn epsilon_and_delta_become_a_rho_that_keeps_them_and_wastes_little() {
    for epsilon in [0.01, 0.5, 1.0, 8.0] {
        for delta in [1e-15, 1e-9, 1e-5] {
            let budget = Budget::Approximate { epsilon, delta };
            let parameters = with(budget);
            assert!(exact_delta(parameters.rho(), epsilon) < delta);
            assert!(exact_delta(parameters.rho() * 1.5, epsilon) > delta, "{budget:?}");

            assert!(parameters.is_within(budget) && parameters.is_within(Budget::Rho(2.0)));
            assert!(!parameters.is_within(Budget::Approximate { epsilon: epsilon * 0.99, delta }));
            assert!(!with(Budget::Rho(parameters.rho() * 1.001)).is_within(budget));
        }
    }
}

#[test]
fn the_samplers_distance_is_counted_in_delta() {
    assert_eq!(with(Budget::Rho(0.5)).sampling_delta(), 2_f64.powi(-79));
    let near_the_cap =
        |tenths: u32| Budget::Approximate { epsilon: f64::from(tenths) / 10.0, delta: 1e-5 };
    assert!((400..450).all(|it| with(near_the_cap(it)).is_within(near_the_cap(500))));
    // Beyond some epsilon that distance alone would use delta up, so rho stops growing.
    let [large, huge] =
        [100.0, 1e9].map(|epsilon| with(Budget::Approximate { epsilon, delta: 1e-9 }));
    let most_epsilon = (1e-9 / large.sampling_delta()).ln();
    assert!(large.rho() == huge.rho() && exact_delta(large.rho(), most_epsilon) < 1e-9);
}

const VALUES: usize = 8;
const TRIALS: usize = 40_000;
const DELTA: f64 = 0.01;

type Answers = [f64; VALUES];

fn dot(a: &Answers, b: &Answers) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The weights that best tell a shift of all answers by one from `noise`, by Gauss-Seidel.
fn discriminant(noise: &[Answers]) -> Answers {
    let covariance = |a: usize, b: usize| noise.iter().map(|it| it[a] * it[b]).sum::<f64>();
    let rows: [Answers; VALUES] =
        std::array::from_fn(|a| std::array::from_fn(|b| covariance(a, b)));
    let mut weights = [0.0; VALUES];
    for at in (0..VALUES).cycle().take(10_000) {
        weights[at] += (1.0 - dot(&rows[at], &weights)) / rows[at][at];
    }
    weights
}

fn seed(random: &mut fastrand::Rng) -> Seed {
    Seed::new([(); 32].map(|()| random.u8(..)))
}

/// An epsilon that the stream is shown to exceed, by telling whether its first value was 0 or 1.
fn audit(parameters: &Parameters) -> f64 {
    epsilon_shown(|differs, seed| {
        let mut total = Total::new(parameters, seed, Answer::default());
        std::array::from_fn(|at| total.add((at == 0 && differs).into()).unwrap().sum)
    })
}

/// An epsilon that `run` is shown to exceed, whose answers all rise alike for the neighbour that differs.
fn epsilon_shown(run: impl Fn(bool, Seed) -> Answers) -> f64 {
    let mut random = fastrand::Rng::with_seed(5);
    let mut runs =
        |differs| -> Vec<_> { (0..TRIALS).map(|_| run(differs, seed(&mut random))).collect() };
    let training = runs(false);
    let weights = discriminant(&training);
    let mut scores: Vec<_> = training.iter().map(|it| dot(it, &weights)).collect();
    scores.sort_by(f64::total_cmp);
    let threshold = scores[TRIALS - TRIALS / 100];

    // Each rate is moved four standard errors in the mechanism's favour.
    let [false_alarms, hits] = [(false, 4.0), (true, -4.0)].map(|(differs, errors)| {
        let count = runs(differs).iter().filter(|it| dot(it, &weights) > threshold).count() as f64;
        (count + errors * count.sqrt()) / TRIALS as f64
    });
    ((hits - DELTA) / false_alarms).ln()
}

#[test]
fn an_audit_stays_under_epsilon_and_catches_half_the_noise() {
    let epsilon = 2.0;
    for mechanism in Mechanism::ALL {
        let new = |budget| Parameters::new(mechanism, VALUES as u64, [0.0, 1.0], budget).unwrap();
        let honest = new(Budget::Approximate { epsilon, delta: DELTA });
        let found = [audit(&honest), audit(&new(Budget::Rho(4.0 * honest.rho())))];
        println!("{mechanism}: {found:?}");
        assert!(found[0] < epsilon && found[1] > epsilon, "{mechanism}: {found:?}");
    }
}

const ROWS: u32 = 3;
const HONEST: Budget = Budget::Approximate { epsilon: 2.0, delta: DELTA };

/// The honest plan, and one with half its noise.
fn plans(statistics: Statistics, bounds: Option<[f64; 2]>) -> [Plan; 2] {
    let plan = |budget| Plan::new(statistics, bounds, ROWS, budget).unwrap();
    [plan(HONEST), plan(Budget::Rho(4.0 * Live::cost(&plan(HONEST)).unwrap().rho))]
}

/// The person has twice the rows that count, all in the first period and at the upper bound.
fn lines(plan: Plan, periods: usize, is_in: bool, seed: Seed) -> Vec<Line> {
    let mut batch = Batch::new(plan, periods.try_into().unwrap(), Keys::Declared(1), seed).unwrap();
    (0..2 * ROWS)
        .filter(|_| is_in)
        .for_each(|_| batch.add(Some(7), Row { key: 0, period: 0, value: 9.0 }));
    batch.release().lines(0).collect()
}

#[test]
fn an_audit_cannot_find_a_person_with_many_rows_and_catches_half_the_noise() {
    let counts = plans(Statistics::COUNT, None).map(|plan| {
        epsilon_shown(|is_in, seed| {
            let lines = lines(plan, VALUES, is_in, seed);
            std::array::from_fn(|at| lines[at].running.count.unwrap().value)
        })
    });
    // A count and a sum share the budget, and both are used against the person.
    let both =
        plans(Statistics { count: true, sum: true, mean: false }, Some([-1.0, 1.0])).map(|plan| {
            epsilon_shown(|is_in, seed| {
                let lines = lines(plan, VALUES / 2, is_in, seed);
                std::array::from_fn(|at| lines[at / 2].running.all()[at % 2].unwrap().value)
            })
        });
    println!("{counts:?} {both:?}");
    assert!(
        [counts, both].iter().all(|[honest, halved]| *honest < 2.0 && *halved > 2.0),
        "{counts:?} {both:?}"
    );
}

#[test]
fn a_key_that_one_person_has_is_shown_no_more_often_than_delta() {
    let plan =
        Plan::new(Statistics::COUNT, None, ROWS, Budget::Approximate { epsilon: 2.0, delta: 0.1 })
            .unwrap();
    let mut random = fastrand::Rng::with_seed(6);
    let mut batch = || Batch::new(plan, 1, Keys::Selected, seed(&mut random)).unwrap();
    let (delta, threshold) = (batch().cost().delta, batch().threshold().unwrap());
    let mut rate = |people: u32| {
        let is_shown = |_: &u32| {
            let mut batch = batch();
            (0..people * ROWS).for_each(|row| {
                batch.add(Some(row / ROWS), Row { key: row % ROWS, period: 0, value: 0.0 })
            });
            !batch.release().keys().is_empty()
        };
        (0..4000).filter(is_shown).count() as f64 / 4000.0
    };
    let people = |share: f64| (1..).find(|it| f64::from(*it) >= share * threshold).unwrap();
    // Half the threshold's people stand as a lone one would under a threshold made for half the noise.
    let rates = [rate(1), rate(people(0.5)), rate(people(2.0))];
    println!("{rates:?}");
    assert!(rates[0] < delta && rates[1] > delta && rates[2] > 0.99, "{rates:?}");
}

#[test]
fn the_standard_errors_of_a_series_are_those_of_its_figures() {
    let plan = Plan::new(
        Statistics { count: true, sum: true, mean: true },
        Some([2.0, 10.0]),
        2,
        Budget::Rho(2.0),
    )
    .unwrap();
    let (mut random, mut squares) = (fastrand::Rng::with_seed(7), [0.0; 6]);
    for _ in 0..1500 {
        let mut batch = Batch::new(plan, 5, Keys::Declared(1), seed(&mut random)).unwrap();
        (0..500)
            .for_each(|row| batch.add(Some(row / 2), Row { key: 0, period: row % 5, value: 9.0 }));
        let Line { own, running } = batch.release().lines(0).last().unwrap();
        let figures = [own.all(), running.all()].concat().into_iter().map(Option::unwrap);
        for ((sum, figure), truth) in
            squares.iter_mut().zip(figures).zip([100.0, 900.0, 9.0, 500.0, 4500.0, 9.0])
        {
            *sum += ((figure.value - truth) / figure.std_error).powi(2) / 1500.0;
        }
    }
    assert!(squares.iter().all(|it| (0.87..1.13).contains(it)), "{squares:?}");
}
