//! Which coordinates a grid reads, and how its nodes are numbered.

use crate::{Axis, GridError};

/// Every axis has at least two nodes, and node numbers are 32 bits wide.
pub const MAX_AXES: usize = 31;

/// An axis in its place in a grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShapeAxis {
    /// The coordinate of a point that this axis reads.
    pub coordinate: usize,
    /// Its nodes.
    pub axis: Axis,
    /// The difference between the numbers of neighbouring nodes.
    pub stride: u32,
}

/// A tensor product of axes. A grid is constant in every coordinate that its shape does not name.
///
/// Nodes are numbered row-major. Label axes come first, so the last line has stride 1.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    axes: Vec<ShapeAxis>,
    label_axes: usize,
    nodes: usize,
}

impl Shape {
    /// The product of the given axes, each with the coordinate that it reads.
    pub fn new(axes: impl IntoIterator<Item = (usize, Axis)>) -> Result<Self, GridError> {
        let mut axes: Vec<_> =
            axes.into_iter().map(|(coordinate, axis)| ShapeAxis { coordinate, axis, stride: 0 }).collect();
        let label_axes = axes.iter().take_while(|entry| entry.axis.level().is_none()).count();
        let mut nodes = 1_u32;
        for (position, entry) in axes.iter_mut().enumerate().rev() {
            match entry.axis {
                Axis::Labels { count } if count == 0 || position >= label_axes => return Err(GridError::LabelAxis),
                Axis::Labels { count } if count > 1 << Axis::MAX_LEVEL => return Err(GridError::TooLarge),
                Axis::Line { level, .. } if level > Axis::MAX_LEVEL => return Err(GridError::TooLarge),
                _ => entry.stride = nodes,
            }
            nodes = nodes.checked_mul(entry.axis.nodes() as u32).ok_or(GridError::TooLarge)?;
        }
        Ok(Self { axes, label_axes, nodes: nodes as usize })
    }

    /// The full grid Ω_l of Garcke (2006): coordinate t has a line of level `levels[t]`.
    pub fn full(levels: &[u8]) -> Result<Self, GridError> {
        Self::new(levels.iter().map(|&level| Axis::line(level)).enumerate())
    }

    /// The axes of a function without nodes: any number of lines of one cell.
    pub(crate) fn without_nodes(coordinates: &[usize]) -> Self {
        let line = |&coordinate: &usize| ShapeAxis { coordinate, axis: Axis::line(0), stride: 0 };
        Self { axes: coordinates.iter().map(line).collect(), label_axes: 0, nodes: 0 }
    }

    pub(crate) fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        self.axes.iter_mut().for_each(|entry| entry.coordinate = new(entry.coordinate));
    }

    /// All axes, slowest first.
    #[inline]
    pub fn axes(&self) -> &[ShapeAxis] {
        &self.axes
    }

    /// The label axes. Each picks one slice of the grid.
    #[inline]
    pub fn labels(&self) -> &[ShapeAxis] {
        &self.axes[..self.label_axes]
    }

    /// The lines, along which the grid interpolates.
    #[inline]
    pub fn lines(&self) -> &[ShapeAxis] {
        &self.axes[self.label_axes..]
    }

    /// The number of nodes, boundary included.
    #[inline]
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// Whether the last three lines have one cell each, so that every eight consecutive nodes are a cube.
    pub fn ends_in_cube(&self) -> bool {
        self.lines().last_chunk::<3>().is_some_and(|last| last.iter().all(|line| line.axis.nodes() == 2))
    }

    /// The node numbers of a cell's `2^k` corners, less its first. They rise: bit 0 of a corner is the last line.
    pub fn corner_offsets(&self) -> Vec<u32> {
        let mut offsets = vec![0];
        for line in self.lines().iter().rev() {
            offsets.extend(offsets.clone().iter().map(|offset| offset + line.stride));
        }
        offsets
    }
}
