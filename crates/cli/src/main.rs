//! The opticom command.

fn main() {}
