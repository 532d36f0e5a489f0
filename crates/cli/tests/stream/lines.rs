//! What the server makes of lines.

use std::io::Write;
use std::time::Instant;

use samovar_stream_protocol::LONGEST_LINE;

use super::server::{Server, every_server};

#[test]
fn replies_have_the_originals_form() {
    for backend in every_server() {
        let server = Server::start(&["--on", backend]);
        let mut connection = server.connect();
        for (line, checksum, size) in [
            (&b"123456789\n"[..], 3_421_780_262u32, 9),
            (b"hello\r\n", 907_060_870, 5),
            (b"hello\r", 907_060_870, 5),
            // The line feed belongs to the carriage return before it.
            (b"\nexit\n", 2_483_651_598, 4),
            (b"\n", 0, 0),
            ("é€\n".as_bytes(), 608_641_629, 5),
            (b"\xff\n", 4_278_190_080, 1),
        ] {
            connection.send(line);
            let reply = connection.reply();
            let start = format!("ACK|checksum={checksum}|size={size}|processing_time_ms=");
            let time = reply.strip_prefix(&start).and_then(|it| it.strip_suffix("|status=SUCCESS"));
            assert!(time.is_some_and(|it| it.parse::<u64>().is_ok()), "{reply} on {backend}");
        }
    }
}

#[test]
fn lines_of_any_bytes_may_be_pipelined_and_split_anywhere() {
    let mut random = fastrand::Rng::with_seed(6);
    for backend in every_server() {
        let server = Server::start(&["--on", backend, "--work=light"]);
        let mut connection = server.connect();
        let (mut lines, mut bytes) = (Vec::new(), Vec::new());
        for _ in 0..2000 {
            let longest = [0, 3, 300, 20_000][random.usize(..4)];
            let line = (0..random.usize(..=longest)).map(|_| random.u8(..));
            let line: Vec<_> = line.filter(|byte| !b"\r\n".contains(byte)).collect();
            bytes.extend([&line[..], if random.bool() { b"\n" } else { b"\r\n" }].concat());
            lines.push(line);
        }
        let mut rest = &bytes[..];
        while !rest.is_empty() {
            let longest = [1, 50, 40_000][random.usize(..3)].min(rest.len());
            connection.send(rest.split_off(..random.usize(1..=longest)).unwrap());
        }
        lines.iter().for_each(|line| _ = connection.expect(line));
    }
}

#[test]
fn a_record_may_arrive_a_byte_at_a_time() {
    for backend in every_server() {
        let server = Server::start(&["--on", backend]);
        let mut connection = server.connect();
        connection.ask(b"first");
        let (stream, mut record) = (connection.0.get_mut(), Vec::new());
        stream.conn.writer().write_all(b"slowly\n").unwrap();
        stream.conn.write_tls(&mut record).unwrap();
        for byte in record {
            stream.sock.write_all(&[byte]).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        connection.expect(b"slowly");
    }
}

#[test]
fn a_line_over_the_limit_gets_one_error_and_the_next_is_answered() {
    for backend in every_server() {
        let server = Server::start(&["--on", backend]);
        let (mut connection, mut other) = (server.connect(), server.connect());
        connection.send(&[&vec![b'a'; LONGEST_LINE][..], b"\r\n"].concat());
        connection.expect(&vec![b'a'; LONGEST_LINE]);
        // The second is larger than the heap.
        for size in [LONGEST_LINE + 1, 40 * LONGEST_LINE] {
            connection.send(&vec![b'a'; size]);
            other.ask(b"meanwhile");
            connection.send(b"\nnext\n");
            let reply = connection.reply();
            assert!(reply.starts_with("ACK|checksum=0|size=0|"), "{reply}");
            assert!(reply.contains("|status=ERROR: the line is over 1 MiB"), "{reply}");
            connection.expect(b"next");
        }
    }
}

#[test]
fn a_client_that_has_finished_sending_still_gets_its_replies() {
    for backend in every_server() {
        let server = Server::start(&["--on", backend]);
        let mut connection = server.connect();
        connection.ask(b"first");
        let stream = connection.0.get_mut();
        stream.conn.writer().write_all(b"second\nno end").unwrap();
        stream.conn.send_close_notify();
        stream.flush().unwrap();
        connection.expect(b"second");
        connection.expect(b"no end");
        assert_eq!(connection.reply(), "");
    }
}

#[test]
fn the_processing_time_covers_the_work_and_fits_in_the_round_trip() {
    for backend in every_server() {
        let server = Server::start(&["--on", backend, "--work=full"]);
        let (mut connection, line) = (server.connect(), [b'x'; 1000]);
        connection.ask(b"");
        // One record, and 1.6 million sines and roots: no processor does those in a millisecond.
        let started = Instant::now();
        connection.send(&[&line[..], b"\n"].concat().repeat(16));
        for _ in 0..16 {
            let reported = u128::from(connection.expect(&line));
            assert!((1..=started.elapsed().as_millis()).contains(&reported), "{reported}");
        }
    }
}
