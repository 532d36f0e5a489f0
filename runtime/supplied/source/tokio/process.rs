//! tokio's child processes, of which an enclave can have none. `std` refuses to start one.

use std::future::Future;
use std::io;
use std::pin::Pin;
use std::process::{self, ExitStatus, Stdio};
use std::task::{Context, Poll};

use super::SpawnedChild;
use super::kill::Kill;
use crate::io::{AsyncRead, AsyncWrite, ReadBuf};

/// It stands for a child and for each of its streams.
#[derive(Debug)]
pub(crate) enum Child {}

pub(crate) use self::{
    Child as ChildStderr, Child as ChildStdin, Child as ChildStdio, Child as ChildStdout,
};

pub(crate) fn stdio<T, U>(_: T) -> io::Result<U> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "an enclave cannot start a process"))
}

pub(crate) fn build_child(child: process::Child) -> io::Result<SpawnedChild> {
    stdio(child)
}

/// Earlier versions call this.
pub(crate) fn spawn_child(command: &mut process::Command) -> io::Result<SpawnedChild> {
    stdio(command)
}

pub(crate) fn convert_to_stdio(stream: Child) -> io::Result<Stdio> {
    match stream {}
}

impl Child {
    pub(crate) fn id(&self) -> u32 {
        match *self {}
    }

    pub(crate) fn into_stdio(self) -> io::Result<Stdio> {
        match self {}
    }

    pub(crate) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        match *self {}
    }
}

impl Kill for Child {
    fn kill(&mut self) -> io::Result<()> {
        match *self {}
    }
}

impl Future for Child {
    type Output = io::Result<ExitStatus>;

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<Self::Output> {
        match *self {}
    }
}

impl AsyncRead for Child {
    fn poll_read(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        _: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        match *self {}
    }
}

impl AsyncWrite for Child {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, _: &[u8]) -> Poll<io::Result<usize>> {
        match *self {}
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        match *self {}
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        match *self {}
    }
}
