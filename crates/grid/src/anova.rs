//! The ANOVA decomposition of a dense multilinear grid.
//!
//! The mean `Eᵢ` over a factor i is a weighted sum of the grid's slices, and the basis functions sum to one. So the
//! component `∏ᵢ∈u (I − Eᵢ) ∏ᵢ∉u Eᵢ f` of each set u of factors is again a grid, on the axes of u. The components add
//! up to the grid, and each has mean zero over each of its own factors.

use crate::{Shape, ShapeAxis};

/// Axes that vary together, such as two that read one input, and their joint distribution.
#[derive(Debug, Clone, PartialEq)]
pub struct Factor {
    /// Rising positions in [`Shape::axes`].
    pub axes: Vec<usize>,
    /// The mean of the basis function of each node that these axes span, row-major. They sum to 1.
    pub weights: Vec<f64>,
}

/// The `2^k` components of a grid over k factors, each with its node values. No two factors may share an axis.
///
/// Component number c averages over the factors whose bits are set in c. If the factors cover all axes, the last one
/// is the mean, on a shape without axes. Takes `O(k · ∏ᵢ (nᵢ + 1))` time for factors of `nᵢ` nodes.
///
/// Panics unless there is one value for each node of the shape, and one weight for each node of a factor.
pub fn components(shape: &Shape, values: &[f64], factors: &[Factor]) -> Vec<(Shape, Vec<f64>)> {
    assert_eq!(values.len(), shape.nodes(), "one value a node");
    let whole = Component { axes: (0..shape.axes().len()).collect(), shape: shape.clone(), values: values.to_vec() };
    let mut components = vec![whole];
    for factor in factors {
        let means: Vec<_> = components.iter_mut().map(|component| component.take_mean(factor)).collect();
        components.extend(means);
    }
    components.into_iter().map(|component| (component.shape, component.values)).collect()
}

/// [`components`] with each axis as a factor whose nodes weigh the same. The last one is the mean of the values.
pub fn uniform_components(shape: &Shape, values: &[f64]) -> Vec<(Shape, Vec<f64>)> {
    let factor = |(position, entry): (usize, &ShapeAxis)| {
        let nodes = entry.axis.nodes();
        Factor { axes: vec![position], weights: vec![1.0 / nodes as f64; nodes] }
    };
    components(shape, values, &Vec::from_iter(shape.axes().iter().enumerate().map(factor)))
}

struct Component {
    /// The position of each axis in the whole grid's shape.
    axes: Vec<usize>,
    shape: Shape,
    values: Vec<f64>,
}

impl Component {
    /// Subtracts the mean over `factor`, and returns it as a grid on the other axes.
    fn take_mean(&mut self, factor: &Factor) -> Self {
        let entries = self.axes.iter().copied().zip(self.shape.axes());
        let (own, others): (Vec<_>, Vec<_>) = entries.partition(|(position, _)| factor.axes.contains(position));
        let (along, values) = (node_offsets(&own), &mut self.values);
        assert_eq!(along.len(), factor.weights.len(), "one weight a node");
        let mean = |start: usize| {
            let mean: f64 = along.iter().zip(&factor.weights).map(|(step, weight)| weight * values[start + step]).sum();
            along.iter().for_each(|step| values[start + step] -= mean);
            mean
        };
        let rest = others.iter().map(|(_, entry)| (entry.coordinate, entry.axis));
        Self {
            axes: others.iter().map(|&(position, _)| position).collect(),
            shape: Shape::new(rest).expect("part of a shape is a shape"),
            values: node_offsets(&others).into_iter().map(mean).collect(),
        }
    }
}

/// The node numbers that some of a shape's axes span, row-major.
fn node_offsets(axes: &[(usize, &ShapeAxis)]) -> Vec<usize> {
    axes.iter().fold(vec![0], |offsets, (_, entry)| {
        let along = |start: usize| (0..entry.axis.nodes()).map(move |node| start + node * entry.stride as usize);
        offsets.into_iter().flat_map(along).collect()
    })
}
