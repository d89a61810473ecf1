//! Some rows on the unit cube.

use opticom_grid::Points;

use crate::RowError;

/// The most rows in a block. Sums are formed block by block, so this number, and not the threads, decides their bits.
pub const BLOCK_ROWS: usize = 8192;

/// Some rows: for each a point in `[0, 1]^d`, a finite target and a positive weight.
///
/// A block is checked once, when it is made. Every pass returns its fault as an error, and so does [`Self::check`].
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    coordinates: Vec<f64>,
    targets: Vec<f64>,
    weights: Vec<f64>,
    fault: Option<RowError>,
}

impl Block {
    /// 1 to [`BLOCK_ROWS`] rows whose `coordinates` are laid out as in [`Points::new`]. Weights default to one.
    pub fn new(coordinates: Vec<f64>, targets: Vec<f64>, weights: Option<Vec<f64>>) -> Self {
        Self::starting_at(0, coordinates, targets, weights)
    }

    fn starting_at(first_row: usize, coordinates: Vec<f64>, targets: Vec<f64>, weights: Option<Vec<f64>>) -> Self {
        let rows = targets.len();
        let weights = weights.unwrap_or_else(|| vec![1.0; rows]);
        let fits = (1..=BLOCK_ROWS).contains(&rows) && weights.len() == rows && coordinates.len().is_multiple_of(rows);
        let outside = |at: usize| RowError::Coordinate {
            row: first_row + at % rows,
            coordinate: at / rows,
            value: coordinates[at],
        };
        let fault = (!fits)
            .then_some(RowError::Lengths)
            .or_else(|| coordinates.iter().position(|x| !(0.0..=1.0).contains(x)).map(outside))
            .or_else(|| targets.iter().position(|y| !y.is_finite()).map(|row| RowError::Target(first_row + row)))
            .or_else(|| {
                weights.iter().position(|w| !(w.is_finite() && *w > 0.0)).map(|row| RowError::Weight(first_row + row))
            });
        Self { coordinates, targets, weights, fault }
    }

    /// Cuts rows with equal weights into blocks.
    pub fn from_rows<P: AsRef<[f64]>>(rows: impl IntoIterator<Item = (P, f64)>) -> Vec<Self> {
        let (rows, mut first_row) = (Vec::from_iter(rows), 0);
        let block = |rows: &[(P, f64)]| {
            let axes = 0..rows[0].0.as_ref().len();
            let coordinates = axes.flat_map(|t| rows.iter().map(move |(point, _)| point.as_ref()[t])).collect();
            first_row += rows.len();
            Self::starting_at(first_row - rows.len(), coordinates, rows.iter().map(|row| row.1).collect(), None)
        };
        // A point of another dimension starts a block, which a pass then refuses.
        let runs = rows.chunk_by(|a, b| a.0.as_ref().len() == b.0.as_ref().len());
        runs.flat_map(|run| run.chunks(BLOCK_ROWS)).map(block).collect()
    }

    /// Cuts a matrix of any layout, with one point a row, into checked blocks.
    ///
    /// ```
    /// use opticom_assemble::ndarray::array;
    /// use opticom_assemble::{Block, RowError, Source};
    ///
    /// let (points, targets) = (array![[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]], array![1.0, 2.0, 3.0]);
    /// let rows = Block::from_arrays(points.view(), targets.view(), None)?;
    /// assert_eq!((rows.rows(), rows.dimension()), (3, 2));
    /// let outside = Block::from_arrays((2.0 * points).view(), targets.view(), None);
    /// assert_eq!(outside, Err(RowError::Coordinate { row: 2, coordinate: 1, value: 1.2 }));
    /// # Ok::<(), RowError>(())
    /// ```
    #[cfg(feature = "ndarray")]
    pub fn from_arrays(
        points: ndarray::ArrayView2<f64>,
        targets: ndarray::ArrayView1<f64>,
        weights: Option<ndarray::ArrayView1<f64>>,
    ) -> Result<Vec<Self>, RowError> {
        if points.nrows() != targets.len() || weights.is_some_and(|weights| weights.len() != targets.len()) {
            return Err(RowError::Lengths);
        }
        let block = |first_row: usize| {
            let (axis, rows) = (ndarray::Axis(0), (first_row..targets.len().min(first_row + BLOCK_ROWS)).into());
            let coordinates = points.slice_axis(axis, rows).t().iter().copied().collect();
            let weights = weights.map(|weights| weights.slice_axis(axis, rows).to_vec());
            let block = Self::starting_at(first_row, coordinates, targets.slice_axis(axis, rows).to_vec(), weights);
            block.check().map(|()| block)
        };
        (0..targets.len()).step_by(BLOCK_ROWS).map(block).collect()
    }

    /// What is wrong with the rows, if anything is.
    pub fn check(&self) -> Result<(), RowError> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    /// The number of coordinates of a point.
    pub fn dimension(&self) -> usize {
        self.coordinates.len() / self.targets.len().max(1)
    }

    /// The points.
    pub fn points(&self) -> Points<'_, f64> {
        Points::new(&self.coordinates, self.targets.len())
    }

    /// The value to learn at each point.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// How much each row counts.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}
