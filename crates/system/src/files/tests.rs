//! The files against a folder on Linux, and the journal against a hostile host.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::super::fields::Writer;
use super::super::wire::{CHUNK, Op};
use super::*;

const WRITE: Mode = Mode { write: true, truncate: true, create: true, create_new: false };

/// A host in memory. Its cipher hides nothing, but its tags depend on all that real ones do.
#[derive(Clone, Default)]
struct Fake(Rc<Disk>);

#[derive(Default)]
struct Disk {
    journal: RefCell<Vec<u8>>,
    begun: RefCell<Option<Vec<u8>>>,
    is_full: Cell<bool>,
    lies_once: Cell<bool>,
    keys: Cell<u64>,
    nonces: RefCell<Vec<(KeyName, u64)>>,
    package: RefCell<BTreeMap<&'static str, Vec<u8>>>,
}

fn tag(parts: impl Hash) -> Vec<u8> {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish().to_le_bytes().repeat(TAG / 8)
}

impl Platform for Fake {
    type Key = KeyName;

    fn ask(&self, Request { op, numbers: [offset, ..], bytes }: Request<'_>) -> io::Result<Answer> {
        let (mut journal, mut begun) = (self.0.journal.borrow_mut(), self.0.begun.borrow_mut());
        let chunk = |all: &[u8]| {
            let bytes = all.iter().skip(offset.try_into().unwrap()).take(CHUNK).copied().collect();
            Ok(Answer { value: 0, bytes })
        };
        match op {
            _ if self.0.lies_once.take() => return Err(ErrorKind::NotFound.into()),
            Op::ReadJournal => return chunk(&journal),
            Op::ReadPackage => {
                return chunk(&self.0.package.borrow()[str::from_utf8(bytes).unwrap()]);
            }
            Op::BeginJournal => *begun = Some(Vec::new()),
            Op::InstallJournal => *journal = begun.take().unwrap(),
            Op::AppendJournal if self.0.is_full.get() => {
                begun.as_mut().unwrap_or(&mut journal).extend(&bytes[..bytes.len() / 2]);
                return Err(ErrorKind::StorageFull.into());
            }
            Op::AppendJournal => {
                assert!(bytes.len() <= CHUNK);
                begun.as_mut().unwrap_or(&mut journal).extend(bytes);
            }
            _ => {}
        }
        Ok(Answer::default())
    }

    fn new_key_name(&self) -> io::Result<KeyName> {
        self.0.keys.update(|it| it + 1);
        Ok(std::array::from_fn(|at| self.0.keys.get().to_le_bytes()[at % 8]))
    }

    fn key(&self, name: &KeyName, _: bool) -> io::Result<KeyName> {
        Ok(*name)
    }

    fn seal(&self, key: &KeyName, nonce: u64, context: &[u8], record: &mut Vec<u8>) {
        assert!(!self.0.nonces.borrow().contains(&(*key, nonce)), "a nonce was used twice");
        self.0.nonces.borrow_mut().push((*key, nonce));
        record.extend(tag((key, nonce, context, &record[..])));
    }

    fn open(&self, key: &KeyName, nonce: u64, context: &[u8], record: &mut Vec<u8>) -> bool {
        record.split_off(record.len() - TAG) == tag((key, nonce, context, &record[..]))
    }
}

fn start(host: &Fake, owner: &'static str) -> Files<Fake> {
    let sealed = Entry::Sealed(Sealed { path: "data", owner, to_signer: false });
    Files::new(host.clone(), [Entry::File("etc/motd", b"hello"), sealed].into_iter(), "/").unwrap()
}

fn write(files: &mut Files<Fake>, path: &str, bytes: &[u8]) -> io::Result<()> {
    let (handle, mut done) = (files.open(path, WRITE)?, 0);
    while done < bytes.len() {
        done += files
            .write(handle, done as u64, &bytes[done..])
            .inspect_err(|_| files.close(handle))?;
    }
    files.close(handle);
    Ok(())
}

fn read(files: &mut Files<Fake>, path: &str) -> io::Result<Vec<u8>> {
    let handle = files.open(path, Mode::default())?;
    let bytes = files.read(handle, 0).map(Vec::from);
    files.close(handle);
    bytes
}

