//! The host functions of one thread.

use std::io::{Read, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use samovar_abi::batch::{HAND_OVER, JOIN, KEEP_KEY, NOW, PUSH, ROOM, START, TRADE};
use samovar_abi::{Function, Host, HostError};

use crate::shard::Shard;
use crate::shared::{Shared, fatal};

pub(crate) struct ThreadHost {
    shared: Arc<Shared>,
    shard: Option<Shard>,
    /// What had been injected on this thread at its last exchange.
    injected: Option<Duration>,
}

impl ThreadHost {
    pub fn new(shared: Arc<Shared>) -> Self {
        Self { shared, shard: None, injected: None }
    }

    fn count_exchange(&mut self) {
        let Shared { metrics, extras, .. } = &*self.shared;
        metrics.exchanges.add(1);
        if let Some(total) = extras.injected.map(|injected| injected()) {
            let since = total.saturating_sub(self.injected.replace(total).unwrap_or(total));
            metrics.modelled_nanoseconds.add(since.as_nanos().try_into().unwrap_or(0));
        }
    }
}

impl Host for ThreadHost {
    fn call(&mut self, function: Function, argument: u64) -> Result<u64, HostError> {
        self.count_exchange();
        match function {
            NOW => Ok(self.shared.time(Instant::now()).0),
            JOIN => {
                let thread = usize::try_from(argument).or(Err(HostError::Failed))?;
                self.shard = Some(Shard::join(&self.shared, thread).ok_or(HostError::Failed)?);
                Ok(0)
            }
            _ => Err(HostError::Unknown),
        }
    }

    fn exchange(
        &mut self,
        function: Function,
        request: &[u8],
        reply: &mut [u8],
    ) -> Result<usize, HostError> {
        self.count_exchange();
        let extras = &self.shared.extras;
        match (function, &mut self.shard) {
            (TRADE | START, _) if reply.len() < ROOM => Err(HostError::ReplyTooLong),
            (TRADE, Some(shard)) => Ok(shard.trade(request, reply).unwrap_or_else(|it| fatal(it))),
            (PUSH, Some(shard)) => Ok(shard.push(request).map_or_else(|it| fatal(it), |()| 0)),
            (START, _) => {
                let start = self.shared.start.as_bytes();
                reply[..start.len()].copy_from_slice(start);
                Ok(start.len())
            }
            (KEEP_KEY, _) => {
                let keep = extras.keeper.as_ref().ok_or(HostError::Unknown)?;
                Ok(keep(request).map_or_else(|cause| fatal(cause), |()| 0))
            }
            (HAND_OVER, _) => {
                let mut other = extras.other_release.as_ref().ok_or(HostError::Unknown)?;
                // If it has gone, its last words are still to be read, and then nothing.
                let _ = other.write_all(request);
                Ok(if reply.is_empty() { 0 } else { other.read(reply).unwrap_or(0) })
            }
            _ => Err(HostError::Unknown),
        }
    }
}
