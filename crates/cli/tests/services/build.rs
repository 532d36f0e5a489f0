fn main() {
    println!("cargo::rerun-if-changed=src/joined.c");
    cc::Build::new().file("src/joined.c").compile("joined");
}
