//! Bytes that a socket has not taken yet.

use std::collections::VecDeque;
use std::io::{self, IoSlice, Write};

const CHUNK: usize = 16 << 10;
const CHUNKS_AT_ONCE: usize = 64;

/// Chunks are used again, as touching fresh memory costs more than copying into it.
#[derive(Default)]
pub(super) struct Pool {
    free: Vec<Vec<u8>>,
    lent: usize,
}

impl Pool {
    /// The memory that queues hold.
    pub fn lent(&self) -> usize {
        self.lent * CHUNK
    }

    fn lend(&mut self) -> Vec<u8> {
        self.lent += 1;
        self.free.pop().unwrap_or_else(|| Vec::with_capacity(CHUNK))
    }

    fn take_back(&mut self, mut chunk: Vec<u8>) {
        chunk.clear();
        self.lent -= 1;
        self.free.push(chunk);
    }
}

#[derive(Default)]
pub(super) struct Queue {
    chunks: VecDeque<Vec<u8>>,
    /// How much of the first chunk has been written.
    written: usize,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    pub fn memory(&self) -> usize {
        self.chunks.len() * CHUNK
    }

    pub fn push(&mut self, mut bytes: &[u8], pool: &mut Pool) {
        while !bytes.is_empty() {
            match self.chunks.back_mut().filter(|last| last.len() < CHUNK) {
                Some(last) => {
                    let (part, rest) = bytes.split_at(bytes.len().min(CHUNK - last.len()));
                    last.extend_from_slice(part);
                    bytes = rest;
                }
                None => self.chunks.push_back(pool.lend()),
            }
        }
    }

    /// Writes once, and returns how much was taken.
    pub fn write_to(&mut self, mut socket: impl Write, pool: &mut Pool) -> io::Result<usize> {
        let mut slices: Vec<_> =
            self.chunks.iter().take(CHUNKS_AT_ONCE).map(|it| IoSlice::new(it)).collect();
        if let Some(first) = slices.first_mut() {
            first.advance(self.written);
        }
        let taken = socket.write_vectored(&slices)?;
        self.written += taken;
        while let Some(done) = self.chunks.pop_front_if(|first| first.len() <= self.written) {
            self.written -= done.len();
            pool.take_back(done);
        }
        Ok(taken)
    }

    pub fn discard(self, pool: &mut Pool) {
        self.chunks.into_iter().for_each(|chunk| pool.take_back(chunk));
    }
}
