//! `include_dir` does not tell cargo what it has read.

fn main() {
    for folder in ["firmware", "../modules", "../protocol", "../sdk", "../spongent"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
