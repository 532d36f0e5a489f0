use std::collections::VecDeque;

use samovar_service::{Event, Sealed};
use samovar_testbed::{Faults, Files, Node, Testbed};
use samovar_trust::DataKey;

use crate::{A_WHILE, Shared, service};

type Records = Vec<Vec<u8>>;

#[derive(Default)]
struct Progress {
    durable: u64,
    starts: u64,
}

/// Counts to 60 in a file of the numbers so far, which it now and then replaces, and checks at each
/// start that all that was durable is there.
fn counter(bed: &mut Testbed, key: DataKey) -> (Node, Shared<Progress>) {
    let progress = Shared::<Progress>::default();
    let shared = progress.clone();
    let record = |number: u64| format!("secret {number}");
    let node = bed.add(move || {
        let (progress, mut written, mut waiting) = (shared.clone(), 0, VecDeque::new());
        let counter = service(move |_, event, out| {
            let mut progress = progress.borrow_mut();
            match event {
                Event::Started => {
                    out.load("numbers", 0..u64::MAX);
                    return;
                }
                Event::Loaded { index, record: found, .. } => {
                    return assert_eq!(found, record(index).as_bytes());
                }
                Event::LoadEnded { records, .. } => {
                    assert!(records >= progress.durable);
                    (written, progress.durable) = (records, records);
                    progress.starts += 1;
                }
                Event::Durable { ticket } => {
                    while let Some((_, count)) = waiting.pop_front_if(|(it, _)| *it <= ticket) {
                        progress.durable = count;
                    }
                }
                _ => return,
            }
            for _ in 0..3.min(60 - written) {
                let ticket = match written % 25 {
                    4 => out.replace("numbers", (0..=written).map(record).collect::<Vec<_>>()),
                    _ => out.append("numbers", record(written).as_bytes()),
                };
                written += 1;
                waiting.push_back((ticket, written));
            }
        });
        Sealed::new(counter, key.clone())
    });
    (node, progress)
}

#[test]
fn nothing_durable_is_lost_in_crashes_and_nothing_is_stored_in_the_clear() {
    let mut starts = 0;
    for seed in 0..30 {
        let mut bed = Testbed::new(seed, Faults { crash: 0.2, ..Faults::UNEVEN });
        let (node, progress) = counter(&mut bed, DataKey::generate().unwrap());
        assert!(bed.run_until(100 * A_WHILE, |_| progress.borrow().durable == 60), "{seed}");
        assert_eq!(bed.observed(node).failure, None);
        assert!(!bed.files(node)["numbers"].concat().windows(6).any(|it| it == b"secret"));
        starts += progress.borrow().starts;
    }
    assert!(starts > 100);
}

#[test]
fn a_file_that_the_host_has_tampered_with_is_refused() {
    let key = DataKey::generate().unwrap();
    let stored = || {
        let mut bed = Testbed::new(0, Faults::NONE);
        let (node, _) = counter(&mut bed, key.clone());
        bed.run_for(A_WHILE);
        (bed, node)
    };
    let (mut other_bed, other_node) = stored();
    let foreign = other_bed.files(other_node)["numbers"][7].clone();
    let tamperings: [&dyn Fn(&mut Records); 6] = [
        &|records| records[3][50] ^= 1,
        &|records| records.swap(1, 2),
        &|records| drop(records.remove(9)),
        &|records| records.truncate(54),
        &|records| records[0].truncate(5),
        &|records| records[7] = foreign.clone(),
    ];
    for (number, tamper) in tamperings.iter().enumerate() {
        let (mut bed, node) = stored();
        let files: &mut Files = bed.files(node);
        tamper(files.get_mut("numbers").unwrap());
        bed.restart(node);
        bed.run_for(A_WHILE);
        let failure = bed.observed(node).failure.clone().unwrap_or_default();
        assert!(
            failure.contains("\"numbers\"") && failure.contains("backup"),
            "{number}: {failure}"
        );
    }
}

#[test]
fn a_file_cannot_change_between_its_pages() {
    let key = DataKey::generate().unwrap();
    let mut bed = Testbed::new(0, Faults::NONE);
    let writers = [(); 2].map(|()| counter(&mut bed, key.clone()).0);
    bed.run_for(A_WHILE);
    let [whole, other] = writers.map(|it| bed.files(it)["numbers"].clone());
    for (later, is_refused) in [(whole.clone(), false), (whole[..10].into(), true), (other, true)] {
        let key = key.clone();
        let reader = bed.add(move || {
            let pages = service(|now, event, out| match event {
                Event::Started => (0..2).for_each(|page| {
                    out.timer(page, now + A_WHILE * (1 + 2 * u32::from(page == 1)))
                }),
                Event::Timer { timer } => _ = out.load("numbers", 10 * timer..10 * timer + 10),
                _ => {}
            });
            Sealed::new(pages, key.clone())
        });
        for records in [whole.clone(), later] {
            bed.files(reader).insert("numbers".into(), records);
            bed.run_for(2 * A_WHILE);
        }
        assert_eq!(bed.observed(reader).failure.is_some(), is_refused);
    }
}
