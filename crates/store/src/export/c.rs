//! A model as one file of C99 and C++11: constant tables, and the fixed code of `template.c` that reads them.

use std::fmt::Write;

use opticom_grid::{Axis, Basis, NodeValues, Term};
use opticom_model::{CategoricalInput, Cycle, Feature, Head, Input, InputKind, Link, Model, Response};

/// A prefix that cannot start the names of C functions.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} cannot start a C name: use a letter, then letters, digits and underscores")]
pub struct PrefixError(pub String);

/// The C source of a model. Every name in it starts with `prefix`, so one program can hold several models.
pub fn export_c(model: &Model, prefix: &str) -> Result<String, PrefixError> {
    let is_word = prefix.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if !(is_word && prefix.starts_with(|first: char| first.is_ascii_alphabetic())) {
        return Err(PrefixError(prefix.to_owned()));
    }
    let mut source = Source { prefix, text: String::new() };
    source.constants(model);
    source.inputs(model);
    source.features(&model.features);
    source.grids(model.terms());
    source.tests(model);
    let template = include_str!("template.c").replace("opticom_", &format!("{prefix}_"));
    Ok(template.replacen("@TABLES@", &source.text, 1))
}

struct Source<'a> {
    prefix: &'a str,
    text: String,
}

impl Source<'_> {
    /// Writes an array, and returns its name. C has no empty array, so an empty one gets an unused entry.
    fn array(&mut self, kind: &str, name: &str, entries: impl IntoIterator<Item = String>) -> String {
        let (name, mut entries) = (format!("{}_{name}", self.prefix), entries.into_iter().peekable());
        if entries.peek().is_none() {
            let _ = writeln!(self.text, "{kind} {name}[1] {}_ZEROS;", self.prefix);
            return name;
        }
        self.text.extend([kind, " ", &name, "[] = {"]);
        let mut line = usize::MAX / 2;
        for entry in entries {
            line += entry.len() + 2;
            if line > 116 {
                self.text += "\n   ";
                line = entry.len() + 2;
            }
            self.text.extend([" ", &entry, ","]);
        }
        self.text += "\n};\n";
        name
    }

    fn doubles(&mut self, name: &str, numbers: &[f64]) -> String {
        self.array("static const double", name, numbers.iter().map(|&number| decimal(number)))
    }

    fn constants(&mut self, model: &Model) {
        let (p, inputs, features) = (self.prefix, model.inputs.len(), model.features.len());
        let lines = model.terms().map(|term| term.grid.shape().lines().len()).max().unwrap_or(0);
        let (heads, outputs, lead) = (model.heads.len(), model.output_count(), model.response.lead());
        let response = match model.response {
            Response::Targets => 't',
            Response::Quantiles(_) => 'q',
            Response::Classes(_) => 'c',
        };
        let needs_exp = response == 'c' || model.heads.iter().any(|head| head.output.link != Link::Identity);
        let exp = if needs_exp { "exp(x)" } else { "x" };
        let _ = writeln!(
            self.text,
            "enum {{ {p}_INPUTS = {inputs}, {p}_FEATURES = {features}, {p}_LINES = {lines} }};\n\
             enum {{ {p}_HEADS = {heads}, {p}_OUTPUTS = {outputs}, {p}_LEAD = {lead} }};\n\
             const int {p}_input_count = {p}_INPUTS, {p}_output_count = {p}_OUTPUTS;\n\
             static const char {p}_response = '{response}';\n\
             static double {p}_exp(double x) {{ return {exp}; }}"
        );
        self.array("const char *const", "output_names", model.output_names().iter().map(|name| string(name)));
        let mut first = 0;
        let entry = |Head { grids, output, .. }: &Head| {
            let (count, shift) =
                (grids.terms.len(), if let Link::Log { shift } = output.link { Some(shift) } else { None });
            let numbers = [output.offset, shift.unwrap_or(0.0), output.floor, output.ceiling];
            let numbers = numbers.map(|number| decimal(number.clamp(f64::MIN, f64::MAX))).join(", ");
            first += count;
            format!("{{{}, {count}, {}, {numbers}}}", first - count, u8::from(shift.is_some()))
        };
        self.array(&self.structure("head"), "heads", model.heads.iter().map(entry));
    }

    fn inputs(&mut self, model: &Model) {
        self.array("const char *const", "input_names", model.inputs.iter().map(|input| string(&input.name)));
        let mut labels = Vec::new();
        let entry = |input: &Input| match &input.kind {
            InputKind::Numeric(numeric) => {
                let span = if model.continues_each_rows_trend() { numeric.trend_span() } else { 0.0 };
                format!("{{0, 0, {}}}", [numeric.min, numeric.max, span].map(decimal).join(", "))
            }
            InputKind::Categorical(known) => {
                labels.extend(known.labels.iter().map(|label| string(label)));
                format!("{{{}, {}, 0, 0, 0}}", labels.len() - known.labels.len(), known.labels.len())
            }
        };
        self.array(&self.structure("input"), "inputs", model.inputs.iter().map(entry));
        self.array("static const char *const", "labels", labels);
    }

    fn features(&mut self, features: &[Feature]) {
        let mut numbers = Vec::new();
        let entry = |feature: &Feature| {
            let (kind, own, count, absent) = match feature {
                Feature::Number { warp, missing, .. } => {
                    ('n', [warp.knots(), warp.values()].concat(), warp.knots().len(), [*missing, 0.0])
                }
                Feature::Cycle { cycle: Cycle::Week, missing, .. } => ('w', Vec::new(), 0, [*missing, 0.0]),
                Feature::Cycle { cycle, missing, .. } => ('c', vec![cycle.period()], 1, [*missing, 0.0]),
                Feature::Label { coordinates, missing, unseen, .. } => {
                    ('l', coordinates.clone(), coordinates.len(), [*missing, *unseen])
                }
            };
            let first = numbers.len();
            numbers.extend(own);
            format!("{{'{kind}', {}, {first}, {count}, {}}}", feature.input(), absent.map(decimal).join(", "))
        };
        self.array(&self.structure("feature"), "features", features.iter().map(entry));
        self.doubles("numbers", &numbers);
    }

    fn grids<'t>(&mut self, terms: impl Iterator<Item = &'t Term>) {
        let (mut axes, mut entries) = (Vec::new(), Vec::new());
        for (index, Term { coefficient, grid }) in terms.enumerate() {
            let (nodes, values) = match grid.values() {
                NodeValues::Dense(values) => ("NULL".to_owned(), values.clone()),
                NodeValues::Sparse(table) => {
                    let entries = table.entries();
                    let nodes = entries.iter().map(|entry| entry.0.to_string());
                    let nodes = self.array("static const uint32_t", &format!("nodes_{index}"), nodes);
                    (nodes, entries.iter().map(|entry| entry.1.into()).collect())
                }
            };
            let name = format!("values_{index}");
            let values = if values.iter().all(|&value| f64::from(value as f32) == value) {
                self.array("static const float", &name, values.iter().map(|&value| format!("{:?}f", value as f32)))
                    + ", NULL"
            } else {
                format!("NULL, {}", self.doubles(&name, &values))
            };
            let (shape, multilinear) = (grid.shape(), usize::from(grid.basis() == Basis::Multilinear));
            let counts = [axes.len(), shape.labels().len(), shape.lines().len(), multilinear, grid.stored_nodes()];
            let counts = counts.map(|count| count.to_string()).join(", ");
            entries.push(format!("{{{}, {counts}, {nodes}, {values}}}", decimal(*coefficient)));
            axes.extend(shape.axes().iter().map(|entry| {
                let (size, missing) = match entry.axis {
                    Axis::Labels { count } => (count, 0),
                    Axis::Line { level, missing } => (1 << level, u8::from(missing)),
                };
                format!("{{{}, {}, {size}, {missing}}}", entry.coordinate, entry.stride)
            }));
        }
        self.array(&self.structure("axis"), "axes", axes);
        self.array(&self.structure("grid"), "grids", entries);
    }

    fn tests(&mut self, model: &Model) {
        let rows: Vec<_> = (0..TESTS).map(|test| test_row(model, test)).collect();
        let (mut entries, mut scale) = (Vec::new(), model.report.target_deviation);
        for (test, row) in rows.iter().enumerate() {
            let x = self.doubles(&format!("x_{test}"), row);
            let mut outputs = vec![0.0; model.output_count()];
            model.output_block(row, &mut outputs);
            let mut heads = Vec::from_iter(model.regressions().iter().map(|head| (head.predict_row(row), head)));
            if matches!(model.response, Response::Quantiles(_)) {
                heads.sort_by(|a, b| a.0.total_cmp(&b.0));
            }
            scale = heads.iter().fold(scale, |most, head| most.max(head.0.abs()));
            let gradient = heads[model.response.lead()].1.gradient_block(row, 1);
            let gradient = self.doubles(&format!("gradient_{test}"), &gradient);
            entries.push(format!("{{{x}, {gradient}, {}}}", self.doubles(&format!("outputs_{test}"), &outputs)));
        }
        self.array(&self.structure("test"), "tests", entries);
        let _ = writeln!(self.text, "enum {{ {}_TESTS = {TESTS} }};", self.prefix);
        let _ = writeln!(self.text, "static const double {}_scale = {};", self.prefix, decimal(scale));
    }

    fn structure(&self, name: &str) -> String {
        format!("static const struct {}_{name}", self.prefix)
    }
}

