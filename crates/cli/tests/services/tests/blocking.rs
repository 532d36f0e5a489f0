//! `std`'s sockets and files.

use std::io::{self, ErrorKind, IoSlice, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;
use std::{env, fs, thread};

fn pair() -> io::Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let client = TcpStream::connect(("localhost", listener.local_addr()?.port()))?;
    Ok((client, listener.accept()?.0))
}

#[test]
fn time_outs_and_non_blocking_mode_end_a_wait() -> io::Result<()> {
    let (mut client, _server) = pair()?;
    client.set_read_timeout(Some(Duration::from_millis(10)))?;
    assert_eq!(client.read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    client.set_write_timeout(Some(Duration::from_millis(10)))?;
    assert_eq!(
        io::copy(&mut io::repeat(0), &mut client).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    Ok(())
}

#[test]
fn options_hold_and_a_shutdown_reaches_the_peer() -> io::Result<()> {
    let (mut client, server) = pair()?;
    assert!(!client.nodelay()?);
    client.set_nodelay(true)?;
    assert!(client.nodelay()?);
    assert_eq!(client.write_vectored(&[IoSlice::new(&Vec::new()), IoSlice::new(b"hi")])?, 2);
    client.shutdown(Shutdown::Write)?;
    assert_eq!(server.peek(&mut [0])?, 1);
    assert_eq!(io::read_to_string(server)?, "hi");
    Ok(())
}

#[test]
fn a_test_reads_its_package_and_cargos_variables() -> io::Result<()> {
    assert_eq!(env::var("CARGO_PKG_NAME").unwrap(), "services");
    assert_eq!(fs::read_to_string("assets/motd")?, "embedded text\n");
    Ok(())
}

#[test]
fn long_appends_of_several_threads_do_not_mix() -> io::Result<()> {
    const LENGTH: usize = 100_000;
    let path = env::temp_dir().join(format!("appends-{}", std::process::id()));
    thread::scope(|scope| {
        for byte in 0..4 {
            let mut file = fs::File::options().append(true).create(true).open(&path).unwrap();
            scope.spawn(move || file.write_all(&vec![byte; LENGTH]).unwrap());
        }
    });
    let all = fs::read(&path)?;
    assert!(all.len() == 4 * LENGTH && all.chunks(LENGTH).all(|it| it == vec![it[0]; LENGTH]));
    fs::remove_file(path)
}
