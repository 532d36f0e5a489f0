//! Seals and opens with the key and the text marked secret. `tests/vectors.rs` builds it and
//! judges what valgrind reports.

use samovar_spongent::{Reference, Sliced, Sponge, Wrap};
use samovar_taint::{classify, declassify};

fn there_and_back<S: Sponge, const KEY: usize>() {
    let (mut key, mut text) = ([1; KEY], *b"secrets");
    classify(&mut key);
    classify(&mut text);
    let wrap = Wrap::<S, KEY>::new(&key);
    let tag = wrap.seal(b"public", &mut text);
    std::hint::black_box(wrap.open(b"public", &mut text, &tag));
    declassify(&mut text);
    assert_eq!(&text, b"secrets");
}

fn main() {
    if std::env::args().any(|it| it == "reference") {
        return there_and_back::<Reference<22>, 8>();
    }
    there_and_back::<Sliced<22>, 8>();
    there_and_back::<Sliced<42>, 16>();
}
