//! Rebuilds when a built-in package changes, which `include_dir` cannot ask for by itself.

fn main() {
    println!("cargo::rerun-if-changed=builtin");
}
