//! Model files keep every bit, keep opening, and are refused when damaged.

use opticom_grid::{Axis, Basis, Grid, GridSum, Ridge, Shape, Term};
use opticom_model::{
    CategoricalInput, Classes, Cycle, Extrapolation, Feature, FitReport, Head, Input, InputKind, LabelType, Lag, Lags,
    Link, Model, ModelParts, NumericInput, Output, Response, Spread, Warp,
};
use opticom_store::{FORMAT_VERSION, ModelFileError, decode_model, encode_model, encoded_size, load_model};

/// A model with every kind of thing that version 1 stores.
pub fn sample() -> Model {
    let numeric = NumericInput { time: false, min: 0.0, max: 10.0, quantiles: vec![0.1, 5.0, 9.0] };
    let labels = CategoricalInput { labels: vec!["blue".into(), "red".into()], shares: vec![0.25, 0.75] };
    let input = |name: &str, kind| Input { name: name.into(), kind, missing_share: 0.125 };
    let term = |coefficient, grid: Result<Grid, _>| Term { coefficient, grid: grid.unwrap() };
    let shape = |axes: &[(usize, Axis)]| Shape::new(axes.iter().copied()).unwrap();
    let by_label = shape(&[(1, Axis::Labels { count: 2 }), (0, Axis::Line { level: 0, missing: true })]);
    let terms = vec![
        term(1.0, Grid::dense(by_label, Basis::Multilinear, vec![0.0, 1.0, 0.5, 1.0, 0.0, 0.5, 0.0, 0.0, 0.0])),
        term(-2.0, Grid::dense(shape(&[(2, Axis::line(0))]), Basis::Simplicial, vec![0.0, 0.1])),
        term(
            0.5,
            Grid::sparse(shape(&[(0, Axis::line(16))]), &[(0, 4.0), (16_384, 2.0), (16_385, 8.0), (65_536, -1.0)]),
        ),
    ];
    let scale = GridSum {
        terms: vec![term(1.0, Grid::dense(shape(&[(0, Axis::line(0))]), Basis::Multilinear, vec![1.0, 2.0]))],
    };
    let spread = Spread {
        features: vec![Feature::Number { input: 0, warp: Warp::linear(0.0, 8.0).unwrap(), missing: 0.5 }],
        scales: [scale, GridSum::default()],
        doubts: GridSum::default(),
        quantiles: Warp::linear(0.0, 1.0).unwrap(),
        range: [0.0, 50.0],
        whole: true,
    };
    let parts = ModelParts {
        inputs: vec![input("size", InputKind::Numeric(numeric)), input("colour", InputKind::Categorical(labels))],
        features: vec![
            Feature::Number { input: 0, warp: Warp::linear(0.0, 10.0).unwrap(), missing: 0.5 },
            Feature::Label { input: 1, coordinates: vec![0.0, 1.0], missing: 2.0, unseen: 2.0 },
            Feature::Number { input: 0, warp: Warp::linear(0.0, 5.0).unwrap(), missing: 1.0 },
        ],
        heads: vec![Head {
            target: "price".into(),
            grids: GridSum { terms },
            output: Output { offset: 0.3, link: Link::Log { shift: 1.0 }, floor: 0.0, ceiling: f64::INFINITY },
            spread: Some(spread),
        }],
        response: Response::Targets,
        exposure: None,
        extrapolation: Extrapolation::Linear,
        lags: Lags { terms: vec![Lag { column: "price".into(), steps: 2 }], group: Some("run".into()) },
        report: FitReport { rows: 8, estimated_rmse: Some(0.1), notes: vec!["a note".into()], ..FitReport::default() },
    };
    Model::new(parts).unwrap()
}

