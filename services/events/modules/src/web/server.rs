//! The web module's sockets and routes.

use std::collections::{BTreeMap, BTreeSet};

use samovar_events_sdk::protocol::manage::Phase;
use samovar_events_sdk::{Application, Hosted, Outputs};
use samovar_service::{Connection, Event, Failure, Kind, Level, Outbox, Runtime, Time, Tls};
use serde_json::Value;
use subtle::ConstantTimeEq;

use super::Web;
use super::http::{self, Request, plain, response};

const BROWSERS: Kind = Kind(1);
const MOST_BROWSERS: usize = 256;
const OK: &str = "200 OK";
const JSON: &str = "application/json";

/// What anyone may fetch.
const FILES: [(&str, &str, &str); 3] = [
    ("/", "text/html", include_str!("page.html")),
    ("/page.css", "text/css", include_str!("page.css")),
    ("/page.js", "text/javascript", include_str!("page.js")),
];

#[derive(Default)]
struct Server {
    web: Web,
    certificate: String,
    /// The address that the node has chosen for its modules' ports.
    host: String,
    is_listening: bool,
    unread: BTreeMap<Connection, Vec<u8>>,
    watchers: BTreeSet<Connection>,
}

/// Runs the module.
pub fn serve(mut runtime: Runtime) -> Result<(), Failure> {
    let host = samovar_events_sdk::placement(&runtime)?.host;
    let credentials = runtime.credentials(&["localhost", "127.0.0.1"])?;
    let certificate = samovar_attest::encode_pem("CERTIFICATE", credentials.certificate());
    let service = samovar_events_sdk::serve(
        &runtime,
        Box::new(Server { certificate, host, ..Server::default() }),
    )?;
    let service = Tls::attested(service, BROWSERS, &credentials, None);
    runtime.serve_one(service.with_budget(1 << 20).with_most_sessions(MOST_BROWSERS))
}

impl Hosted for Server {
    fn application(&self) -> &dyn Application {
        &self.web
    }

    fn application_mut(&mut self) -> &mut dyn Application {
        if self.web.certificate.is_empty() {
            self.web.certificate.clone_from(&self.certificate);
        }
        &mut self.web
    }

    fn on(&mut self, event: Event<'_>, out: &mut Outbox, outputs: Option<&mut Outputs>) {
        match event {
            Event::Listening { port, .. } => {
                self.web.port = Some(port);
                out.log(Level::Info, "serving HTTPS", &[("port", &port)]);
            }
            Event::Data { connection, bytes } if !self.watchers.contains(&connection) => {
                self.read(connection, bytes, out, outputs);
            }
            Event::Closed { connection, .. } => {
                self.unread.remove(&connection);
                self.watchers.remove(&connection);
            }
            _ => {}
        }
    }

    fn flush(&mut self, phase: Phase, out: &mut Outbox) {
        if let (Some(port), Phase::Running, false) = (self.web.port, phase, self.is_listening) {
            self.is_listening = true;
            out.listen(BROWSERS, &format!("{}:{port}", self.host));
        }
        self.web.ages(out.date());
        if std::mem::take(&mut self.web.has_news) {
            let news = self.web.news();
            self.watchers.iter().for_each(|watcher| out.send(*watcher, news.as_bytes()));
        }
    }
}

impl Server {
    fn read(
        &mut self,
        connection: Connection,
        bytes: &[u8],
        out: &mut Outbox,
        mut outputs: Option<&mut Outputs>,
    ) {
        let mut unread = self.unread.remove(&connection).unwrap_or_default();
        unread.extend_from_slice(bytes);
        let mut rest = &unread[..];
        while out.is_open(connection) && !self.watchers.contains(&connection) {
            let (answer, is_last) = match http::parse(rest) {
                Ok(None) => return drop(self.unread.insert(connection, rest.into())),
                Ok(Some(request)) => {
                    rest = &rest[request.len..];
                    (
                        self.answer(out.date(), connection, &request, outputs.as_deref_mut()),
                        request.is_last,
                    )
                }
                Err(status) => (plain(status), true),
            };
            out.send(connection, answer.as_bytes());
            if is_last && !self.watchers.contains(&connection) {
                out.close(connection);
            }
        }
    }

    fn answer(
        &mut self,
        now: Time,
        connection: Connection,
        request: &Request,
        outputs: Option<&mut Outputs>,
    ) -> String {
        if let Some((_, media, file)) =
            FILES.iter().find(|it| ("GET", it.0) == (request.method, request.path))
        {
            return response(OK, media, Some(file));
        }
        if !request.token.is_some_and(|token| token.ct_eq(&self.web.token).into()) {
            return plain("401 Unauthorized");
        }
        let body: Value = serde_json::from_slice(request.body).unwrap_or_default();
        let enable = body["enable"].as_bool().map(|on| crate::flag(on).to_vec());
        #[allow(clippy::cast_possible_truncation, reason = "the original sends an `f32`")]
        let temperature = body["temp"].as_f64().map(|it| it as f32).filter(|it| it.is_finite());
        let (output, event) = match (request.method, request.path) {
            ("GET", "/get-status") => return response(OK, JSON, Some(self.web.status())),
            ("GET", "/overview") => return response(OK, JSON, Some(&self.web.overview(now))),
            ("GET", "/watch") => {
                self.watchers.insert(connection);
                return response(OK, "application/x-ndjson", None) + &self.web.news();
            }
            ("POST", "/set-desired-temp") => {
                ("set_desired_temp", temperature.map(|it| it.to_le_bytes().into()))
            }
            ("POST", "/enable-heating") => ("enable_heating", enable),
            ("POST", "/enable-switch") => ("enable_switch", enable),
            _ => return plain("404 Not Found"),
        };
        match (event, outputs) {
            (None, _) => plain("400 Bad Request"),
            (_, None) => plain("503 Service Unavailable"),
            (Some(event), Some(outputs)) => {
                outputs.send(output, &event);
                plain(OK)
            }
        }
    }
}
