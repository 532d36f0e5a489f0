//! One frame, as each service and its clients read it.

use samovar_abi::batch::{Action, Batch, Event, Start};
use samovar_aggregate_protocol::{Credential, Outcome, Part, Rejection, Request, Stream};
use samovar_events_protocol::{Header, decode, legacy, manage, node};
use samovar_messaging_protocol::{control, data, read};

pub fn owner() -> Credential {
    Credential::new([7; 32].into())
}

pub fn batches(bytes: &[u8]) {
    let _ = Start::read(bytes);
    for action in Action::read(bytes).flatten() {
        let mut again = Batch::default();
        action.write(&mut again);
        assert_eq!(Action::read(again.as_bytes()).collect::<Vec<_>>(), [Ok(action)]);
    }
    for event in Event::read(bytes).flatten() {
        let mut again = Batch::default();
        event.write(&mut again);
        assert_eq!(Event::read(again.as_bytes()).collect::<Vec<_>>(), [Ok(event)]);
    }
}

pub fn aggregate(bytes: &[u8]) {
    if let Ok(request) = Request::read(bytes, &owner().fingerprint()) {
        let mut again = Vec::new();
        request.write(&mut again);
        assert!(Request::read(&again, &owner().fingerprint()).is_ok());
    }
    if let Ok(Ok(body)) = Rejection::in_reply(bytes) {
        let _ = Outcome::read_all(body);
        // Writing works out the budget from the parameters.
        let _ = Stream::read_whole(body).map(|stream| stream.write(&mut Vec::new()));
    }
}

pub fn messaging(bytes: &[u8]) {
    read::<control::Request>(bytes);
    read::<control::Answer>(bytes);
    read::<data::ToServer>(bytes);
    read::<data::ToClient>(bytes);
}

pub fn events(bytes: &[u8]) {
    decode::<node::ToNode>(bytes);
    decode::<node::Order>(bytes);
    decode::<node::Outcome>(bytes);
    decode::<node::ToModule>(bytes);
    decode::<manage::Request>(bytes);
    decode::<manage::Evidence>(bytes);
    decode::<manage::Command>(bytes);
    decode::<manage::Reply>(bytes);
    Header::of(bytes);
    let _ = legacy::split::<3>(bytes);
}
