//! Rows with too few or too many fields. They are read only where no cell can have moved into another column.

use super::aligned;
use super::row::{Kind, Row};
use super::shape::Shape;
use crate::cells::is_known_unit;
use crate::text::Fields;

/// Fewer short rows than this are damage, and no habit of whatever wrote the file.
const HABIT: usize = 3;

/// What is known of the rows around a ragged one.
pub(super) struct Neighbours<'a> {
    /// The lengths of the block's ragged rows, without the file's last, and the number of all its rows.
    pub ragged: &'a [usize],
    pub rows: usize,
}

/// One cell for each column, and what was assumed.
pub(super) type Mended<'a> = (Vec<&'a [u8]>, &'static str);

/// Reads ragged rows as the block's and the file's first rows suggest.
pub(super) struct Mender<'a> {
    shape: &'a Shape,
    /// The fewest fields of a row, if rows habitually end early.
    fewest: Option<usize>,
    /// Whether most rows have no surplus fields. Otherwise those could be units.
    has_few_surpluses: bool,
}

impl<'a> Mender<'a> {
    pub fn new(shape: &'a Shape, block: &Neighbours) -> Self {
        let short = |lengths: &[usize]| Vec::from_iter(lengths.iter().copied().filter(|&length| length < shape.width));
        let [first, own] = [short(&shape.ragged), short(block.ragged)];
        let fewest = first.iter().chain(&own).copied().min().filter(|_| first.len().max(own.len()) >= HABIT);
        let has_few_surpluses = 2 * (block.ragged.len() - own.len()) < block.rows.max(shape.rows);
        Self { shape, fewest, has_few_surpluses }
    }

    /// `line` is the row's text. `before` is the length of the row above, if that was ragged too.
    pub fn mend<'r>(&self, row: &'r Row, line: &'r [u8], before: Option<usize>, is_last: bool) -> Option<Mended<'r>> {
        let Shape { width, spans, dialect, .. } = self.shape;
        if row.len() < *width && (is_last || spans.is_none()) && self.fewest.is_none_or(|fewest| row.len() < fewest) {
            return None;
        }
        if let Some(cells) =
            spans.as_ref().and_then(|spans| aligned::cells(line, spans, |column| self.shape.is_text(column)))
        {
            let has_value = self.shape.value_columns.iter().any(|&column| !cells[column].is_empty());
            let what = "has empty cells or cells of several words, which were found by their positions";
            return has_value.then_some((cells, what));
        }
        let [values, words] = self.shape.values_and_words(row);
        if words > 0 {
            return None;
        }
        let mut cells = Vec::from_iter(row.cells());
        let what = if row.len() < *width {
            // A line break inside a cell leaves two rows that add up to one. Between blanks, any number may be the absent one.
            let is_second_half = before
                .is_some_and(|before| before + row.len() == width + 1 && self.shape.is_text(before - 1))
                && !self.shape.first_cells.contains(row.cell(self.shape.first_column));
            let may_have_moved =
                dialect.delimiter == b' ' && !(row.len()..*width).all(|column| self.shape.is_text(column));
            (!is_second_half && !may_have_moved && (values > 0 || 2 * row.len() > *width))
                .then_some("ends early, so its last cells are missing")?
        } else if self.shape.is_text(width - 1) {
            // With text before it too, a delimiter inside a cell could belong to either.
            let is_bounded = *width > 1 && !self.shape.is_text(width - 2) && row.kinds[width - 1] == Kind::Word;
            let is_prose = || {
                let spaced = line
                    .windows(2)
                    .enumerate()
                    .filter(|(_, pair)| pair[0] == dialect.delimiter)
                    .map(|(_, pair)| pair[1] == b' ');
                dialect.delimiter != b' ' && spaced.eq((1..row.len()).map(|field| field >= *width))
            };
            let mut fields = Fields::new(line, *dialect, 1);
            (1..*width).try_for_each(|_| fields.field().map(drop)).ok()?;
            cells[width - 1] = line[fields.position..].trim_ascii();
            (is_bounded || is_prose())
                .then_some("has more fields than the header, which were joined in the last column")?
        } else {
            let is_remark = self.has_few_surpluses
                && row.kinds[*width..].iter().find(|&&kind| kind != Kind::Missing) == Some(&Kind::Word);
            (is_remark && !is_known_unit(&String::from_utf8_lossy(row.cell(*width))))
                .then_some("has a remark after its last column, which was skipped")?
        };
        cells.resize(*width, &[]);
        Some((cells, what))
    }
}
