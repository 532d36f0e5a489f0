//! Numbers, names and tables as people read them.

mod layout;
mod names;
mod numbers;
mod table;

pub use layout::{TERMINAL_WIDTH, paragraph};
pub use names::{count, file_name, one_line, shell_word};
pub use numbers::{
    change, percent, quantity, range, significant, time, time_or_zero, times, whole,
};
pub use table::Table;
