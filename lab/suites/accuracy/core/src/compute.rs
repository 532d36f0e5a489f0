//! Five small computations, of the kinds in the Benchmarks Game. Each says whether it came out right.

use std::array;
use std::hint::black_box;

/// The most flips of a prefix that any order of eight pancakes needs before the smallest is on top.
pub(crate) fn fannkuch() -> bool {
    let (size, mut most) = (black_box(8), 0);
    let (mut order, mut turns): ([usize; 16], _) = (array::from_fn(|it| it), [0; 16]);
    // Heap's algorithm visits every order.
    let mut level = 1;
    while level < size {
        if turns[level] == level {
            (turns[level], level) = (0, level + 1);
            continue;
        }
        order.swap(if level % 2 == 0 { 0 } else { turns[level] }, level);
        (turns[level], level) = (turns[level] + 1, 1);
        let (mut pile, mut flips) = (order, 0);
        while let top @ 1.. = pile[0] {
            pile[..=top].reverse();
            flips += 1;
        }
        most = most.max(flips);
    }
    most == 22
}

/// Draws letters by their frequencies, through one whole period of a small generator.
pub(crate) fn fasta() -> bool {
    const PERIOD: u32 = 139_968;
    let letters = black_box([(b'a', 0.3), (b'c', 0.5), (b'g', 0.7), (b't', 1.0)]);
    let (mut state, mut text) = (42, Vec::with_capacity(PERIOD as usize));
    for _ in 0..PERIOD {
        state = (state * 3877 + 29_573) % PERIOD;
        let chance = f64::from(state) / f64::from(PERIOD);
        text.extend(letters.iter().find(|it| chance < it.1).map(|it| it.0));
    }
    text.iter().filter(|it| **it == b'a').count() == (PERIOD as usize * 3).div_ceil(10)
}

/// Estimates the area of the Mandelbrot set, which is a little over 1.5.
pub(crate) fn mandelbrot() -> bool {
    let side = black_box(200);
    let stays = |index: &u32| {
        let [x, y] = [index % side, index / side].map(|it| 2.5 * f64::from(it) / f64::from(side));
        let (mut real, mut imaginary) = (0.0, 0.0);
        (0..50).all(|_| {
            (real, imaginary) =
                (real * real - imaginary * imaginary + x - 2.0, 2.0 * real * imaginary + y - 1.25);
            real * real + imaginary * imaginary <= 4.0
        })
    };
    let area = (0..side * side).filter(stays).count() as f64 * 6.25 / f64::from(side * side);
    (1.5..1.65).contains(&area)
}

struct Body {
    mass: f64,
    place: [f64; 3],
    speed: [f64; 3],
}

/// Moves four planets round a star, which must keep their momentum.
pub(crate) fn n_body() -> bool {
    let mut bodies =
        black_box([0.0, 5.0, 9.0, 19.0, 30.0].map(|distance: f64| match distance > 0.0 {
            true => Body {
                mass: 1e-3,
                place: [distance, 0.0, 0.1],
                speed: [0.0, distance.powf(-0.5), 0.0],
            },
            false => Body { mass: 1.0, place: [0.0; 3], speed: [0.0; 3] },
        }));
    let momentum = |bodies: &[Body]| bodies.iter().map(|it| it.mass * it.speed[1]).sum::<f64>();
    let at_first = momentum(&bodies);
    for _ in 0..10_000 {
        let mut rest = &mut bodies[..];
        while let [one, others @ ..] = rest {
            for other in others.iter_mut() {
                let apart: [f64; 3] = array::from_fn(|axis| one.place[axis] - other.place[axis]);
                let square: f64 = apart.iter().map(|it| it * it).sum();
                let pull = 0.01 / (square * square.sqrt());
                for (axis, apart) in apart.into_iter().enumerate() {
                    one.speed[axis] -= apart * other.mass * pull;
                    other.speed[axis] += apart * one.mass * pull;
                }
            }
            (0..3).for_each(|axis| one.place[axis] += 0.01 * one.speed[axis]);
            rest = others;
        }
    }
    (momentum(&bodies) - at_first).abs() < 1e-12 && bodies[1].place[1] != 0.0
}

/// The largest singular value of a matrix of reciprocals, by the power method.
pub(crate) fn spectral_norm() -> bool {
    let entry = |row: u32, column: u32| {
        f64::from((row + column) * (row + column + 1) / 2 + row + 1).recip()
    };
    let size = black_box(100);
    let times = |vector: &[f64], is_transposed: bool| -> Vec<f64> {
        let row = |row| {
            let entry =
                |column| if is_transposed { entry(column, row) } else { entry(row, column) };
            (0..size).zip(vector).map(|(column, it)| entry(column) * it).sum()
        };
        (0..size).map(row).collect()
    };
    let length = |vector: &[f64]| vector.iter().map(|it| it * it).sum::<f64>().sqrt();
    let settled = (0..20).fold(vec![1.0; size as usize], |it, _| times(&times(&it, false), true));
    (length(&times(&settled, false)) / length(&settled) - 1.274_219_991).abs() < 1e-8
}
