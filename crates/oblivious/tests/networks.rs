//! Holds merging, compaction, expansion and shuffling against plain vectors, in both layouts and
//! with every engine.

use std::collections::HashMap;

use fastrand::Rng;
use samovar_oblivious::{Engine, HOLE, TILE, Table, Tiles};

const ENGINES: [Engine; 4] = [
    Engine::Portable,
    Engine::Avx2 { threads: 1 },
    Engine::Fastest { threads: 1 },
    Engine::Fastest { threads: 3 },
];

type Rows = Vec<(u64, Vec<u8>)>;

fn with_records(rng: &mut Rng, keys: impl IntoIterator<Item = u64>, size: usize) -> Rows {
    let record = |key| {
        let mut record = vec![0; size];
        rng.fill(&mut record);
        (key, record)
    };
    keys.into_iter().map(record).collect()
}

fn on_table(rows: &Rows, size: usize, engine: Engine, step: impl Fn(&mut Table<'_>)) -> Rows {
    let mut keys: Vec<_> = rows.iter().map(|row| row.0).collect();
    let mut records: Vec<_> = rows.iter().flat_map(|row| &row.1).copied().collect();
    step(&mut Table::new(&mut keys, &mut records, size).unwrap().with(engine));
    (0..keys.len()).map(|at| (keys[at], records[at * size..][..size].to_vec())).collect()
}

fn on_tiles(rows: &Rows, size: usize, engine: Engine, step: impl Fn(&mut Tiles<'_>)) -> Rows {
    let mut words = vec![0; rows.len() / TILE * Tiles::words(size)];
    let mut tiles = Tiles::new(&mut words, size).unwrap().with(engine);
    for (mut tile, rows) in tiles.iter_mut().zip(rows.chunks(TILE)) {
        for (at, (key, record)) in rows.iter().enumerate() {
            tile.keys[at] = *key;
            tile.records[at * size..][..size].copy_from_slice(record);
        }
        tile.flip();
    }
    step(&mut tiles);
    let mut rows = Rows::new();
    for mut tile in tiles.iter_mut() {
        tile.flip();
        rows.extend((0..TILE).map(|at| (tile.keys[at], tile.records[at * size..][..size].into())));
    }
    rows
}

/// What a step makes of `rows` with each engine, in each layout that can hold them.
fn results(
    rows: &Rows,
    size: usize,
    table: impl Fn(&mut Table<'_>),
    tiles: impl Fn(&mut Tiles<'_>),
) -> Vec<Rows> {
    let mut results = Vec::from(ENGINES.map(|engine| on_table(rows, size, engine, &table)));
    if rows.len().is_multiple_of(TILE) && size.is_multiple_of(TILE) {
        results.extend(ENGINES.map(|engine| on_tiles(rows, size, engine, &tiles)));
    }
    results
}

/// Lengths and record sizes. The last two are long enough for threads.
fn shapes() -> impl Iterator<Item = (usize, usize)> {
    let sizes = [0, 1, 2, 7, 8, 40, 48, 160, 256, 272, 1024, 1040];
    (0..=300)
        .map(|len| (len, 16))
        .chain((19..=70).map(|tiles| (tiles * TILE, 16)))
        .chain(sizes.into_iter().flat_map(|size| [(5, size), (144, size), (211, size)]))
        .chain([(4097, 6), (8208, 32), (3343, 1024), (3344, 1024)])
}

fn without_leftovers(rows: Rows) -> Rows {
    rows.into_iter().map(|row| if row.0 == HOLE { (HOLE, vec![]) } else { row }).collect()
}

/// Compacts the records at the places that are `kept`, and expands them back.
fn there_and_back(rng: &mut Rng, kept: &[bool], size: usize) {
    let len = kept.len();
    let keys: Vec<_> =
        (0..len).map(|at| if kept[at] { rng.u64(..) << 32 | at as u64 } else { HOLE }).collect();
    let spread = with_records(rng, keys, size);
    let mut packed = spread.clone();
    packed.sort_by_key(|row| row.0 == HOLE);

    let mut numbered = without_leftovers(packed.clone());
    for (at, row) in numbered.iter_mut().enumerate().filter(|(_, row)| row.0 != HOLE) {
        row.0 = row.0 >> 32 << 32 | at as u64;
    }
    for result in results(&spread, size, |table| table.compact(), |tiles| tiles.compact()) {
        assert!(without_leftovers(result) == numbered, "compacting {len} of {size} bytes");
    }
    let spread = without_leftovers(spread);
    for result in results(&packed, size, |table| table.expand(), |tiles| tiles.expand()) {
        assert!(without_leftovers(result) == spread, "expanding {len} of {size} bytes");
    }
}

#[test]
fn compacts_and_expands_every_short_pattern() {
    let mut rng = Rng::with_seed(1);
    for len in 0..=11 {
        for bits in 0..1 << len {
            there_and_back(&mut rng, &Vec::from_iter((0..len).map(|at| bits >> at & 1 == 1)), 1);
        }
    }
}

#[test]
fn compacts_and_expands_any_shape_and_density() {
    let mut rng = Rng::with_seed(2);
    for (len, size) in shapes() {
        let (density, edge) = (rng.u8(..), rng.usize(..=len));
        let random = Vec::from_iter((0..len).map(|_| rng.u8(..) < density));
        there_and_back(&mut rng, &random, size);
        there_and_back(&mut rng, &Vec::from_iter((0..len).map(|at| at >= edge)), size);
    }
    for kept in [true, false] {
        there_and_back(&mut rng, &[kept; 80], 16);
        there_and_back(&mut rng, &[kept; 81], 16);
    }
}

fn assert_sorts(results: Vec<Rows>, mut rows: Rows) {
    rows.sort();
    for mut result in results {
        assert!(result.is_sorted_by_key(|row| row.0), "{} records out of order", rows.len());
        result.sort();
        assert!(result == rows, "{} records altered", rows.len());
    }
}

#[test]
fn sorts_and_merges_any_shape() {
    let mut rng = Rng::with_seed(3);
    for (len, size) in shapes() {
        let least = [0, HOLE - 3][rng.usize(..2)];
        let keys: Vec<_> = (0..len).map(|_| rng.u64(least..)).collect();
        let mut rows = with_records(&mut rng, keys, size);
        let sorted = results(&rows, size, |table| table.sort(), |tiles| tiles.sort());
        assert!(sorted.iter().all(|result| *result == sorted[0]), "engines differ at {len}");
        assert_sorts(sorted, rows.clone());

        let second = rng.usize(..=len);
        rows[..second].sort();
        rows[second..].sort();
        let merge = |engine| on_table(&rows, size, engine, |table| table.merge(second).unwrap());
        assert_sorts(ENGINES.map(merge).into(), rows);
    }
}

#[test]
fn merges_any_runs_of_tiles() {
    let mut rng = Rng::with_seed(4);
    for case in 0..200 {
        let runs: Vec<_> = (0..case % 9).map(|_| rng.usize(..12)).collect();
        let mut keys = Vec::new();
        for run in &runs {
            let (start, least) = (keys.len(), rng.u64(..1000));
            keys.extend((0..run * TILE).map(|_| rng.u64(least..least + 500)));
            keys[start..].sort_unstable();
        }
        let size = case % 4 * 16;
        let mut rows = with_records(&mut rng, keys, size);
        let merge = |engine| on_tiles(&rows, size, engine, |tiles| tiles.merge(&runs).unwrap());
        assert_sorts(ENGINES.map(merge).into(), rows.clone());

        let mut rest = &mut rows[..];
        for (number, run) in runs.iter().enumerate() {
            let run = rest.split_off_mut(..run * TILE).unwrap();
            if Tiles::descends(number, runs.len()) {
                run.reverse();
            }
        }
        let merge = |engine| on_tiles(&rows, size, engine, |it| it.merge_arranged(&runs).unwrap());
        assert_sorts(ENGINES.map(merge).into(), rows);
    }
}

#[test]
fn shuffles_evenly() {
    let (mut rng, mut counts) = (Rng::with_seed(5), HashMap::new());
    for _ in 0..24_000 {
        let mut records = *b"abcd";
        Table::new(&mut [0; 4], &mut records, 1).unwrap().shuffle(|| rng.u64(..));
        *counts.entry(records).or_insert(0) += 1;
    }
    // Five standard deviations.
    assert!(counts.len() == 24 && counts.values().all(|n| (845..1155).contains(n)), "{counts:?}");
}

#[test]
fn refuses_lengths_that_do_not_fit() {
    let mut words = [0; 2 * Tiles::words(16)];
    assert!(Tiles::new(&mut words, 8).is_err() && Tiles::new(&mut words[1..], 16).is_err());
    assert!(Tiles::new(&mut words, usize::MAX - 15).is_err());
    let mut tiles = Tiles::new(&mut words, 16).unwrap();
    assert_eq!(tiles.merge(&[1]).unwrap_err().to_string(), "the runs do not make up the length, 2");
    assert!(tiles.merge(&[usize::MAX, 3]).is_err());
    assert!(Table::new(&mut words, &mut [], 0).unwrap().merge(113).is_err());
}
