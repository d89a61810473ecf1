//! Takes the rows of totals out of a file's batches, and says what was left out or assumed.

use opticom_table::{Column, ColumnTotals, Summaries};

use crate::note::Listener;
use crate::{Batch, Cause, ReadError};

/// The most lines that a note lists.
const LINES_SHOWN: usize = 6;

/// It sees the batches in their order.
pub(crate) struct Sifter<'a> {
    file: &'a str,
    listener: &'a Listener,
    summaries: Summaries,
    /// The line of the file's first row.
    first_line: Option<u64>,
    left_out: Vec<u64>,
    /// What has been said.
    remarks: Vec<&'static str>,
}

impl<'a> Sifter<'a> {
    pub fn new(file: &'a str, listener: &'a Listener) -> Self {
        Self {
            file,
            listener,
            summaries: Summaries::default(),
            first_line: None,
            left_out: Vec::new(),
            remarks: Vec::new(),
        }
    }

    /// Says each kind of thing once.
    pub fn remark(&mut self, remarks: &[(u64, &'static str)]) {
        for &(line, what) in remarks {
            if !self.remarks.contains(&what) {
                self.remarks.push(what);
                (self.listener)(&format!("line {line} {what}").into());
            }
        }
    }

    /// Counts a batch that needs no look.
    pub fn pass(&mut self, totals: Option<ColumnTotals>) {
        totals.into_iter().for_each(|totals| self.summaries.add(totals));
    }

    /// `end` is as in [`Summaries::find`].
    pub fn sift(&mut self, mut batch: Batch, end: Option<usize>) -> Result<Batch, ReadError> {
        let (rows, lines) = (batch.table.rows(), batch.table.lines.clone());
        let first_line = *self.first_line.get_or_insert(lines.line(0));
        let mut found = self.summaries.find(&Vec::from_iter(batch.table.columns()), rows, end);
        if end.is_some() && self.summaries.is_first_a_total() {
            if first_line != lines.line(0) {
                let cause = Cause::format("this row holds the sums of all others; remove this row of totals");
                return Err(cause.at(first_line).in_file(self.file, &[]));
            }
            found.insert(0, 0);
        }
        if !found.is_empty() {
            let ordinary = Vec::from_iter((0..rows).filter(|row| found.binary_search(row).is_err()));
            batch.table = batch.table.select(&ordinary);
            batch.kept.iter_mut().for_each(|Column { values, .. }| *values = values.select(&ordinary));
            self.left_out.extend(found.iter().map(|&row| lines.line(row)));
        }
        if end.is_some() && !self.left_out.is_empty() {
            let mut shown = Vec::from_iter(self.left_out.iter().take(LINES_SHOWN).map(u64::to_string));
            shown.extend(
                (self.left_out.len() > LINES_SHOWN).then(|| format!("and {} more", self.left_out.len() - LINES_SHOWN)),
            );
            let plural = if shown.len() > 1 { "s" } else { "" };
            (self.listener)(
                &format!("left out the totals or averages of other rows on line{plural} {}", shown.join(", ")).into(),
            );
        }
        Ok(batch)
    }
}
