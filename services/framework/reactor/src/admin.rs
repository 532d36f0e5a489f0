//! `/health` and `/metrics`, over HTTP.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use samovar_abi::batch::Level;

use crate::network::{Seat, accept_each, cannot_listen};
use crate::shared::{Shared, spawn};

const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) fn start(shared: &Arc<Shared>) -> io::Result<()> {
    let Some(address) = shared.settings.admin else { return Ok(()) };
    let listener = TcpListener::bind(address).map_err(|cause| cannot_listen(address, &cause))?;
    let address = listener.local_addr()?;
    let _ = shared.admin.set(address);
    shared.log(Level::Info, "serving health and metrics", &[("address", &address.to_string())]);
    let (shared, askers) = (Arc::clone(shared), Arc::new(AtomicUsize::new(0)));
    spawn("admin", move || {
        accept_each(&listener, &shared, |stream| {
            let shared = Arc::clone(&shared);
            if let Some(seat) = Seat::take(&askers, shared.descriptors.admin) {
                let _ = spawn("admin", move || drop((answer(stream, &shared), seat)));
            }
        });
    })
}

fn answer(mut stream: TcpStream, shared: &Shared) -> io::Result<()> {
    let (mut request, mut len, deadline) = ([0; 8192], 0, Instant::now() + PATIENCE);
    let (is_head, (status, body)) = loop {
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        let read = stream.read(&mut request[len..])?;
        len += read;
        let mut headers = [httparse::EMPTY_HEADER; 100];
        let mut parsed = httparse::Request::new(&mut headers);
        match (parsed.parse(&request[..len]), parsed.method) {
            (Ok(httparse::Status::Partial), _) if read > 0 => {}
            (Ok(httparse::Status::Complete(_)), Some(method @ ("GET" | "HEAD"))) => {
                break (method == "HEAD", page(parsed.path.unwrap_or_default(), shared));
            }
            _ => break (false, ("400 Bad Request", "send GET /health or GET /metrics\n".into())),
        }
    };
    stream.set_write_timeout(Some(PATIENCE))?;
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n\
         Content-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all((head + if is_head { "" } else { &body }).as_bytes())
}

fn page(path: &str, shared: &Shared) -> (&'static str, String) {
    match path.split('?').next() {
        Some("/health") if shared.is_healthy() => ("200 OK", "ready\n".into()),
        Some("/health") => ("503 Service Unavailable", "not ready\n".into()),
        Some("/metrics") => ("200 OK", shared.metrics.render()),
        _ => ("404 Not Found", "there are /health and /metrics\n".into()),
    }
}