#[test]
fn it_behaves_as_a_folder_on_linux_does_across_restarts() {
    let (host, linux, mut random) =
        (Fake::default(), tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(5));
    let (mut files, mut succeeded) = (start(&host, "app"), 0);
    for _ in 0..3500 {
        let [one, other] =
            [(); 2].map(|()| ["a", "b", "a/c", "a/d", "b/c", "a/c/e", "a.b"][random.usize(..7)]);
        let ([ours, to], [theirs, there]) = (
            [one, other].map(|it| child("/data", it)),
            [one, other].map(|it| linux.path().join(it)),
        );
        let bytes = vec![random.u8(..); random.usize(..80_000) >> random.u32(..16)];
        let (found, expected) = match random.u8(..8) {
            0 => (files.create_folder(&ours).is_ok(), std::fs::create_dir(theirs).is_ok()),
            1 => (files.remove(&ours, true).is_ok(), std::fs::remove_dir(theirs).is_ok()),
            2 => (files.remove(&ours, false).is_ok(), std::fs::remove_file(theirs).is_ok()),
            3 => (files.rename(&ours, &to).is_ok(), std::fs::rename(theirs, there).is_ok()),
            4 | 5 => {
                (write(&mut files, &ours, &bytes).is_ok(), std::fs::write(theirs, &bytes).is_ok())
            }
            _ => {
                if random.u8(..16) == 0 {
                    files = start(&host, "app");
                }
                assert_eq!(
                    files.list(&ours).ok().map(|it| it.len()),
                    theirs.read_dir().ok().map(Iterator::count)
                );
                (read(&mut files, &ours).ok() == std::fs::read(theirs).ok(), true)
            }
        };
        assert_eq!(found, expected, "{one} {other}");
        succeeded += usize::from(found);
    }
    assert!(succeeded > 1200 && host.0.journal.borrow().len() < 2 << 20, "{succeeded}");
}

#[test]
fn a_host_can_only_go_back_to_a_state_that_there_was() {
    let host = Fake::default();
    write(&mut start(&host, "app"), "/data/count", b"one").unwrap();
    let mut files = start(&host, "app");
    write(&mut files, "/data/new", b"two")
        .and_then(|()| files.rename("/data/new", "/data/count"))
        .unwrap();
    let journal = host.0.journal.take();
    let count = |journal: &[u8], owner| {
        host.0.journal.replace(journal.into());
        read(&mut start(&host, owner), "/data/count").map_err(|it| it.kind())
    };
    assert_eq!(count(&journal, "app").unwrap(), b"two");
    assert_eq!(count(&[&journal[..], &[0; 21]].concat(), "app").unwrap(), b"two");
    assert_eq!(count(&journal, "another"), Err(ErrorKind::InvalidData));
    for at in 0..journal.len() {
        let mut altered = journal.clone();
        altered[at] ^= 4;
        assert!(
            matches!(count(&altered, "app"), Err(ErrorKind::InvalidData | ErrorKind::Unsupported)),
            "{at}"
        );
    }
    let mut cut: Vec<_> = (1..journal.len()).map(|end| count(&journal[..end], "app")).collect();
    cut.dedup();
    assert_eq!(cut, [Err(ErrorKind::InvalidData), Ok(b"one".into())]);
}

#[test]
fn a_host_cannot_hide_one_file() {
    let host = Fake::default();
    let mut files = start(&host, "app");
    write(&mut files, "/data/attempts", b"3").unwrap();
    host.0.lies_once.set(true);
    assert_eq!(files.remove("/data/attempts", false).unwrap_err().kind(), ErrorKind::Other);
    host.0.lies_once.set(true);
    let mut files = start(&host, "app");
    for _ in 0..2 {
        assert_eq!(read(&mut files, "/data/attempts").unwrap_err().kind(), ErrorKind::Other);
    }
}

