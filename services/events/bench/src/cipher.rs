//! SpongeWrap beside the same cipher on the reference permutation, in this process.

use std::hint::black_box;
use std::time::{Duration, Instant};

use samovar_command::{Error, Result};
use samovar_lab::{Case, Sample, Variant};
use samovar_spongent::{Reference, Sliced, Sponge, Wrap};

const BUDGET: Duration = Duration::from_millis(100);

pub(super) fn case(bytes: usize) -> Case {
    Case::new("spongewrap")
        .param("bytes", bytes)
        .variant(Variant::from_fn("word_parallel", move |_| time::<Sliced<42>>(bytes)))
        .variant(Variant::from_fn("bit_at_a_time", move |_| time::<Reference<42>>(bytes)))
}

/// With the key and two bytes of associated data, as the original seals an event.
fn seal<S: Sponge>(bytes: usize) -> [u8; 16] {
    Wrap::<S, 16>::new(black_box(&[1; 16])).seal(&[0, 1], &mut vec![2; bytes])
}

fn time<S: Sponge>(bytes: usize) -> Result<Sample> {
    let (due, started, mut count) = (seal::<Reference<42>>(bytes), Instant::now(), 0);
    while started.elapsed() < BUDGET {
        (seal::<S>(bytes) == due)
            .then_some(())
            .ok_or_else(|| Error::failed("it gave a wrong tag"))?;
        count += 1;
    }
    Ok(Sample::seconds(started.elapsed() / count.max(1)))
}
