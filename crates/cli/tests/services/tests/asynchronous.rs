//! tokio's sockets.

use std::io::{self, ErrorKind};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

async fn pair() -> io::Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let client = TcpStream::connect(listener.local_addr()?).await?;
    Ok((client, listener.accept().await?.0))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn many_streams_echo_every_byte_in_order() {
    let mut tasks = JoinSet::new();
    for length in (0..24).map(|it| 1usize << it >> 1) {
        tasks.spawn(async move {
            let (client, mut server) = pair().await?;
            tokio::spawn(async move {
                let (mut from, mut to) = server.split();
                tokio::io::copy(&mut from, &mut to).await
            });
            let sent = Vec::from_iter((0..length).map(|it| (it % 251) as u8));
            let ((mut from, mut to), mut echoed) = (client.into_split(), Vec::new());
            let send = async { to.write_all(&sent).await.and(to.shutdown().await) };
            tokio::try_join!(send, from.read_to_end(&mut echoed))?;
            io::Result::Ok(echoed == sent)
        });
    }
    assert!(tasks.join_all().await.into_iter().all(Result::unwrap));
}

#[tokio::test]
async fn a_refusal_a_silence_and_a_peer_that_has_gone_all_show() -> io::Result<()> {
    let deaf = TcpSocket::new_v4()?;
    deaf.bind(([127, 0, 0, 1], 0).into())?;
    let refusal = TcpStream::connect(deaf.local_addr()?).await.unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::ConnectionRefused);
    let (mut client, server) = pair().await?;
    assert!(tokio::time::timeout(Duration::from_millis(10), client.read_u8()).await.is_err());
    drop(server);
    assert_eq!(client.read(&mut [0]).await?, 0);
    let failure = tokio::io::copy(&mut tokio::io::repeat(0), &mut client).await.unwrap_err();
    assert!(matches!(failure.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset));
    Ok(())
}

#[tokio::test]
async fn a_clone_keeps_its_events_when_the_other_goes() -> io::Result<()> {
    let (client, mut server) = pair().await?;
    let client = client.into_std()?;
    let mut reader = TcpStream::from_std(client.try_clone()?)?;
    drop(TcpStream::from_std(client)?);
    let (byte, ()) = tokio::try_join!(reader.read_u8(), server.write_u8(7))?;
    assert_eq!(byte, 7);
    Ok(())
}
