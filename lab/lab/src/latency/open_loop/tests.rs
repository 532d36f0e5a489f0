use super::*;

const LOAD: OpenLoop = OpenLoop { rate: 1000.0, requests: 2000 };

/// A trace in which request `n` starts `delay` after it was due and is answered at `reply(n)` ms.
fn summary(delay: u64, computing: u64, reply: impl Fn(u64) -> u64) -> Sample {
    let numbers = || (0..LOAD.requests).zip(0..);
    LOAD.summarise(&Trace {
        starts: numbers().map(|(_, due)| Duration::from_millis(due + delay)).collect(),
        replies: numbers().map(|(id, due)| (id, Duration::from_millis(reply(due)))).collect(),
        computing: Duration::from_millis(computing),
    })
    .unwrap()
}

#[test]
fn a_stall_counts_against_every_request_that_was_due() {
    // The server stops from 1.0 s to 1.5 s. A waiting client would see one slow reply in 1,500.
    let sample = summary(0, 10, |due| if (1000..1500).contains(&due) { 1500 } else { due + 1 });
    let milliseconds: Vec<_> =
        sample.observations.iter().map(|at| (at.value * 1e3).round()).collect();
    assert_eq!(milliseconds[..3], [1.0, 300.0, 480.0]);
    assert!(sample.warnings.is_empty());
}

#[test]
fn the_bottleneck_is_named() {
    let warning = |sample: Sample| sample.warnings.concat();
    assert!(warning(summary(0, 1950, |due| due + 1)).contains("generator is the bottleneck"));
    assert!(warning(summary(5, 10, |due| due + 6)).contains("generator is the bottleneck"));
    assert!(warning(summary(0, 10, |due| due * 2)).contains("server fell behind"));
}

#[test]
fn sends_without_waiting_and_takes_replies_in_any_order() {
    let load = OpenLoop { rate: 1e5, requests: 50 };
    let (requests, server) = mpsc::channel();
    let mut backlog = Vec::new();
    // This server answers nothing until it has every request, and then answers backwards.
    let receive = move || {
        if backlog.is_empty() {
            backlog = server.iter().take(50).collect();
        }
        backlog.pop().ok_or(Error::failed("no request"))
    };
    let sample = load.run(|number| requests.send(number).map_err(Error::failed), receive).unwrap();
    assert_eq!(sample.latencies.unwrap().count(), 50);
}

#[test]
fn a_wrong_reply_or_a_failure_is_never_a_sample() {
    let load = OpenLoop { rate: 1e5, requests: 5 };
    let broken = || Error::failed("broken");
    assert!(load.run(|_| Ok(()), || Ok(0)).unwrap_err().to_string().contains("twice"));
    assert_eq!(
        load.run(|_| Err(broken()), || Ok(0)).unwrap_err().to_string(),
        broken().to_string()
    );
    assert_eq!(
        load.run(|_| Ok(()), || Err(broken())).unwrap_err().to_string(),
        broken().to_string()
    );
    assert_eq!(
        OpenLoop { rate: 0.0, ..load }.run(|_| Ok(()), || Ok(0)).unwrap_err().exit_code(),
        2
    );
}
