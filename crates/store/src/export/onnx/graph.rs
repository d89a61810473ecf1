//! Builds a graph by arithmetic on its tensors, which broadcast as NumPy's do.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Range, Sub};

use super::proto::{AttributeProto, DOUBLE, GraphProto, INT, INT64, NodeProto, TensorProto};

#[derive(Default)]
pub(super) struct Graph(RefCell<GraphProto>);

/// A constant, or the output of a node.
#[derive(Clone, Copy)]
pub(super) struct Tensor<'g> {
    pub graph: &'g Graph,
    name: Name,
}

#[derive(Clone, Copy)]
enum Name {
    Input,
    Constant(usize),
    /// A node, and one of its outputs.
    Output(usize, usize),
}

impl Name {
    fn text(self) -> String {
        match self {
            Self::Input => Graph::INPUT.to_owned(),
            Self::Constant(number) => format!("c{number}"),
            Self::Output(node, output) => format!("n{node}_{output}"),
        }
    }
}

impl Graph {
    pub const INPUT: &str = "x";
    pub const OUTPUT: &str = "prediction";

    pub fn input(&self) -> Tensor<'_> {
        Tensor { graph: self, name: Name::Input }
    }

    fn constant(&self, shape: &[usize], data_type: i32, raw_data: Vec<u8>) -> Tensor<'_> {
        let constants = &mut self.0.borrow_mut().initializer;
        let (name, dims) = (Name::Constant(constants.len()), shape.iter().map(|&len| len as i64).collect());
        constants.push(TensorProto { dims, data_type, name: name.text(), raw_data });
        Tensor { graph: self, name }
    }

    /// The numbers run with the last axis fastest.
    pub fn reals(&self, shape: &[usize], numbers: impl IntoIterator<Item = f64>) -> Tensor<'_> {
        self.constant(shape, DOUBLE, numbers.into_iter().flat_map(f64::to_le_bytes).collect())
    }

    pub fn integers(&self, shape: &[usize], numbers: impl IntoIterator<Item = i64>) -> Tensor<'_> {
        self.constant(shape, INT64, numbers.into_iter().flat_map(i64::to_le_bytes).collect())
    }

    pub fn real(&self, number: f64) -> Tensor<'_> {
        self.reals(&[], [number])
    }

    pub fn list(&self, numbers: &[i64]) -> Tensor<'_> {
        self.integers(&[numbers.len()], numbers.iter().copied())
    }

    /// A table for [`Tensor::at`].
    pub fn table(&self, numbers: &[f64]) -> Tensor<'_> {
        self.reals(&[numbers.len()], numbers.iter().copied())
    }

    /// One number for each item, as a matrix of one column.
    pub fn column<T>(&self, items: &[T], number: impl Fn(&T) -> f64) -> Tensor<'_> {
        self.reals(&[items.len(), 1], items.iter().map(number))
    }

    /// A node with `N` outputs.
    pub fn node<const N: usize>(
        &self,
        operator: &str,
        inputs: &[Tensor],
        attributes: &[(&str, i64)],
    ) -> [Tensor<'_>; N] {
        let nodes = &mut self.0.borrow_mut().node;
        let names: [Name; N] = std::array::from_fn(|output| Name::Output(nodes.len(), output));
        let attribute = |&(name, i): &(&str, i64)| AttributeProto { name: name.to_owned(), i, r#type: INT };
        nodes.push(NodeProto {
            input: inputs.iter().map(|input| input.name.text()).collect(),
            output: names.map(Name::text).into(),
            op_type: operator.to_owned(),
            attribute: attributes.iter().map(attribute).collect(),
        });
        names.map(|name| Tensor { graph: self, name })
    }

    /// Joins tensors along their first axis.
    pub fn stack(&self, parts: &[Tensor]) -> Tensor<'_> {
        self.node::<1>("Concat", parts, &[("axis", 0)])[0]
    }

    /// The graph so far, whose last node gives the output.
    pub fn finish(&self) -> GraphProto {
        let mut graph = self.0.take();
        graph.node.last_mut().into_iter().for_each(|last| last.output = vec![Self::OUTPUT.to_owned()]);
        graph
    }
}

impl<'g> Tensor<'g> {
    pub fn apply(self, operator: &str, others: &[Self], attributes: &[(&str, i64)]) -> Self {
        self.graph.node::<1>(operator, &[&[self], others].concat(), attributes)[0]
    }

    pub fn with(self, operator: &str, other: Self) -> Self {
        self.apply(operator, &[other], &[])
    }

    /// Where this holds the first, and elsewhere the second.
    pub fn choose(self, first: Self, second: Self) -> Self {
        self.apply("Where", &[first, second], &[])
    }

    pub fn is_nan(self) -> Self {
        self.apply("IsNaN", &[], &[])
    }

    /// Runtimes differ on what `Min` and `Max` make of NaN, so there must be none.
    pub fn clamp(self, low: Self, high: Self) -> Self {
        self.with("Max", low).with("Min", high)
    }

    /// Rounds towards zero.
    pub fn to_integer(self) -> Self {
        self.apply("Cast", &[], &[("to", INT64.into())])
    }

    pub fn to_real(self) -> Self {
        self.apply("Cast", &[], &[("to", DOUBLE.into())])
    }

    /// Few runtimes have `Floor` in double precision.
    pub fn floor(self) -> Self {
        let whole = self.to_integer().to_real();
        whole - self.with("Less", whole).to_real()
    }

    /// Indexes the first axis.
    pub fn at(self, indices: Self) -> Self {
        self.with("Gather", indices)
    }

    /// The same by constant indices of some shape.
    pub fn pick(self, shape: &[usize], indices: impl IntoIterator<Item = usize>) -> Self {
        self.at(self.graph.integers(shape, indices.into_iter().map(|index| index as i64)))
    }

    /// A part of the first axis.
    pub fn slice(self, part: Range<usize>) -> Self {
        self.apply("Slice", &[part.start, part.end].map(|end| self.graph.list(&[end as i64])), &[])
    }

    /// The sum along the first axis, which stays with a length of 1.
    pub fn sum(self) -> Self {
        self.with("ReduceSum", self.graph.list(&[0]))
    }

    /// The same without that axis.
    pub fn total(self) -> Self {
        self.apply("ReduceSum", &[self.graph.list(&[0])], &[("keepdims", 0)])
    }

    /// Sorts the first axis, which has `len` entries. Also gives where each came from.
    pub fn sorted(self, len: usize, falling: bool) -> [Self; 2] {
        self.graph.node("TopK", &[self, self.graph.list(&[len as i64])], &[("axis", 0), ("largest", falling.into())])
    }

    pub fn transposed(self) -> Self {
        self.apply("Transpose", &[], &[])
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Tensor<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.with(stringify!($operator), other)
            }
        }

        impl $operator<f64> for Tensor<'_> {
            type Output = Self;

            fn $method(self, number: f64) -> Self {
                self.$method(self.graph.real(number))
            }
        }
    )*};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div);