/// Models with what version 2 has added, each with the name of its stored file.
pub fn later_samples() -> [(&'static str, Model); 4] {
    let with = |response, heads: usize, exposure| {
        let mut parts = ModelParts { response, exposure, ..sample().into_parts() };
        parts.features[2] = Feature::Cycle { input: 0, cycle: Cycle::Day, missing: 1.0 };
        parts.heads = vec![parts.heads.remove(0); heads];
        parts.output.offset = 1.3;
        Model::new(parts).unwrap()
    };
    let classes = Classes { labels: ["2", "7", "10"].map(String::from).into(), label_type: LabelType::Integer };
    let mut smooth = sample().into_parts();
    let series = Grid::series(&[0, 2], [(vec![], 0.5), (vec![(0, 2)], 0.1), (vec![(0, 1), (1, 3)], -0.25)]).unwrap();
    let ridge =
        Grid::ridge(&[2, 0], Ridge { offset: 0.25, weights: vec![2.0, -0.1], profile: vec![0.0, 1.0, 0.5, 0.1] });
    smooth.grids.terms = [series, ridge.unwrap()].map(|grid| Term { coefficient: 2.0, grid }).into();
    let doubt = Grid::series(&[0], [(vec![(0, 5)], 3.0)]).unwrap();
    smooth.spread.as_mut().unwrap().doubts.terms.push(Term { coefficient: 0.5, grid: doubt });
    [
        ("2-series", Model::new(smooth).unwrap()),
        ("2-classes", with(Response::Classes(classes), 3, None)),
        ("2-quantiles", with(Response::Quantiles(vec![0.5, 0.9]), 2, None)),
        ("2-rates", with(Response::Targets, 2, Some("years".into()))),
    ]
}

/// Gives altered bytes a matching length and checksum.
pub fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(bytes.len().max(24) - 4, 0);
    let length = bytes.len() as u64 - 20;
    bytes[12..20].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn stored_path(version: impl std::fmt::Display) -> String {
    format!("{}/tests/store/models/version-{version}.opticom", env!("CARGO_MANIFEST_DIR"))
}

/// `cargo test -p opticom-store -- --ignored write_stored_file`
#[test]
#[ignore = "rewrites the stored file of the current version, which must not change once it is released"]
fn write_stored_file() {
    opticom_store::save_model(&sample(), stored_path(FORMAT_VERSION)).unwrap();
    later_samples().iter().for_each(|(name, model)| opticom_store::save_model(model, stored_path(name)).unwrap());
    assert_eq!(load_model(stored_path(FORMAT_VERSION)).unwrap(), sample());
}

#[test]
fn the_stored_file_of_each_version_opens() {
    for version in 1..=FORMAT_VERSION {
        let model = load_model(stored_path(version)).unwrap();
        assert_eq!(model, sample());
        // At size 2.5 and red, the three grids give 0.75, 0.05 and 2.
        let expected = f64::exp(0.3 + 0.75 - 2.0 * 0.05 + 0.5 * 2.0) - 1.0;
        assert!((model.predict_row(&[2.5, 1.0]) - expected).abs() < 1e-12);
    }
}

#[test]
fn stored_series_classes_quantiles_and_rates_open() {
    for (name, model) in later_samples() {
        assert_eq!(load_model(stored_path(name)).unwrap(), model);
    }
    // The second grid now reads the share of the day, and the median is the lower of the two heads.
    let expected = f64::exp(0.3 + 0.75 - 2.0 * 0.1 * 2.5 / 86_400.0 + 0.5 * 2.0) - 1.0;
    assert!((load_model(stored_path("2-quantiles")).unwrap().predict_row(&[2.5, 1.0]) - expected).abs() < 1e-12);
}

#[test]
fn a_model_comes_back_whole_and_encodes_to_the_same_bytes() {
    let bytes = encode_model(&sample());
    let model = decode_model(&bytes).unwrap();
    assert_eq!(model, sample());
    assert_eq!(encode_model(&model), bytes);
}

#[test]
fn a_report_that_is_not_finite_still_loads() {
    let mut parts = sample().into_parts();
    (parts.report.target_deviation, parts.report.importances) = (f64::INFINITY, vec![f64::NAN, 1.0]);
    assert_eq!(decode_model(&encode_model(&parts)).unwrap().report.importances, [0.0, 1.0]);
}

#[test]
fn nodes_take_few_bytes() {
    let with = |grid: Grid| {
        let mut parts = sample().into_parts();
        parts.grids = GridSum { terms: vec![Term { coefficient: 1.0, grid }] };
        encoded_size(&parts)
    };
    let entries: Vec<(u32, f32)> = (0..10_000).map(|node| (node * 400, 0.1)).collect();
    assert!(with(Grid::sparse(Shape::full(&[22]).unwrap(), &entries).unwrap()) < 6 * 10_000 + 1000);
    let singles = vec![0.1_f32.into(); 8193];
    assert!(with(Grid::dense(Shape::full(&[13]).unwrap(), Basis::Multilinear, singles).unwrap()) < 4 * 8193 + 1000);
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let bytes = encode_model(&sample());
    for length in 1..bytes.len() {
        assert!(matches!(decode_model(&bytes[..length]), Err(ModelFileError::Truncated)), "{length}");
    }
    for bit in 0..8 * bytes.len() {
        let mut altered = bytes.clone();
        altered[bit / 8] ^= 1 << (bit % 8);
        assert!(decode_model(&altered).is_err(), "{bit}");
    }
    std::assert_matches!(decode_model(&[&bytes[..], b"\n"].concat()), Err(ModelFileError::Damaged(_)));
    std::assert_matches!(decode_model(b"a,b\n1,2\n"), Err(ModelFileError::NotAModel));
}

#[test]
fn a_newer_version_is_named() {
    let mut bytes = encode_model(&sample());
    bytes[8] = 200;
    std::assert_matches!(decode_model(&resealed(bytes)), Err(ModelFileError::Newer(200)));
}

#[test]
fn a_huge_length_anywhere_allocates_nothing() {
    let bytes = encode_model(&sample());
    // 253 announces a length of eight bytes: here 2⁶⁰, which would abort the test if it were allocated.
    let huge = [253, 0, 0, 0, 0, 0, 0, 0, 16];
    for at in 20..bytes.len() - 4 {
        let model = decode_model(&resealed([&bytes[..at], &huge, &bytes[at + 1..]].concat()));
        assert!(model.ok().is_none_or(|model| model.lags.depth() == 1 << 60), "{at}");
    }
}
