"""Comparisons with other libraries, which `cargo xtask peers` and `cargo xtask timing` run."""
