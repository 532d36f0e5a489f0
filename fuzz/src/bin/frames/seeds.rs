//! Messages as the services write them.

use samovar_abi::batch::{Action, Batch, Connection, Event, Kind, Ticket};
use samovar_aggregate_protocol::{Part, Request};
use samovar_events_protocol::{encode, manage, node};
use samovar_messaging_protocol::control;

use crate::messages::owner;

const TEXTS: [&str; 3] = [
    "ACK|checksum=907060870|size=5|processing_time_ms=12|status=SUCCESS",
    "POST /enable-switch?x HTTP/1.1\r\nAuthorization: Bearer t\r\nContent-Length: 2\r\n\r\n{}",
    "INIT|8|0.5\nADD|1.5d\nADD|NaN\nGET\nRESET\nQUIT\n",
];

pub fn all() -> Vec<Vec<u8>> {
    let mut seeds = Vec::from(TEXTS.map(Vec::from));
    let mut add = |write: &dyn Fn(&mut Vec<u8>)| {
        let (mut bare, mut framed) = (Vec::new(), Vec::new());
        write(&mut bare);
        samovar_client::add_frame(&mut framed, write);
        seeds.extend([bare, framed]);
    };

    let [mut actions, mut events] = [(); 2].map(|()| Batch::default());
    let connection = Connection::accepted(Kind(1), 2);
    Action::Send { connection, bytes: b"abc" }.write(&mut actions);
    Action::Append { ticket: Ticket(1), file: "log", record: b"abc" }.write(&mut actions);
    Event::Data { connection, bytes: b"abc" }.write(&mut events);
    [actions, events].iter().for_each(|batch| add(&|it| it.extend(batch.as_bytes())));

    // A mechanism and a capacity, the bounds, and epsilon with delta.
    let mut parameters = Vec::new();
    (((2_u8, 1000_u64), (0.0, 10.0)), (false, (1.0, 1e-9))).write(&mut parameters);
    let (parameters, name) = (Part::read_whole(&parameters).unwrap(), "steps".parse().unwrap());
    let create = Request::Create { owner: owner(), parameters, name };
    for request in [create, Request::Add { id: [1; 16], values: &[[0; 8]; 2] }] {
        add(&|it| request.write(it));
    }

    let register = control::Request::Register { code: None, accounts: vec![[1; 16].into()] };
    let route =
        node::Order::Route { instance: 1, connection: 2, to: 3, address: Some("a:1".into()) };
    let snapshot =
        manage::Snapshot { state: vec![vec![1].into()], ends: vec![(1, <_>::default())] };
    let restore = manage::Command::Restore { snapshot, via: None };
    seeds.extend([encode(&register, &[]), encode(&route, &[]), encode(&restore, &[])]);
    seeds
}
