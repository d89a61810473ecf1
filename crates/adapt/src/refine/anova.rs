//! Splits a narrow grid into one part for each subset of its axes. The parts add up to the grid.

use opticom_grid::{Axis, Shape};

/// A function that has mean zero over the nodes of each of its axes.
pub(super) struct Part {
    pub axes: Vec<(usize, Axis)>,
    pub values: Vec<f64>,
}

impl Part {
    /// Its mean square over the nodes.
    pub fn energy(&self) -> f64 {
        self.values.iter().map(|value| value * value).sum::<f64>() / self.values.len() as f64
    }

    /// The coordinates that it reads, sorted and distinct.
    pub fn coordinates(&self) -> Vec<usize> {
        let mut coordinates: Vec<usize> = self.axes.iter().map(|&(t, _)| t).collect();
        coordinates.sort_unstable();
        coordinates.dedup();
        coordinates
    }

    pub fn into_grid(self) -> (Shape, Vec<f64>) {
        (Shape::new(self.axes).expect("some axes of a shape form a shape"), self.values)
    }
}

/// All parts but the constant. Each axis in turn splits every part into its mean along that axis, and the rest.
pub(super) fn parts(shape: &Shape, values: &[f64]) -> Vec<Part> {
    let mut parts = vec![Part { axes: Vec::new(), values: values.to_vec() }];
    for entry in shape.axes() {
        let (stride, nodes) = (entry.stride as usize, entry.axis.nodes());
        let split = |Part { axes, mut values }| {
            let mut means = vec![0.0; values.len() / nodes];
            for (slab, means) in values.chunks_mut(stride * nodes).zip(means.chunks_mut(stride)) {
                for (offset, mean) in means.iter_mut().enumerate() {
                    *mean = slab[offset..].iter().step_by(stride).sum::<f64>() / nodes as f64;
                    slab[offset..].iter_mut().step_by(stride).for_each(|value| *value -= *mean);
                }
            }
            let varying = Part { axes: [&axes[..], &[(entry.coordinate, entry.axis)]].concat(), values };
            [Part { axes, values: means }, varying]
        };
        parts = parts.into_iter().flat_map(split).collect();
    }
    parts.retain(|part| !part.axes.is_empty());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_splits_into_its_closed_form() {
        // xy = ¼ + ½(x − ½) + ½(y − ½) + (x − ½)(y − ½)
        let parts = parts(&Shape::full(&[0, 1]).unwrap(), &[0.0, 0.0, 0.0, 0.0, 0.5, 1.0]);
        let found: Vec<_> = parts.into_iter().map(|part| (part.coordinates(), part.values)).collect();
        let both = (vec![0, 1], vec![0.25, 0.0, -0.25, -0.25, 0.0, 0.25]);
        assert_eq!(found, [(vec![1], vec![-0.25, 0.0, 0.25]), (vec![0], vec![-0.25, 0.25]), both]);
    }
}
