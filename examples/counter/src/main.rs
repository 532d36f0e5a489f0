//! Greets each visitor with their number, which it keeps in a file.

#[cfg(feature = "tls")]
mod tls;

use std::error::Error;
use std::io::{self, ErrorKind, Write};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
#[cfg(not(feature = "tls"))]
use axum::serve;
#[cfg(feature = "tls")]
use tls::serve;
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let address = env::var("ADDRESS").unwrap_or("127.0.0.1:0".into());
    let listener = TcpListener::bind(address).await?;
    println!("listening on {}", listener.local_addr()?);
    serve(listener, Router::new().route("/", get(greet))).await?;
    Ok(())
}

async fn greet() -> Result<String, (StatusCode, String)> {
    let greeting = env::var("GREETING").unwrap_or_default();
    match count_visit() {
        Ok(number) => Ok(format!("{greeting}, visitor {number}\n")),
        Err(error) => Err((StatusCode::INTERNAL_SERVER_ERROR, format!("{error}\n"))),
    }
}

fn count_visit() -> io::Result<u64> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let visits = match fs::read_to_string("data/visits") {
        Ok(text) => text.parse::<u64>().map_err(io::Error::other)? + 1,
        Err(error) if error.kind() == ErrorKind::NotFound => 1,
        Err(error) => return Err(error),
    };
    // A crash leaves the old file or the new one, and never half of one.
    fs::create_dir_all("data")?;
    let mut file = fs::File::create("data/visits.new")?;
    file.write_all(visits.to_string().as_bytes())?;
    file.sync_all()?;
    fs::rename("data/visits.new", "data/visits")?;
    Ok(visits)
}

#[tokio::test]
async fn each_visitor_gets_the_next_number() {
    assert_eq!(greet().await.unwrap(), "Hello, visitor 1\n");
    assert_eq!(greet().await.unwrap(), "Hello, visitor 2\n");
}
