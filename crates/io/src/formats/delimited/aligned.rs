//! Columns that blanks align. Where a row has too few or too many words, their positions say which cell each is in.

use std::ops::Range;

/// The characters and the bytes that each word of a line takes. With tabs, positions mean nothing.
fn words(line: &[u8]) -> Option<Vec<[Range<usize>; 2]>> {
    let text = str::from_utf8(line).ok().filter(|text| !text.contains(['\t', '"']))?;
    let characters = Vec::from_iter(text.char_indices().enumerate());
    let runs = characters.chunk_by(|(_, (_, a)), (_, (_, b))| a.is_ascii_whitespace() == b.is_ascii_whitespace());
    let span = |run: &[(usize, (usize, char))]| {
        let [(first, (start, letter)), (last, (end, last_letter))] = [run[0], run[run.len() - 1]];
        (!letter.is_ascii_whitespace()).then(|| [first..last + 1, start..end + last_letter.len_utf8()])
    };
    Some(runs.filter_map(span).collect())
}

/// The characters that each column takes in lines of `width` words, if they are padded and no two columns touch.
pub(super) fn spans<'a>(lines: impl Iterator<Item = &'a [u8]>, width: usize) -> Option<Vec<Range<usize>>> {
    let (mut spans, mut is_padded) = (Vec::<Range<usize>>::new(), false);
    for line in lines {
        let words = words(line).filter(|words| words.len() == width)?;
        is_padded |= words.windows(2).any(|pair| pair[1][0].start > pair[0][0].end + 1);
        spans.extend(words.iter().skip(spans.len()).map(|[characters, _]| characters.clone()));
        for (span, [own, _]) in spans.iter_mut().zip(words) {
            *span = span.start.min(own.start)..span.end.max(own.end);
        }
    }
    (is_padded && spans.windows(2).all(|pair| pair[0].end < pair[1].start)).then_some(spans)
}

/// The cell of each column. Only a column of text may have several words, which may reach into the gaps beside it.
pub(super) fn cells<'a>(
    line: &'a [u8],
    spans: &[Range<usize>],
    is_text: impl Fn(usize) -> bool,
) -> Option<Vec<&'a [u8]>> {
    let mut cells: Vec<Option<Range<usize>>> = vec![None; spans.len()];
    for [word, bytes] in words(line)? {
        let (first, end) =
            (spans.partition_point(|span| span.end <= word.start), spans.partition_point(|span| span.start < word.end));
        let column = match end - first {
            1 => first,
            0 => match (first > 0 && is_text(first - 1), first < spans.len() && is_text(first)) {
                (true, false) => first - 1,
                (false, true) => first,
                _ => return None,
            },
            _ => return None,
        };
        cells[column] = Some(match &cells[column] {
            None => bytes,
            Some(before) => is_text(column).then_some(before.start..bytes.end)?,
        });
    }
    Some(cells.into_iter().map(|cell| &line[cell.unwrap_or_default()]).collect())
}
