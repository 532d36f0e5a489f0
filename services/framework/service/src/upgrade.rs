//! The two ends of a hand-over, which every service's image can be started for.

use samovar_abi::batch::HAND_OVER;
use samovar_attest::tls::Clock;
use samovar_attest::{Approval, Time};
use samovar_trust::Handover;

use crate::{Failure, Runtime};

pub(crate) fn give(mut runtime: Runtime) -> Result<(), Failure> {
    let (approval, clock) = approval_and_clock(&mut runtime)?;
    let credentials = runtime.credentials(&[])?;
    let mut end = Handover::give(&credentials, &approval, &runtime.kept_key()?, &clock)?;
    carry(&mut runtime, &mut end, &clock)
}

pub(crate) fn take(mut runtime: Runtime) -> Result<(), Failure> {
    let (approval, clock) = approval_and_clock(&mut runtime)?;
    let mut end = Handover::take(&runtime.credentials(&[])?, &approval, &clock)?;
    carry(&mut runtime, &mut end, &clock)?;
    runtime.keep(&end.into_key().ok_or("the hand-over ended without a key")?)
}

fn approval_and_clock(runtime: &mut Runtime) -> Result<(Approval, Clock), Failure> {
    Ok((Approval::from_json(str::from_utf8(runtime.input())?)?, Clock::at(Time(0))))
}

fn carry(runtime: &mut Runtime, end: &mut Handover, clock: &Clock) -> Result<(), Failure> {
    let (mut reply, mut outcome) = (vec![0; 16 << 10], Ok(()));
    while outcome.is_ok() && !end.is_done() {
        let len = runtime.host.exchange(HAND_OVER, &end.outgoing(), &mut reply)?;
        if len == 0 {
            return Err("the other release left the hand-over; see its message".into());
        }
        clock.set(Time(runtime.now()?.seconds()));
        outcome = end.receive(&reply[..len]);
    }
    let told = runtime.host.exchange(HAND_OVER, &end.outgoing(), &mut []);
    outcome?;
    Ok(told.map(drop)?)
}
