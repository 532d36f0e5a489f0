//! Does what its first argument says.

use std::ffi::c_char;
use std::io::{self, Write};
use std::net::{Shutdown, TcpStream};
use std::{env, fs};

unsafe extern "C" {
    fn joined_length(first: *const c_char, second: *const c_char) -> usize;
}

fn main() -> io::Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["variables"] => {
            println!("{:?}", ["FIXED", "PASSED", "HIDDEN"].map(|it| env::var(it).ok()))
        }
        ["read", path] => match fs::read_to_string(path) {
            Ok(text) => print!("{text}"),
            Err(error) => println!("{error}"),
        },
        ["write", path, text] => fs::write(path, text)?,
        ["stream", name] => {
            let mut stream = TcpStream::connect(name)?;
            stream.write_all(b"through")?;
            stream.shutdown(Shutdown::Write)?;
            print!("{}", io::read_to_string(stream)?);
        }
        // SAFETY: both are strings that end with a zero.
        ["c"] => println!("{}", unsafe { joined_length(c"ab".as_ptr(), c"cde".as_ptr()) }),
        ["deadlock"] => loop {
            std::thread::park();
        },
        _ => return Err(io::ErrorKind::InvalidInput.into()),
    }
    Ok(())
}
