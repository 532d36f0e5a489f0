//! Making sockets step by step, and their options.

use std::io::{self, ErrorKind};
use std::net::{Shutdown, SocketAddr};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use samovar_system::wire::{Answer, CHUNK, Op, Request, Setting};
use socket2::{Domain, SockAddr, Socket, TcpKeepalive, Type};

use super::{bytes, number};
use crate::enclave::Running;
use crate::os;

fn invalid<T>(_: T) -> io::Error {
    ErrorKind::InvalidInput.into()
}

pub(super) fn serve(enclave: &Arc<Running>, request: Request) -> io::Result<Answer> {
    let [fd, first, second] = request.numbers;
    if request.op == Op::Socket {
        let domain = if fd == 0 { Domain::IPV4 } else { Domain::IPV6 };
        return Ok(number(enclave.streams.add(Socket::new(domain, Type::STREAM, None)?)));
    }
    let stream = enclave.streams.get(fd)?;
    let (socket, setting) =
        (stream.socket()?, || Setting::from_number(first).ok_or(ErrorKind::Unsupported));
    let address = || {
        str::from_utf8(request.bytes)
            .map_err(invalid)?
            .parse::<SocketAddr>()
            .map(SockAddr::from)
            .map_err(invalid)
    };
    match request.op {
        Op::Bind => socket.bind(&address()?)?,
        Op::Listen => socket.listen(first.try_into().unwrap_or(i32::MAX))?,
        Op::Connect if first > 0 => {
            socket.connect_timeout(&address()?, Duration::from_nanos(first))?
        }
        Op::Connect => match socket.connect(&address()?) {
            Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => return Ok(number(1)),
            outcome => outcome?,
        },
        Op::Address => {
            let address = if first == 0 { socket.local_addr() } else { socket.peer_addr() }?;
            return Ok(bytes(
                address.as_socket().ok_or(ErrorKind::AddrNotAvailable)?.to_string().into(),
            ));
        }
        Op::Set => set(socket, setting()?, second)?,
        Op::Get => return get(socket, setting()?).map(number),
        Op::TakeError => socket.take_error()?.map_or(Ok(()), Err)?,
        Op::Shutdown => {
            let is_deferred =
                || enclave.queues.get().is_some_and(|it| it.defer_shutdown(enclave, fd));
            match (first & 1 != 0, first & 2 != 0 && !is_deferred()) {
                (true, true) => socket.shutdown(Shutdown::Both)?,
                (true, false) => socket.shutdown(Shutdown::Read)?,
                (false, true) => socket.shutdown(Shutdown::Write)?,
                (false, false) => {}
            }
        }
        Op::Peek => {
            let mut buffer = vec![0; usize::try_from(first).map_err(invalid)?.min(CHUNK)];
            let length = os::receive(socket.as_fd(), &mut buffer, libc::MSG_PEEK)?;
            return Ok(bytes(buffer[..length].into()));
        }
        _ => return Err(ErrorKind::Unsupported.into()),
    }
    Ok(Answer::default())
}

fn set(socket: &Socket, setting: Setting, value: u64) -> io::Result<()> {
    let (flag, time, small) =
        (value != 0, Duration::from_nanos(value), u32::try_from(value).map_err(invalid));
    // The kernel counts microseconds, and takes 0 for no time-out.
    let timeout = flag.then(|| time.max(Duration::from_micros(1)));
    let keep_alive = |times: TcpKeepalive| socket.set_tcp_keepalive(&times);
    match setting {
        Setting::NonBlocking => socket.set_nonblocking(flag),
        Setting::ReadTimeout => socket.set_read_timeout(timeout),
        Setting::WriteTimeout => socket.set_write_timeout(timeout),
        // A Unix socket never delays.
        Setting::NoDelay if socket.domain()? == Domain::UNIX => Ok(()),
        Setting::NoDelay => socket.set_tcp_nodelay(flag),
        Setting::Ttl => socket.set_ttl_v4(small?),
        Setting::Linger => socket.set_linger(value.checked_sub(1).map(Duration::from_nanos)),
        Setting::OnlyV6 => socket.set_only_v6(flag),
        Setting::ReuseAddress => socket.set_reuse_address(flag),
        Setting::ReusePort => socket.set_reuse_port(flag),
        Setting::KeepAlive => socket.set_keepalive(flag),
        Setting::KeepAliveTime => keep_alive(TcpKeepalive::new().with_time(time)),
        Setting::KeepAliveInterval => keep_alive(TcpKeepalive::new().with_interval(time)),
        Setting::KeepAliveRetries => keep_alive(TcpKeepalive::new().with_retries(small?)),
        Setting::SendBuffer => socket.set_send_buffer_size(small? as usize),
        Setting::ReceiveBuffer => socket.set_recv_buffer_size(small? as usize),
        Setting::TypeOfService => socket.set_tos_v4(small?),
    }
}

fn get(socket: &Socket, setting: Setting) -> io::Result<u64> {
    let nanoseconds = |time: Duration| time.as_nanos().try_into().unwrap_or(u64::MAX);
    Ok(match setting {
        Setting::NonBlocking => socket.nonblocking()?.into(),
        Setting::ReadTimeout => socket.read_timeout()?.map_or(0, nanoseconds),
        Setting::WriteTimeout => socket.write_timeout()?.map_or(0, nanoseconds),
        Setting::NoDelay => (socket.domain()? == Domain::UNIX || socket.tcp_nodelay()?).into(),
        Setting::Ttl => socket.ttl_v4()?.into(),
        Setting::Linger => socket.linger()?.map_or(0, |it| nanoseconds(it).saturating_add(1)),
        Setting::OnlyV6 => socket.only_v6()?.into(),
        Setting::ReuseAddress => socket.reuse_address()?.into(),
        Setting::ReusePort => socket.reuse_port()?.into(),
        Setting::KeepAlive => socket.keepalive()?.into(),
        Setting::KeepAliveTime => nanoseconds(socket.tcp_keepalive_time()?),
        Setting::KeepAliveInterval => nanoseconds(socket.tcp_keepalive_interval()?),
        Setting::KeepAliveRetries => socket.tcp_keepalive_retries()?.into(),
        Setting::SendBuffer => socket.send_buffer_size()? as u64,
        Setting::ReceiveBuffer => socket.recv_buffer_size()? as u64,
        Setting::TypeOfService => socket.tos_v4()?.into(),
    })
}