const TESTS: usize = 6;

/// Four ordinary rows, one with missing values, and one with unseen labels and numbers out of range. Numbers keep
/// off the quantiles: at a kink, a rounding error would choose the other side's derivative.
fn test_row(model: &Model, test: usize) -> Vec<f64> {
    let value = |(position, input): (usize, &Input)| {
        let spread = |step: f64| (step * (1 + test + TESTS * position) as f64).fract();
        let (rank, odd) = (spread(0.618_033_988_749_895), position.is_multiple_of(2));
        match (&input.kind, test) {
            (_, 4) if odd => f64::NAN,
            (InputKind::Categorical(_), 5) => CategoricalInput::UNSEEN,
            (InputKind::Categorical(known), _) => (rank * known.labels.len() as f64).floor(),
            (InputKind::Numeric(numeric), 5) if odd => numeric.max + rank * (numeric.max - numeric.min),
            (InputKind::Numeric(numeric), _) => {
                let quantile = numeric.quantiles[(rank * numeric.quantiles.len() as f64) as usize];
                0.99 * quantile + 0.01 * (numeric.min + spread(std::f64::consts::SQRT_2) * (numeric.max - numeric.min))
            }
        }
    };
    model.inputs.iter().enumerate().map(value).collect()
}

/// NaN occurs only in tables, where `template.c` has a mark for it.
fn decimal(number: f64) -> String {
    match number {
        f64::INFINITY => "HUGE_VAL".to_owned(),
        f64::NEG_INFINITY => "-HUGE_VAL".to_owned(),
        _ if number.is_nan() => "DBL_MAX".to_owned(),
        _ => format!("{number:?}"),
    }
}

/// A string literal. Octal escapes keep quotes, trigraphs and every byte outside ASCII from meaning anything.
fn string(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(byte).collect::<String>())
}
