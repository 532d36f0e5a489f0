//! Stands before a node, and meddles with the frames on their way to it.

use std::io;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use samovar_client::{read_frame, write_frame};

/// Gives the frames to pass on for each one, and whether its sender is still to be heard and answered.
pub type Meddler = Arc<Mutex<dyn FnMut(Vec<u8>) -> (Vec<Vec<u8>>, bool) + Send>>;

/// Returns its own port.
pub fn before(port: u16, meddler: Meddler) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for caller in listener.incoming().flatten() {
            let meddler = meddler.clone();
            thread::spawn(move || pass(&caller, port, &meddler));
        }
    });
    own
}

fn pass(caller: &TcpStream, port: u16, meddler: &Meddler) -> io::Result<()> {
    let node = TcpStream::connect(("127.0.0.1", port))?;
    node.set_nodelay(true).and(caller.set_nodelay(true))?;
    thread::scope(|scope| {
        scope.spawn(|| {
            let _ = io::copy(&mut &node, &mut &*caller);
            caller.shutdown(Shutdown::Both)
        });
        let mut frame = Vec::new();
        while read_frame(caller, usize::MAX, &mut frame).is_ok() {
            // Held until they are sent, so that no later caller overtakes them.
            let mut meddler = meddler.lock().unwrap();
            let (frames, goes_on) = meddler(frame.clone());
            if !goes_on {
                let _ = caller.shutdown(Shutdown::Both);
            }
            if frames.iter().any(|frame| write_frame(&node, frame).is_err()) {
                break;
            }
        }
        node.shutdown(Shutdown::Write)
    })
}
