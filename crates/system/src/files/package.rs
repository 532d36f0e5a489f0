//! For tests: the package's own files, which are fetched from the host when they are first used.

use std::collections::BTreeMap;
use std::io;

use super::super::fields::Reader;
use super::super::wire::{Op, Request, violation};
use super::Platform;
use super::tree::{Change, Id, Node, Tree, child, full, parent, within};

/// The size that a folder has in a list.
const FOLDER: u64 = u64::MAX;

/// What is in a tree and has not been fetched.
#[derive(Default)]
pub struct Package {
    folders: Vec<String>,
    /// Each file's path on the host, and its size.
    files: BTreeMap<Id, (String, u64)>,
}

impl Package {
    /// The package whose folder is `root`, both on the host and in the tree.
    pub fn at(root: &str) -> Self {
        Self { folders: vec![root.into()], files: BTreeMap::new() }
    }

    /// Lists the folders on the way to `path`, and that one too if it is a folder.
    pub fn reach(
        &mut self,
        platform: &impl Platform,
        tree: &mut Tree,
        path: &str,
    ) -> io::Result<()> {
        while let Some(at) = self.folders.iter().position(|it| within(path, it).is_some()) {
            let list = fetch(platform, &self.folders[at])?;
            let (folder, mut fields) = (self.folders.swap_remove(at), Reader(&list));
            while !fields.0.is_empty() {
                let (name, size) = fields.text().zip(fields.number()).ok_or_else(violation)?;
                let path = child(&folder, name);
                if parent(&path) != folder || name.contains('/') || ["", ".", ".."].contains(&name)
                {
                    return Err(violation());
                }
                let node = if size == FOLDER { Node::Folder } else { Node::File(tree.next_id) };
                let is_new = tree.prepare(Change::Create(&path, node)).is_ok();
                if is_new {
                    tree.apply(Change::Create(&path, node));
                }
                match node {
                    Node::File(id) if is_new => drop(self.files.insert(id, (path, size))),
                    Node::Folder if tree.node(&path) == Some(node) => self.folders.push(path),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Lists all the folders in `path`, as they are about to move.
    pub fn reach_below(
        &mut self,
        platform: &impl Platform,
        tree: &mut Tree,
        path: &str,
    ) -> io::Result<()> {
        while let Some(folder) = self.folders.iter().find(|it| within(it, path).is_some()).cloned()
        {
            self.reach(platform, tree, &folder)?;
        }
        Ok(())
    }

    /// The size of a file that has not been fetched.
    pub fn size(&self, id: Id) -> Option<u64> {
        self.files.get(&id).map(|it| it.1)
    }

    /// Fetches a file, unless that has been done.
    pub fn load(&mut self, platform: &impl Platform, tree: &mut Tree, id: Id) -> io::Result<()> {
        if let Some(((path, _), content)) = self.files.get(&id).zip(tree.contents.get_mut(&id)) {
            content.bytes = fetch(platform, path)?.into();
            self.files.remove(&id);
        }
        Ok(())
    }
}

fn fetch(platform: &impl Platform, path: &str) -> io::Result<Vec<u8>> {
    let mut all = Vec::new();
    loop {
        let chunk = platform
            .ask(Request::new(Op::ReadPackage, &[all.len() as u64], path.as_bytes()))?
            .bytes;
        if chunk.is_empty() {
            return Ok(all);
        }
        all.try_reserve(chunk.len()).map_err(|_| full())?;
        all.extend(chunk);
    }
}
