//! Valgrind cannot run AVX-512, VAES or the SHA instructions. So code that has them is single-stepped
//! with different secrets, and must run the same instructions on the same addresses. That no operand in
//! memory is masked is shown by `kernels.rs`.

mod stepper;

use std::hint::black_box;

use graviola::aead::AesGcm;
use samovar_host::Build;
use samovar_image::code::{CpuidFeature, is_avx512};
use samovar_image::{Image, Settings};
use samovar_oblivious::{Engine, HOLE, Table, Tiles, Waksman};
use samovar_payloads::PAYLOADS;
use stepper::{Step, steps_in, steps_of};

fn first_difference(one: &[Step], other: &[Step]) -> Option<usize> {
    (0..one.len().max(other.len())).find(|at| one.get(*at) != other.get(*at))
}

fn has_avx512(steps: &[Step]) -> bool {
    steps.iter().any(|it| is_avx512(&it.instruction))
}

/// Traces `work` on the words from each of three seeds. Returns a trace if they are all the same.
fn traced(words: usize, mut work: impl FnMut(&mut [u64])) -> Option<Vec<Step>> {
    let mut secret = vec![0; words];
    // The first run detects the CPU's features.
    let traces = [1, 0, 1, 2].into_iter().map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        secret.fill_with(|| if random.u64(..2) < seed { random.u64(..) } else { HOLE });
        steps_of(&mut || work(&mut secret))
    });
    let mut traces: Vec<_> = traces.collect();
    traces[1..]
        .windows(2)
        .all(|it| first_difference(&it[0], &it[1]).is_none())
        .then(|| traces.remove(1))
}

fn the_shipped_image_takes_the_widest_path_and_shows_nothing_of_its_records() {
    let payload =
        PAYLOADS.all.iter().find(|it| it.name == "oblivious" && it.build == Build::Sgx).unwrap();
    for case in ["sort", "compact", "expand", "apply"] {
        for args in [&[case, "200"][..], &[case, "200", "avx2"]] {
            let image = Image::from_elf(payload.elf().into(), Settings::default()).unwrap();
            // Each batch has other records. The first also asks for the CPU's features.
            let (_, steps) = steps_in(image, args, vec![1; 3]);
            let starts: Vec<_> = steps
                .iter()
                .enumerate()
                .filter(|it| it.1.at == steps[steps.len() - 1].at)
                .map(|it| it.0)
                .collect();
            let [.., a, b, c] = starts[..] else { panic!("{args:?}: {starts:?}") };
            let (second, third) = (&steps[a..b], &steps[b..c]);
            assert!(second.len() > 5000, "{args:?}: {} steps", second.len());
            assert_eq!(first_difference(second, third), None, "{args:?}");
            assert_eq!(
                has_avx512(second),
                args.len() == 2 && is_x86_feature_detected!("avx512bw"),
                "{args:?}"
            );
        }
    }
}

fn tiles_and_tables_show_nothing_of_their_keys() {
    let works: [fn(&mut Tiles); 3] = [|it| it.sort(), |it| it.compact(), |it| it.expand_and_flip()];
    for work in works {
        let steps = traced(9 * Tiles::words(80), |words| work(&mut Tiles::new(words, 80).unwrap()));
        assert_eq!(has_avx512(&steps.unwrap()), is_x86_feature_detected!("avx512bw"));
    }
    let mut records = vec![0; 40 * 128];
    assert!(traced(40, |keys| Table::new(keys, &mut records, 128).unwrap().expand()).is_some());
    let permute = |words: &mut [u64]| {
        let mut random = words.iter().copied();
        let network = Waksman::new(20, Engine::default(), || random.next().unwrap()).unwrap();
        Table::new(&mut [0; 20], &mut records[..20 * 64], 64).unwrap().permute(network).unwrap();
    };
    assert!(traced(20, permute).is_some());
}

fn the_cipher_of_the_links_and_the_hash_show_nothing() {
    let uses = |steps: &[Step], feature| {
        steps.iter().any(|it| it.instruction.cpuid_features().contains(&feature))
    };
    let seal = |words: &mut [u64]| {
        let (key, text) = bytemuck::cast_slice_mut(words).split_at_mut(32);
        AesGcm::new(key).encrypt(&[0; 12], &[], text, &mut [0; 16]);
    };
    let is_wide = is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("vaes");
    assert_eq!(uses(&traced(300, seal).unwrap(), CpuidFeature::VAES), is_wide);
    let hash = |words: &mut [u64]| {
        _ = black_box(samovar_attest::Digest::of(&[bytemuck::cast_slice(words)]))
    };
    assert_eq!(
        uses(&traced(30, hash).unwrap(), CpuidFeature::SHA),
        is_x86_feature_detected!("sha")
    );
}

fn leaky_controls_are_caught() {
    let table = [0_u8; 4096];
    assert!(
        traced(1, |secret| _ = black_box(black_box(&table)[(secret[0] % 4096) as usize])).is_none()
    );
    assert!(traced(40, |secret| secret.sort_unstable()).is_none());
    assert!(traced(1, |secret| _ = black_box(secret[0])).is_some());
}

/// One test, as there is one recording for the whole process.
#[test]
fn traces_do_not_depend_on_secrets() {
    leaky_controls_are_caught();
    tiles_and_tables_show_nothing_of_their_keys();
    the_cipher_of_the_links_and_the_hash_show_nothing();
    the_shipped_image_takes_the_widest_path_and_shows_nothing_of_its_records();
}
