//! The tables of a model's functions. `template.c` describes their entries.

use std::ops::Range;

use opticom_grid::{Axis, Basis, GridSum, NodeValues, Term};
use opticom_model::{Cycle, Feature, Head, Link, Model, Spread, Warp};

use super::source::{Source, append};

#[derive(Default)]
pub(super) struct Tables {
    pub indices: Vec<usize>,
    numbers: Vec<f64>,
    /// Numbers that lose nothing in single precision, unless all have it.
    singles: Vec<f32>,
    nodes: Vec<String>,
    features: Vec<String>,
    axes: Vec<String>,
    grids: Vec<String>,
    /// The most lines of a grid, and the most polynomials of a series.
    lines: usize,
    polynomials: usize,
    has_simplices: bool,
    has_ridges: bool,
    has_cycles: bool,
}

impl Tables {
    pub fn write(mut self, source: &mut Source, model: &Model) {
        self.add_features(source, &model.features);
        let heads = model.heads.iter().map(|head| self.head(source, head)).collect();
        let spreads = model.heads[..model.targets().len()].iter().map(|head| head.spread.as_ref());
        let spreads = spreads.collect::<Option<Vec<_>>>().unwrap_or_default();
        source.define("SPREADS", spreads.len());
        source.define("SPREAD_FEATURES", spreads.iter().map(|own| own.features.len()).max().unwrap_or(0));
        if !spreads.is_empty() {
            let entries = spreads.into_iter().map(|spread| self.spread(source, spread)).collect();
            source.array("static const struct @_spread", "spreads", entries);
        }
        source.define("LINES", self.lines);
        source.define("POLYNOMIALS", self.polynomials);
        source.flag("SINGLES", !self.singles.is_empty());
        source.flag("SIMPLICES", self.has_simplices);
        source.flag("RIDGES", self.has_ridges);
        source.flag("CYCLES", self.has_cycles);
        source.array("static const struct @_head", "heads", heads);
        source.array("static const struct @_feature", "features", self.features);
        source.array("static const struct @_grid", "grids", self.grids);
        source.array("static const struct @_axis", "axes", self.axes);
        source.reals("numbers", &self.numbers);
        source.array("static const float", "singles", self.singles.iter().map(|own| format!("{own:?}f")).collect());
        if self.has_simplices {
            source.array("static const uint32_t", "nodes", self.nodes);
        }
        source.line("#if @_POLYNOMIALS || @_RIDGES || @_HISTORY");
        source.indices("indices", &self.indices);
        source.line("#endif");
    }

    fn head(&mut self, source: &Source, Head { grids, output, .. }: &Head) -> String {
        let shift = if let Link::Log { shift } = output.link { Some(shift) } else { None };
        let numbers = source.list([output.offset, shift.unwrap_or(0.0), output.floor, output.ceiling]);
        let mut knots = 0..0;
        if let Link::Learned(curve) = output.link {
            knots = append(&mut self.numbers, curve.knots);
            self.numbers.extend(curve.slopes.into_iter().chain([curve.start]));
        }
        format!(
            "{{{numbers}, {}, {}, {}}}",
            self.add_grids(source, grids),
            source.range(knots),
            u8::from(shift.is_some())
        )
    }

    fn spread(&mut self, source: &Source, spread: &Spread) -> String {
        let (sizes, range) = (source.list(spread.squares().map(f64::sqrt)), source.list(spread.range));
        let (features, whole) = (self.add_features(source, &spread.features), u8::from(spread.whole));
        let [below, above, doubts] =
            [&spread.scales[0], &spread.scales[1], &spread.doubts].map(|own| self.add_grids(source, own));
        let quantiles = source.range(self.add_warp(&spread.quantiles));
        format!("{{{{{sizes}}}, {{{range}}}, {features}, {{{below}, {above}}}, {doubts}, {quantiles}, {whole}}}")
    }