#[test]
fn sectors_that_a_power_cut_left_blank_lose_only_the_latest_changes() {
    let host = Fake::default();
    let mut files = start(&host, "app");
    write(&mut files, "/data/kept", b"kept").unwrap();
    (0..200).for_each(|length| write(&mut files, "/data/late", &vec![1; length]).unwrap());
    let journal = host.0.journal.take();
    for from in (512..journal.len()).step_by(512) {
        host.0.journal.replace([&journal[..from], &vec![0; journal.len() - from]].concat());
        assert_eq!(read(&mut start(&host, "app"), "/data/kept").unwrap(), b"kept", "{from}");
    }
}

#[test]
fn a_rename_cannot_make_a_path_too_long_and_a_removal_can_begin_a_journal() {
    let (host, long) = (Fake::default(), child("/data", &"x".repeat(3000)));
    let mut files = start(&host, "app");
    files.create_folder("/data/a").unwrap();
    let inner = child("/data/a", &"y".repeat(3000));
    write(&mut files, &inner, b"").unwrap();
    assert_eq!(files.rename("/data/a", &long).unwrap_err().kind(), ErrorKind::InvalidFilename);
    start(&host, "app").remove(&inner, false).unwrap();
    assert!(start(&host, "app").list("/data/a").unwrap().is_empty());
}

#[test]
fn a_full_disk_loses_nothing_and_writing_goes_on_afterwards() {
    let host = Fake::default();
    let mut files = start(&host, "app");
    write(&mut files, "/data/kept", b"kept").unwrap();
    host.0.is_full.set(true);
    for _ in 0..2 {
        assert_eq!(
            write(&mut files, "/data/lost", b"lost").unwrap_err().kind(),
            ErrorKind::StorageFull
        );
    }
    host.0.is_full.set(false);
    write(&mut files, "/data/later", b"later").unwrap();
    assert_eq!(start(&host, "app").list("/data").unwrap(), ["kept", "later"]);
}

#[test]
fn a_file_that_is_removed_lasts_until_it_is_closed() {
    let host = Fake::default();
    let mut files = start(&host, "app");
    let handle = files.open("/data/gone", WRITE).unwrap();
    files.remove("/data/gone", false).unwrap();
    files.write(handle, 2, b"x").unwrap();
    assert_eq!(files.read(handle, 0).unwrap(), b"\0\0x");
    assert_eq!(files.set_length(handle, u64::MAX).unwrap_err().kind(), ErrorKind::StorageFull);
    assert!(start(&host, "app").list("/data").unwrap().is_empty());
}

#[test]
fn only_what_is_declared_is_there_and_a_refusal_names_the_key() {
    let mut files = start(&Fake::default(), "app");
    assert_eq!(read(&mut files, &resolve("/tmp", "..//etc/./motd").unwrap()).unwrap(), b"hello");
    assert!(read(&mut files, "/etc/passwd").unwrap_err().to_string().contains("`files`"));
    for path in ["/etc/motd", "/database", "/tmpx"] {
        assert!(write(&mut files, path, b"").unwrap_err().to_string().contains("`sealed`"));
    }
    write(&mut files, "/tmp/note", b"note").unwrap();
    assert_eq!(
        files.rename("/tmp/note", "/data/note").unwrap_err().kind(),
        ErrorKind::CrossesDevices
    );
    assert_eq!(files.list("/").unwrap(), ["data", "etc", "tmp"]);
}

#[test]
fn a_test_sees_its_package_but_no_name_that_leads_out_of_a_folder() {
    let list = |name: &str, size| Writer::default().bytes(name).number(size).0;
    let host = Fake::default();
    let start = || Files::new(host.clone(), [Entry::Testing].into_iter(), "/home/app").unwrap();
    host.0.package.borrow_mut().extend([
        ("/home/app", list("src", u64::MAX)),
        ("/home/app/src", list("lib.rs", 4)),
        ("/home/app/src/lib.rs", b"code".into()),
    ]);
    let mut files = start();
    files.rename("/home/app/src", "/home/app/old").unwrap();
    assert_eq!(files.status("/home/app/old/lib.rs").unwrap().size, 4);
    assert_eq!(read(&mut files, "/home/app/old/lib.rs").unwrap(), b"code");
    for name in ["..", "", "a/b", "."] {
        host.0.package.borrow_mut().insert("/home/app", list(name, 1));
        assert_eq!(start().list("/home/app").unwrap_err().kind(), ErrorKind::InvalidData);
    }
}
