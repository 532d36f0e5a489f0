//! Folding mailboxes into a backlog, and fetching it.

use samovar_messaging_routing::{Backlog, Limits, Parameters, Roles, Shape};
use samovar_taint::{classify, declassify};

pub fn run() {
    for message_bytes in [256, 77] {
        let (token, id) = (Limits { send: 1, receive: 2 }, Limits { send: 1, receive: 3 });
        let servers = vec![Roles { ingestion: true, routing: true, storage: true }];
        let parameters =
            Parameters { servers, users: 1, message_bytes, token, id, longest_grant: 1 };
        let shape = Shape::new(parameters).unwrap();
        let backlog = Backlog::of(&shape);
        let (mut parts, mut mailboxes) =
            (backlog.lens().map(|len| vec![0; len]), vec![1; 9 * shape.mailbox_len()]);
        parts.iter_mut().chain([&mut mailboxes]).for_each(|it| classify(it));
        backlog.fold(parts.each_mut().map(|it| &mut it[..]), (5, &mailboxes), &(7..=20));
        let mut row = vec![0; shape.mailbox_len()];
        backlog.read_row(parts.each_ref().map(|it| &it[..]), 1, &(1..=20), &mut row);
        declassify(&mut row);
        assert_eq!(row[..5 * (1 + message_bytes)], vec![1; 5 * (1 + message_bytes)]);
    }
}
