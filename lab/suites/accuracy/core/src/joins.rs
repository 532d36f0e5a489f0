//! Parts of a database's joins, on rows of a key and a payload.

use std::hint::black_box;

use crate::{Kernel, Row, in_turn, scattered};

#[derive(Clone, Default)]
#[repr(align(32))]
struct Bucket {
    count: usize,
    rows: [Row; 2],
}

/// Inserts shuffled rows into a table with a bucket for each two. Where a row goes depends on its
/// bucket's count, which is far from the core. An iteration is one row.
pub(crate) fn hash_build(count: usize) -> Kernel {
    let rows = scattered(count, count);
    let (mut table, mut position) = (vec![Bucket::default(); count.div_ceil(2)], 0);
    Box::new(move |insertions| {
        let mut is_right = true;
        in_turn(&rows, &mut position, insertions, |_, rows| {
            insert(rows, &mut table);
            is_right &= rows.last().is_some_and(|it| table[it[0] as usize / 2].rows.contains(it));
        });
        is_right
    })
}

#[inline(never)]
fn insert(rows: &[Row], table: &mut [Bucket]) {
    for row in rows {
        let bucket = &mut table[row[0] as usize / 2];
        bucket.rows[bucket.count % 2] = *row;
        bucket.count += 1;
    }
}

/// A whole join by a dense table, which is built in order and then probed at random. The outer rows
/// refer to as many of the inner ones as they can. An iteration is one join.
pub(crate) fn join(inner: usize, outer: usize) -> Kernel {
    let inner: Vec<Row> = black_box((0..u32::MAX).take(inner).map(|key| [key, 1]).collect());
    let outer = scattered(inner.len().min(outer), outer);
    let mut table = vec![[0; 2]; inner.len()];
    Box::new(move |joins| {
        (0..joins).all(|_| {
            inner.iter().for_each(|row| table[row[0] as usize] = *row);
            let table = black_box(&table[..]);
            outer.iter().filter(|row| table[row[0] as usize][0] == row[0]).count() == outer.len()
        })
    })
}
