use samovar_service::{Frames, Lines};
use samovar_testbed::{Faults, Testbed};

use crate::{A_WHILE, ADDRESS, KIND, brackets};

const LIMIT: usize = 40;

fn messages(seed: u64, longest: usize) -> Vec<Vec<u8>> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let message =
        |_| (0..rng.usize(..=longest)).map(|_| [b'\r', 0, 0xff, b'a'][rng.usize(..4)]).collect();
    (0..30).map(message).collect()
}

fn frame(bytes: &[u8]) -> Vec<u8> {
    [&u32::try_from(bytes.len()).unwrap().to_le_bytes(), bytes].concat()
}

#[test]
fn lines_are_the_same_however_they_are_split() {
    for seed in 0..200 {
        let mut bed = Testbed::new(seed, Faults::UNEVEN);
        bed.add(|| Lines::new(brackets(), KIND, LIMIT));
        let (client, lines) = (bed.connect(ADDRESS), messages(seed, LIMIT + 10));
        bed.send(client, &lines.join(&b'\n'));
        bed.close(client);
        bed.run_for(A_WHILE);
        let sent = &lines[..lines.len() - usize::from(lines[lines.len() - 1].is_empty())];
        let answer = |line: &Vec<u8>| {
            if line.len() > LIMIT { b"!".into() } else { [b"[", &line[..], b"]"].concat() }
        };
        assert_eq!(
            bed.received(client),
            sent.iter().flat_map(answer).collect::<Vec<_>>(),
            "{seed}"
        );
        assert!(bed.is_closed(client));
    }
}

#[test]
fn frames_are_the_same_however_they_are_split_and_end_at_one_too_long() {
    for seed in 0..200 {
        let mut bed = Testbed::new(seed, Faults::UNEVEN);
        bed.add(|| Frames::new(brackets(), KIND, LIMIT));
        let (client, frames) = (bed.connect(ADDRESS), messages(seed, LIMIT + 1));
        bed.send(client, &frames.iter().flat_map(|it| frame(it)).collect::<Vec<_>>());
        bed.run_for(A_WHILE);
        let taken = frames.iter().take_while(|it| it.len() <= LIMIT);
        assert_eq!(bed.is_closed(client), taken.clone().count() < frames.len());
        let answers = taken.flat_map(|it| frame(&[b"[", &it[..], b"]"].concat()));
        assert_eq!(bed.received(client), answers.collect::<Vec<_>>(), "{seed}");
    }
}

#[test]
fn nothing_is_delivered_after_the_service_closes() {
    let mut bed = Testbed::new(0, Faults::NONE);
    bed.add(|| Lines::new(brackets(), KIND, LIMIT));
    let client = bed.connect(ADDRESS);
    bed.send(client, b"a\nquit\nb\n");
    bed.run_for(A_WHILE);
    assert_eq!((bed.received(client), bed.is_closed(client)), (b"[a]".into(), true));
}

#[test]
fn beyond_the_budget_the_longest_unfinished_line_goes_and_the_others_stay() {
    let mut bed = Testbed::new(0, Faults::NONE);
    bed.add(|| Lines::new(brackets(), KIND, 4000).with_budget(4096));
    let clients = [20, 3000, 20].map(|len| {
        let client = bed.connect(ADDRESS);
        bed.send(client, &vec![b'x'; len]);
        client
    });
    clients.iter().for_each(|client| bed.send(*client, b"\n"));
    bed.run_for(A_WHILE);
    assert_eq!(
        clients.map(|it| (bed.received(it).len(), bed.is_closed(it))),
        [(22, false), (0, true), (22, false)]
    );
}
