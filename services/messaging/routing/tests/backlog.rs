//! A backlog holds what a plain list for each lane would.

use samovar_messaging_routing::{Backlog, Limits, Mailbox, Parameters, Roles, Shape};

fn shape(message_bytes: usize, tokens: u8, ids: u8) -> Shape {
    let [token, id] = [tokens, ids].map(|receive| Limits { send: receive.min(1), receive });
    let servers = vec![Roles { ingestion: true, routing: true, storage: true }];
    Shape::new(Parameters { servers, users: 1, message_bytes, token, id, longest_grant: 1 })
        .unwrap()
}

#[test]
fn each_lane_keeps_its_oldest_cells_that_have_not_expired() {
    let mut random = fastrand::Rng::with_seed(1);
    for (body, tokens, ids) in [(256, 8, 24), (77, 3, 0), (128, 0, 2), (9000, 2, 2)] {
        let shape = shape(body, tokens, ids);
        let (backlog, tokens) = (Backlog::of(&shape), usize::from(tokens));
        let mut parts = backlog.lens().map(|len| vec![0; len]);
        let mut model = vec![Vec::<(u64, Vec<u8>)>::new(); tokens + 1];
        let (epochs, mut oldest, mut overflowed) = (backlog.epochs as u64, 1, false);
        for first in (0..6).map(|it| (1 << 40) + it * epochs) {
            let (mut mailboxes, chance) =
                (vec![0; backlog.epochs * shape.mailbox_len()], random.f64().sqrt());
            for (epoch, mailbox) in (first..).zip(mailboxes.chunks_mut(shape.mailbox_len())) {
                for (place, slot) in mailbox.chunks_exact_mut(1 + body).enumerate() {
                    if random.f64() < chance {
                        slot[0] = 1;
                        random.fill(&mut slot[1..]);
                        model[place.min(tokens)].push((epoch, slot[1..].into()));
                    }
                }
            }
            oldest = oldest.max(first - random.u64(..8 * epochs));
            backlog.fold(
                parts.each_mut().map(|it| &mut it[..]),
                (first, &mailboxes),
                &(oldest..=first + epochs - 1),
            );
            for (lane, cells) in model.iter_mut().enumerate() {
                cells.retain(|it| it.0 >= oldest);
                let room = if lane < tokens { backlog.rows } else { backlog.id_cells };
                overflowed |= cells.len() > room;
                cells.truncate(room);
            }

            let wanted = oldest + random.u64(..epochs)..=first + random.u64(..epochs);
            let (mut read, mut bytes) =
                (vec![Vec::new(); tokens + 1], vec![7; shape.mailbox_len()]);
            for row in 0..backlog.rows {
                backlog.read_row(parts.each_ref().map(|it| &it[..]), row, &wanted, &mut bytes);
                let mailbox = Mailbox::new(&shape, &bytes).unwrap();
                for (place, body) in mailbox.token_slots().chain(mailbox.id_slots()).enumerate() {
                    read[place.min(tokens)]
                        .extend(body.filter(|it| it.iter().any(|it| *it != 0)).map(<[u8]>::to_vec));
                }
            }
            for (cells, read) in model.iter().zip(read) {
                assert!(cells.iter().filter(|it| wanted.contains(&it.0)).map(|it| &it.1).eq(&read));
            }
        }
        assert!(overflowed, "{body}");
    }
}

#[test]
fn a_backlog_and_its_unfolded_epochs_stay_under_a_mebibyte() {
    for (body, tokens, ids) in
        [(256, 8, 24), (256, 8, 2), (128, 255, 255), (65_000, 1, 1), (4096, 8, 8)]
    {
        let shape = shape(body, tokens, ids);
        let backlog = Backlog::of(&shape);
        assert!(
            backlog.lens().iter().sum::<usize>() + backlog.epochs * shape.mailbox_len() < 900 << 10
        );
    }
}
