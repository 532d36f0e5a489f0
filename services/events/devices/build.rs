//! `include_dir` does not tell cargo what it has read.

fn main() {
    for folder in ["firmware", "../modules", "../protocol", "../sdk", "../../../crates/spongent"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
