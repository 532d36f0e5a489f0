//! Services that wrap a service. What an adapter does not concern passes through it uncopied.

mod frames;
mod lines;
mod partials;
mod relay;
mod sealed;
mod tls;

pub use frames::Frames;
pub use lines::Lines;
pub use relay::{Relay, Relayed};
pub use sealed::Sealed;
pub use tls::Tls;

/// The methods of an adapter's [`Sink`](crate::Sink) that only pass on to its field `out`.
macro_rules! pass_on {
    () => {
        fn fresh(&mut self) -> u64 {
            self.out.fresh()
        }

        fn date(&self) -> $crate::Time {
            self.out.date()
        }

        fn set_timer(&mut self, timer: u64, at: Option<$crate::Time>) {
            self.out.set_timer(timer, at);
        }

        fn fail(&mut self, cause: String) {
            self.out.fail(cause);
        }
    };
}
use pass_on;
