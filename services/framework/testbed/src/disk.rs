//! A disk that forgets, in a crash, some of what was not yet durable.

use std::collections::BTreeMap;

use samovar_service::{Action, Ticket};

/// Each file's records, by its name.
pub type Files = BTreeMap<String, Vec<Vec<u8>>>;

#[derive(Default)]
pub(crate) struct Disk {
    pub durable: Files,
    /// Complete writes since the last commit.
    pending: Vec<(Ticket, String, Write)>,
    replacing: Option<(u64, Vec<Vec<u8>>)>,
}

#[derive(Clone)]
enum Write {
    Append(Vec<u8>),
    Replace(Vec<Vec<u8>>),
    Remove,
}

fn apply(files: &mut Files, file: String, write: Write) {
    match write {
        Write::Append(record) => files.entry(file).or_default().push(record),
        Write::Replace(records) => drop(files.insert(file, records)),
        Write::Remove => drop(files.remove(&file)),
    }
}

impl Disk {
    pub fn write(&mut self, action: &Action) {
        let (ticket, file) = match *action {
            Action::Replace { ticket, file, records } => {
                self.replacing = Some((records, Vec::new()));
                (ticket, file)
            }
            Action::Append { ticket, file, record } => match &mut self.replacing {
                Some((_, records)) => {
                    records.push(record.into());
                    (ticket, file)
                }
                None => {
                    return self.pending.push((ticket, file.into(), Write::Append(record.into())));
                }
            },
            Action::Remove { ticket, file } => {
                return self.pending.push((ticket, file.into(), Write::Remove));
            }
            _ => return,
        };
        if let Some((_, records)) = self.replacing.take_if(|(len, it)| it.len() as u64 == *len) {
            self.pending.push((ticket, file.into(), Write::Replace(records)));
        }
    }

    /// A file as all writes so far have left it.
    pub fn read(&self, file: &str) -> Vec<Vec<u8>> {
        let mut files: Files = self
            .durable
            .get_key_value(file)
            .map(|(name, it)| (name.clone(), it.clone()))
            .into_iter()
            .collect();
        for (_, name, write) in self.pending.iter().filter(|(_, name, _)| name == file) {
            apply(&mut files, name.clone(), write.clone());
        }
        files.remove(file).unwrap_or_default()
    }

    /// Returns the last ticket that it made durable.
    pub fn commit(&mut self) -> Option<Ticket> {
        let last = self.pending.last().map(|(ticket, ..)| *ticket);
        self.pending.drain(..).for_each(|(_, file, write)| apply(&mut self.durable, file, write));
        last
    }

    pub fn crash(&mut self, rng: &mut fastrand::Rng) {
        self.replacing = None;
        self.pending.truncate(rng.usize(..=self.pending.len()));
        self.commit();
    }
}
