//! A borrowed batch of points.

use std::ops::Range;

/// The number of points located at once. Their cells and weights stay in the first-level cache.
pub const BLOCK: usize = 128;

/// Points stored coordinate by coordinate, so that kernels load several points at once.
#[derive(Debug, Clone, Copy)]
pub struct Points<'a, R> {
    data: &'a [R],
    stride: usize,
    len: usize,
}

impl<'a, R> Points<'a, R> {
    /// `len` points: `data` holds every point's coordinate 0, then every point's coordinate 1, and so on.
    pub fn new(data: &'a [R], len: usize) -> Self {
        Self { data, stride: len, len }
    }

    /// The number of points.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of coordinates that every point has.
    pub fn dimension(&self) -> usize {
        self.data.len().checked_sub(self.len).and_then(|rest| rest.checked_div(self.stride)).map_or(0, |more| more + 1)
    }

    /// Whether there is no point.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One coordinate of every point. Panics if the points do not have it.
    #[inline]
    pub fn coordinate(&self, index: usize) -> &'a [R] {
        &self.data[index * self.stride..][..self.len]
    }

    /// Some consecutive points. Panics if the range passes the last one.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(range.end <= self.len, "points {range:?} of {}", self.len);
        Self { data: self.data.get(range.start..).unwrap_or_default(), stride: self.stride, len: range.len() }
    }

    /// The ranges of the blocks of at most [`BLOCK`] points that are located at once.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<R> {
        let len = self.len;
        (0..len.div_ceil(BLOCK)).map(move |block| block * BLOCK..len.min((block + 1) * BLOCK))
    }
}
