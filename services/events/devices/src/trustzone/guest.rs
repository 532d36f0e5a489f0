//! QEMU, and the line to the event manager in it. The guest has no network and none of our files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::Builder;
use std::time::Duration;

use graviola::hashing::Sha256;
use graviola::hashing::hmac::Hmac;
use samovar_events_protocol::device::Kind;
use samovar_events_protocol::manage::Probe;

use super::{Part, QEMU, clock, firmware, parts};
use crate::device::{Emulator, Listener};
use crate::line::Reader;
use crate::queue::Queue;
use crate::{Error, Message, Options, Sender};

const BOOT_PATIENCE: Duration = Duration::from_secs(300);

const BATCH: usize = 8;

/// Trusted Firmware puts the kernel 512 MiB in, so there must be more.
const MEMORY: &str = "640M";
const INITRD_AT: &str = "0x48000000";

const MACHINE: &str = "-nodefaults -display none -no-reboot -cpu cortex-a57 \
    -machine virt,secure=on,gic-version=3 -serial chardev:console -serial chardev:console \
    -chardev socket,id=line,fd=0 -device virtio-serial-pci,romfile= \
    -device virtserialport,chardev=line,nr=1";

pub(crate) struct Guest {
    qemu: Child,
    sender: Sender,
    marks: Receiver<(u64, Vec<u8>)>,
}

impl Guest {
    pub fn start(options: &Options, sender: Sender, mut listener: Listener) -> Result<Self, Error> {
        let ((mut line, far_end), log) = (UnixStream::pair()?, tempfile::NamedTempFile::new()?);
        let private = tempfile::NamedTempFile::new()?;
        let qemu = qemu(options, log.path(), private.path())?
            .stdin(OwnedFd::from(far_end))
            .stdout(Stdio::null())
            .stderr(File::options().append(true).open(&log)?)
            .process_group(0)
            .spawn()?;
        let (answers, marks) = mpsc::channel();
        let guest = Self { qemu, sender: sender.clone(), marks };
        line.set_read_timeout(Some(BOOT_PATIENCE))?;
        if line.read_exact(&mut Kind::Ready.message(0, &[])).is_err() {
            let said = String::from_utf8_lossy(&fs::read(&log)?).into_owned();
            return Err(Error::Failed(format!(
                "the board did not start; its console says:\n{said}"
            )));
        }
        line.set_read_timeout(None)?;

        let (outward, queue, (progress, has_read)) =
            (line.try_clone()?, sender.queue.clone(), mpsc::channel());
        Builder::new().spawn(move || write(&outward, &queue, &has_read))?;
        Builder::new().spawn(move || {
            read(&line, |message| match message.kind {
                Kind::Marks => _ = answers.send((crate::clock(), message.bytes)),
                Kind::Ready => _ = progress.send(()),
                _ => listener.0(message),
            });
            sender.queue.close();
            listener.lose_all("its board has stopped; start the node again");
        })?;
        Ok(guest)
    }
}

/// A batch goes once the guest has begun the last, so that a backlog stays in the queue, which
/// thins it, and not in the buffers of the line.
fn write(mut line: &UnixStream, queue: &Queue, has_read: &Receiver<()>) -> Option<()> {
    loop {
        let Some(first) = queue.pop(true, Duration::from_secs(60)).ok()? else { continue };
        let more = std::iter::from_fn(|| queue.pop(true, Duration::ZERO).ok()?);
        let batch = [first].into_iter().chain(more).take(BATCH);
        let mut bytes = Kind::Ready.message(0, &[]);
        bytes.extend(batch.flat_map(|it| it.kind.message(it.slot, &it.bytes)));
        line.write_all(&bytes).ok()?;
        has_read.recv().ok()?;
    }
}

fn read(mut line: &UnixStream, mut take: impl FnMut(Message)) {
    let (mut reader, mut buffer) = (Reader::default(), vec![0; 1 << 16]);
    loop {
        match line.read(&mut buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => return,
            Ok(len) => reader.read(&buffer[..len]).into_iter().for_each(&mut take),
        }
    }
}

impl Emulator for Guest {
    fn probe(&mut self, on: bool) -> Vec<Probe> {
        clock::fetch(&self.sender, &self.marks, on).unwrap_or_default()
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        let _ = self.qemu.kill();
        let _ = self.qemu.wait();
    }
}

/// The board's key goes to QEMU in the file `private`, as anyone can read a command line.
fn qemu(options: &Options, log: &Path, private: &Path) -> Result<Command, Error> {
    let in_option = |path: &Path| path.to_string_lossy().replace(',', ",,");
    let (initrd, mut qemu) = (firmware::initrd()?, Command::new(QEMU));
    let mut salt = [0; 16];
    graviola::random::fill(&mut salt).map_err(|cause| Error::Failed(cause.to_string()))?;
    let (len, key) = (fs::metadata(&initrd)?.len(), hex::encode(wrap(&options.node_key, salt)));
    qemu.args(MACHINE.split_whitespace()).args(["-m", MEMORY, "-chardev"]);
    qemu.arg(format!("file,id=console,mux=on,append=on,path={}", in_option(log)));
    qemu.arg("-bios").arg(parts::find()?.join("flash.bin"));
    // QEMU takes a command line only with a kernel. The one that runs is in the flash.
    qemu.arg("-kernel").arg(&initrd).arg("-readconfig").arg(private);
    let line = format!("console=ttyAMA0 quiet panic=-1 initrd={INITRD_AT},{len} wrapped_key={key}");
    fs::write(private, format!("[machine]\n  append = \"{line}\"\n"))?;
    qemu.arg("-device")
        .arg(format!("loader,force-raw=on,addr={INITRD_AT},file={}", in_option(&initrd)));
    if let Some(path) = &options.normal_memory {
        qemu.args(["-machine", "memory-backend=normal", "-object"]);
        qemu.arg(format!(
            "memory-backend-file,id=normal,size={MEMORY},share=on,mem-path={}",
            in_option(path)
        ));
    }
    Ok(qemu)
}

/// What a factory would do with the board's unique key, which on QEMU is zeros; see `keeper.c`.
fn wrap(node_key: &[u8], salt: [u8; 16]) -> Vec<u8> {
    const UNIQUE_TO_AN_APPLICATION: u32 = 3;
    // OP-TEE has the first three fields of a UUID in its own byte order.
    let mut uuid = Part::Keeper.uuid().to_be_bytes();
    [0..4, 4..6, 6..8].into_iter().for_each(|field| uuid[field].reverse());
    let mut pad = Hmac::<Sha256>::new([0; 16]);
    pad.update(UNIQUE_TO_AN_APPLICATION.to_le_bytes());
    pad.update(uuid);
    pad.update(salt);
    let pad = pad.finish();
    salt.into_iter().chain(pad.as_ref().iter().zip(node_key).map(|(pad, key)| pad ^ key)).collect()
}
