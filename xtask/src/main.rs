//! Development tasks of the Termheap workspace.

fn main() {}
