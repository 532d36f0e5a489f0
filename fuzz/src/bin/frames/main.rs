//! What crosses a socket or the enclave's boundary, and the records on a disk.
#![no_main]

mod messages;
mod seeds;
mod splitting;

use libfuzzer_sys::fuzz_target;
use samovar_events_modules::http;

fuzz_target!(init: samovar_fuzz::sow(seeds::all), |bytes: &[u8]| {
    splitting::check(bytes);
    messages::batches(bytes);
    messages::aggregate(bytes);
    messages::messaging(bytes);
    messages::events(bytes);
    let _ = samovar_stream_protocol::Ack::parse(bytes);
    if let Ok(Some(request)) = http::parse(bytes) {
        assert!(request.len <= bytes.len().min(http::LONGEST));
    }
    let mut session = samovar_aggregate_legacy::Session::new(0);
    String::from_utf8_lossy(bytes).lines().for_each(|line| drop(session.reply(line)));
    if bytes.starts_with(b"samovar") {
        stored(bytes);
    }
});

/// A file either opens, with records that can all be read, or is left as it was.
fn stored(bytes: &[u8]) {
    let (_folder, path) = samovar_fuzz::file_of(bytes);
    match samovar_reactor::RecordFile::open(&path) {
        Ok((mut file, _)) => (0..file.records()).for_each(|it| file.read(it, &mut vec![]).unwrap()),
        Err(_) => assert_eq!(std::fs::read(path).unwrap(), bytes),
    }
}
