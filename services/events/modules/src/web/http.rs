//! As much of HTTP/1.1 as the server needs.

/// The longest request, with its body.
pub const LONGEST: usize = 8192;

const HEADERS: &str = "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n\
    Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; \
    connect-src 'self'; frame-ancestors 'none'\r\n";

/// A whole request.
pub struct Request<'a> {
    /// The method, such as `GET`.
    pub method: &'a str,
    /// The path, without any query.
    pub path: &'a str,
    /// The bearer token, if there is one.
    pub token: Option<&'a [u8]>,
    /// The body, which may be empty.
    pub body: &'a [u8],
    /// Whether the connection ends after the response.
    pub is_last: bool,
    /// How many bytes it took.
    pub len: usize,
}

/// The first request, unless it is unfinished. An error is a status.
pub fn parse(bytes: &[u8]) -> Result<Option<Request<'_>>, &'static str> {
    const BAD: &str = "400 Bad Request";
    const TOO_LARGE: &str = "413 Content Too Large";
    let mut headers = [httparse::EMPTY_HEADER; 48];
    let mut head = httparse::Request::new(&mut headers);
    let httparse::Status::Complete(start) = head.parse(bytes).or(Err(BAD))? else {
        return if bytes.len() < LONGEST { Ok(None) } else { Err(TOO_LARGE) };
    };
    let header = |name: &str| {
        head.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name)).map(|it| it.value)
    };
    if header("transfer-encoding").is_some() {
        return Err("411 Length Required");
    }
    let length = str::from_utf8(header("content-length").unwrap_or(b"0")).ok();
    let length: usize = length.and_then(|it| it.trim().parse().ok()).ok_or(BAD)?;
    let len = Some(start.saturating_add(length)).filter(|len| *len <= LONGEST).ok_or(TOO_LARGE)?;
    let bearer = header("authorization").and_then(|it| it.split_at_checked(7));
    Ok(bytes.get(start..len).map(|body| Request {
        method: head.method.unwrap_or_default(),
        path: head.path.and_then(|it| it.split('?').next()).unwrap_or_default(),
        token: bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case(b"bearer ")).map(|it| it.1),
        body,
        is_last: head.version == Some(0)
            || header("connection").is_some_and(|it| it.eq_ignore_ascii_case(b"close")),
        len,
    }))
}

/// With no `body`, one follows that ends with the connection.
pub(crate) fn response(status: &str, media: &str, body: Option<&str>) -> String {
    let length =
        body.map_or("Connection: close".into(), |it| format!("Content-Length: {}", it.len()));
    let body = body.unwrap_or_default();
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {media}; charset=utf-8\r\n{HEADERS}{length}\r\n\r\n{body}"
    )
}

/// A response that only says its status.
pub(crate) fn plain(status: &str) -> String {
    response(status, "text/plain", Some(&format!("{status}\n")))
}
