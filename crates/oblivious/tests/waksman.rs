//! Holds Waksman networks against the shuffle by sorting, and against the uniform distribution.

use std::collections::HashMap;

use fastrand::Rng;
use samovar_oblivious::{Engine, HOLE, TILE, Table, Tiles, Waksman};

const ENGINES: [Engine; 4] = [
    Engine::Portable,
    Engine::Avx2 { threads: 1 },
    Engine::Fastest { threads: 1 },
    Engine::Fastest { threads: 3 },
];

fn network(len: usize, engine: Engine, rng: &mut Rng) -> Waksman {
    Waksman::new(len, engine, || rng.u64(..)).unwrap()
}

/// The plain reference: the places, sorted by the same random words.
fn origins(len: usize, rng: &mut Rng) -> Vec<usize> {
    let mut rows: Vec<_> = (0..len).map(|place| (rng.u64(..), place)).collect();
    rows.sort_unstable();
    rows.into_iter().map(|row| row.1).collect()
}

/// Tiles with these keys, whose records are filled with the low byte of their place.
fn tiles<'a>(words: &'a mut Vec<u64>, keys: &[u64]) -> Tiles<'a> {
    words.resize(keys.len() / TILE * Tiles::words(16), 0);
    let mut tiles = Tiles::new(words, 16).unwrap();
    let mut places = (0..=u8::MAX).cycle();
    for (mut tile, keys) in tiles.iter_mut().zip(keys.as_chunks().0) {
        *tile.keys = *keys;
        tile.records.chunks_mut(16).zip(&mut places).for_each(|(it, place)| it.fill(place));
        tile.flip();
    }
    tiles
}

/// Fails for a uniform draw about once in 10^6 seeds, if there are at least 6 outcomes.
fn assert_uniform<T>(counts: &HashMap<T, u32>, outcomes: u32) {
    assert_eq!(counts.len(), outcomes as usize);
    let mean = f64::from(counts.values().sum::<u32>()) / f64::from(outcomes);
    let squares: f64 = counts.values().map(|&n| (f64::from(n) - mean).powi(2) / mean).sum();
    let freedom = f64::from(outcomes - 1);
    assert!(squares < freedom + 5.0 * (2.0 * freedom).sqrt() + 16.0, "chi-squared is {squares}");
}

#[test]
fn any_table_gets_the_order_of_its_random_words() {
    let sizes = [0, 1, 7, 8, 40, 256, 1040].map(|size| (211, size));
    let long = [(1023, 16), (1025, 16), (2048, 16), (9001, 2), (3343, 1024)];
    for (len, size) in (0..=300).map(|len| (len, 16)).chain(sizes).chain(long) {
        let mut rng = Rng::with_seed(len as u64);
        let keys: Vec<_> = (0..len).map(|_| rng.u64(..)).collect();
        let records: Vec<_> = (0..len * size).map(|_| rng.u8(..)).collect();
        let origins = origins(len, &mut rng.clone());
        let due_keys: Vec<_> = origins.iter().map(|&from| keys[from]).collect();
        let due = origins.iter().flat_map(|&from| &records[from * size..][..size]);
        let due: Vec<_> = due.copied().collect();
        for engine in ENGINES {
            let (mut keys, mut records) = (keys.clone(), records.clone());
            let mut table = Table::new(&mut keys, &mut records, size).unwrap().with(engine);
            table.permute(network(len, engine, &mut rng.clone())).unwrap();
            assert!(keys == due_keys && records == due, "{len} of {size} with {engine:?}");
        }
    }
}

#[test]
fn tiles_get_that_order_too() {
    for (len, engine) in (0..40).flat_map(|count| ENGINES.map(|engine| (count * TILE, engine))) {
        let (mut rng, mut words) = (Rng::with_seed(len as u64), Vec::new());
        let mut tiles = tiles(&mut words, &Vec::from_iter(0..len as u64)).with(engine);
        tiles.permute(network(len, engine, &mut rng.clone())).unwrap();
        let origins = origins(len, &mut rng);
        for (mut tile, origins) in tiles.iter_mut().zip(origins.chunks(TILE)) {
            tile.flip();
            for (row, &origin) in origins.iter().enumerate() {
                assert_eq!(tile.keys[row], origin as u64);
                assert_eq!(tile.records[row * 16..][..16], [origin.to_le_bytes()[0]; 16]);
            }
        }
    }
}

#[test]
fn every_order_of_a_short_table_is_equally_likely() {
    let mut rng = Rng::with_seed(1);
    for (len, orders) in [(3, 6), (4, 24), (5, 120), (6, 720)] {
        let mut counts = HashMap::new();
        for _ in 0..orders * 60 {
            let mut keys = Vec::from_iter(0..len as u64);
            let network = network(len, Engine::default(), &mut rng);
            Table::new(&mut keys, &mut [], 0).unwrap().permute(network).unwrap();
            *counts.entry(keys).or_default() += 1;
        }
        assert_uniform(&counts, orders);
    }
}

#[test]
fn an_open_sort_is_stable() {
    let (mut rng, mut words) = (Rng::with_seed(2), Vec::new());
    for len in (0..=16).map(|count| count * TILE) {
        let keys: Vec<_> = (0..len).map(|_| [0, 5, HOLE, rng.u64(..)][rng.usize(..4)]).collect();
        let mut due: Vec<_> = keys.iter().copied().zip(0..=u8::MAX).collect();
        due.sort_unstable();
        let mut tiles = tiles(&mut words, &keys);
        let order = tiles.sort_openly(network(len, Engine::default(), &mut rng)).unwrap();
        let found = (0..).map_while(|rank| order.place(rank)).map(|place| {
            let tile = tiles.tile(place / TILE);
            (tile.keys[place % TILE], tile.records[place % TILE * 16])
        });
        assert_eq!(Vec::from_iter(found), due);
    }
}

#[test]
fn the_opened_order_is_uniform_even_if_keys_are_equal() {
    let (mut rng, mut words) = (Rng::with_seed(3), Vec::new());
    let mixed = [HOLE, 3, HOLE, HOLE].repeat(4);
    for keys in [vec![HOLE; TILE], mixed, Vec::from_iter(0..16)] {
        let (mut first, mut last) = (HashMap::new(), HashMap::new());
        for _ in 0..10_000 {
            let network = network(TILE, Engine::default(), &mut rng);
            let order = tiles(&mut words, &keys).sort_openly(network).unwrap();
            *first.entry([0, 1].map(|rank| order.place(rank))).or_default() += 1;
            *last.entry([14, 15].map(|rank| order.place(rank))).or_default() += 1;
        }
        [first, last].iter().for_each(|pairs| assert_uniform(pairs, 16 * 15));
    }
}

#[test]
fn a_wrong_length_gets_a_reason_and_changes_nothing() {
    let (mut keys, mut rng) = ([1, 2, 3], Rng::with_seed(4));
    let four = network(4, Engine::default(), &mut rng);
    let error = Table::new(&mut keys, &mut [], 0).unwrap().permute(four).unwrap_err();
    assert_eq!(error.to_string(), "the network is for 4 records, but the table has 3");
    assert_eq!(keys, [1, 2, 3]);
    let error = Waksman::new(usize::MAX, Engine::default(), || 0).err().unwrap();
    assert!(error.to_string().contains("at most"), "{error}");
}