    fn add_warp(&mut self, warp: &Warp) -> Range<usize> {
        let knots = append(&mut self.numbers, warp.knots().iter().copied());
        self.numbers.extend(warp.values());
        knots
    }

    fn add_features(&mut self, source: &Source, features: &[Feature]) -> String {
        let entry = |feature: &Feature| {
            self.has_cycles |= matches!(feature, Feature::Cycle { .. });
            let (kind, own, absent) = match feature {
                Feature::Number { warp, missing, .. } => ('n', self.add_warp(warp), [*missing, 0.0]),
                Feature::Cycle { cycle: Cycle::Week, missing, .. } => ('w', 0..0, [*missing, 0.0]),
                Feature::Cycle { cycle, missing, .. } => {
                    ('c', append(&mut self.numbers, [cycle.period()]), [*missing, 0.0])
                }
                Feature::Label { coordinates, missing, unseen, .. } => {
                    ('l', append(&mut self.numbers, coordinates.iter().copied()), [*missing, *unseen])
                }
            };
            format!("{{{}, {}, {}, '{kind}'}}", source.list(absent), source.range(own), source.index(feature.input()))
        };
        let entries = Vec::from_iter(features.iter().map(entry));
        source.range(append(&mut self.features, entries))
    }

    fn add_grids(&mut self, source: &Source, sum: &GridSum) -> String {
        let entries = Vec::from_iter(sum.terms.iter().map(|term| self.grid(source, term)));
        source.range(append(&mut self.grids, entries))
    }

    fn grid(&mut self, source: &Source, Term { coefficient, grid }: &Term) -> String {
        let (shape, more) = (grid.shape(), source.index(self.nodes.len()));
        let axes = if shape.nodes() == 0 {
            append(&mut self.indices, shape.axes().iter().map(|entry| entry.coordinate))
        } else {
            self.lines = self.lines.max(shape.lines().len());
            let entries = shape.axes().iter().map(|entry| {
                let (size, missing) = match entry.axis {
                    Axis::Labels { count } => (count as usize, 0),
                    Axis::Line { level, missing } => (1 << level, u8::from(missing)),
                };
                format!("{{{}, {}, {}, {missing}}}", entry.stride, source.index(entry.coordinate), source.index(size))
            });
            append(&mut self.axes, entries)
        };
        let (kind, values) = match grid.values() {
            NodeValues::Dense(values) => (if grid.basis() == Basis::Multilinear { 'm' } else { 's' }, values.clone()),
            NodeValues::Sparse(table) => {
                let entries = table.entries();
                self.nodes.extend(entries.iter().map(|entry| entry.0.to_string()));
                ('p', entries.iter().map(|entry| entry.1.into()).collect())
            }
            NodeValues::Series(series) => {
                let (degrees, branches) = (series.degrees().iter().map(|&top| usize::from(top)), series.branches());
                self.polynomials = self.polynomials.max(degrees.clone().sum()).max(1);
                self.indices
                    .extend(degrees.chain(branches.iter().flat_map(|own| [own.depth.into(), own.polynomial.into()])));
                ('l', [series.constant()].into_iter().chain(branches.iter().map(|own| own.coefficient)).collect())
            }
            NodeValues::Ridge(ridge) => ('r', [&ridge.weights[..], &[ridge.offset], &ridge.profile].concat()),
        };
        self.has_simplices |= matches!(kind, 's' | 'p');
        self.has_ridges |= kind == 'r';
        let is_single = !source.is_single && values.iter().all(|&value| f64::from(value as f32) == value);
        let values = match is_single {
            true => append(&mut self.singles, values.into_iter().map(|value| value as f32)),
            false => append(&mut self.numbers, values),
        };
        let (values, axes, labels) = (source.range(values), source.range(axes), shape.labels().len());
        format!(
            "{{{}, {values}, {axes}, {more}, '{kind}', {labels}, {}}}",
            source.real(*coefficient),
            u8::from(is_single)
        )
    }
}
