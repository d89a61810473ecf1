//! Parsed rows in a temporary file, at eight bytes a cell.
//!
//! The file has no name, so the system removes it however the process ends.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use super::budget::chunk_rows;
use super::chunks::{Chunk, Chunks, Recoding, Recodings, chunk_range};
use super::schema::Schema;

const CELL: usize = size_of::<f64>();

/// Chunk by chunk and column by column: the inputs, the target, and any weights and groups.
pub(crate) struct Spill {
    file: Mutex<File>,
    inputs: usize,
    weighted: bool,
    grouped: bool,
    rows: usize,
    /// The columns of the chunk that is not yet full.
    pending: Vec<Vec<u8>>,
}

impl Spill {
    pub fn new(schema: &Schema) -> io::Result<Self> {
        let (inputs, weighted, grouped) = (schema.inputs.len(), schema.is_weighted(), schema.group.is_some());
        let pending = vec![Vec::new(); inputs + 1 + usize::from(weighted) + usize::from(grouped)];
        Ok(Self { file: Mutex::new(tempfile::tempfile()?), inputs, weighted, grouped, rows: 0, pending })
    }

    pub fn push(&mut self, chunk: &Chunk) -> io::Result<()> {
        let groups = chunk.groups.as_ref().map(|groups| Vec::from_iter(groups.iter().map(|&group| f64::from(group))));
        let others = [&chunk.target].into_iter().chain(&chunk.weights).chain(&groups).map(Vec::as_slice);
        let columns: Vec<&[f64]> = chunk.cells.chunks(chunk.rows().max(1)).chain(others).collect();
        let (full, mut done) = (chunk_rows(self.inputs), 0);
        while done < chunk.rows() {
            let taken = (chunk.rows() - done).min(full - self.rows % full);
            for (pending, column) in self.pending.iter_mut().zip(&columns) {
                pending.extend(column[done..done + taken].iter().flat_map(|cell| cell.to_ne_bytes()));
            }
            (done, self.rows) = (done + taken, self.rows + taken);
            if self.rows.is_multiple_of(full) {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Call it after the last push.
    pub fn finish(&mut self) -> io::Result<()> {
        self.flush()?;
        self.pending.iter_mut().for_each(Vec::shrink_to_fit);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        let file = self.file.get_mut().expect("no thread panics while it holds the file");
        let mut file = io::BufWriter::new(file);
        self.pending.iter_mut().try_for_each(|column| file.write_all(column).map(|()| column.clear()))?;
        file.flush()
    }

    /// The rows, with one column for each recoding.
    pub fn recoded(&self, recodings: Recodings) -> impl Chunks {
        Recoded { spill: self, recodings }
    }
}

struct Recoded<'a> {
    spill: &'a Spill,
    recodings: Recodings,
}

impl Chunks for Recoded<'_> {
    fn count(&self) -> usize {
        self.spill.rows.div_ceil(chunk_rows(self.spill.inputs))
    }

    fn get(&self, index: usize) -> io::Result<Chunk> {
        let Spill { file, inputs, weighted, grouped, rows, pending } = self.spill;
        let (rows, row_bytes) = (chunk_range(index, *rows, *inputs), pending.len() * CELL);
        let mut bytes = vec![0; rows.len() * row_bytes];
        {
            let mut file = file.lock().expect("no thread panics while it holds the file");
            file.seek(SeekFrom::Start(rows.start as u64 * row_bytes as u64))?;
            file.read_exact(&mut bytes)?;
        }
        let column = |position: usize| {
            bytes.as_chunks().0[position * rows.len()..][..rows.len()].iter().map(|&cell| f64::from_ne_bytes(cell))
        };
        let mut cells = Vec::with_capacity(self.recodings.inputs.len() * rows.len());
        for Recoding { position, codes } in &self.recodings.inputs {
            cells.extend(column(*position).map(|cell| Recoding::apply(codes, cell)));
        }
        let (target, weights) = (column(*inputs).collect(), weighted.then(|| column(inputs + 1).collect()));
        let groups = grouped.then(|| column(pending.len() - 1).map(|group| group as u32).collect());
        Ok(Chunk { first: rows.start as u64, cells, target, weights, groups }.with_classes(&self.recodings.classes))
    }
}
