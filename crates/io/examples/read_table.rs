//! Reads a table and prints its size and the time taken: `cargo run --release -p opticom-io --example read_table FILE`.

use std::time::Instant;

use opticom_io::{ReadOptions, read_table};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a file")?;
    let started = Instant::now();
    let table = read_table(&path.into(), &ReadOptions::default()).map_err(|error| error.to_string())?;
    println!("{} rows, {} columns, {:.3} s", table.rows(), table.columns().len(), started.elapsed().as_secs_f64());
    Ok(())
}
