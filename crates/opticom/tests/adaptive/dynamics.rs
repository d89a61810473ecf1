//! Free runs of systems whose equations are known.

use opticom::Score;

use crate::*;

/// A record of a system with one input, which steps between random levels up to `amplitude`.
struct Run {
    u: Vec<f64>,
    y: Vec<Vec<f64>>,
}

impl Run {
    /// `step` advances a state, whose first entries are the outputs.
    fn of(step: fn(&mut [f64; 2], f64), outputs: usize, rows: usize, amplitude: f64, seed: u64) -> Self {
        let (mut rng, mut state, mut u) = (rng(seed), [0.0; 2], 0.0);
        let mut run = Self { u: Vec::new(), y: vec![Vec::new(); outputs] };
        for t in 0..rows {
            u = if t % 12 == 0 { amplitude * rng.random_range(-1.0..1.0) } else { u };
            run.u.push(u);
            run.y.iter_mut().zip(state).for_each(|(y, own)| y.push(own));
            step(&mut state, u);
        }
        run
    }

    fn noisy(mut self, noise: f64) -> Self {
        let mut rng = rng(77);
        self.y.iter_mut().flatten().for_each(|y| *y += noise * normal(&mut rng));
        self
    }

    fn table(&self) -> Table<'static> {
        let outputs = ["y", "z"].into_iter().zip(&self.y).map(|(name, y)| Column::numeric(name, y.clone()));
        Table::new([Column::numeric("u", self.u.clone())].into_iter().chain(outputs).collect()).unwrap()
    }

    fn fit(&self, lags: &str, options: &Options) -> Model {
        let further_targets = self.y[1..].iter().map(|_| "z".to_owned()).collect();
        let roles =
            Roles { target: Some("y".into()), further_targets, lags: vec![lags.parse().unwrap()], ..Roles::default() };
        opticom::fit(&Dataset::from_table(self.table(), &roles).unwrap(), options).unwrap()
    }

    /// The largest RMSE of any output's free run.
    fn error(&self, model: &Model) -> f64 {
        let runs = model.simulate_all(&self.table()).unwrap();
        runs.iter().map(|run| Score::new(&run.values, &run.measured, None).rmse()).fold(0.0, f64::max)
    }
}

fn pendulum([angle, speed]: &mut [f64; 2], torque: f64) {
    for _ in 0..10 {
        *speed += 0.005 * (torque - 9.81 * angle.sin() - *speed);
        *angle += 0.005 * *speed;
    }
}

fn seeded(seed: u64) -> Options {
    Options { seed, ..Options::default() }
}

#[test]
fn noise_on_the_output_does_not_bias_a_pendulum_on_any_seed() {
    let (train, test) = (Run::of(pendulum, 1, 1200, 4.0, 1).noisy(0.02), Run::of(pendulum, 1, 1000, 4.0, 2));
    for seed in 0..3 {
        let model = train.fit("3", &seeded(seed));
        assert_below(test.error(&model), 0.015);
        assert_between(
            0.5,
            model.report.free_run_rmse.unwrap() / Run::of(pendulum, 1, 1000, 4.0, 2).noisy(0.02).error(&model),
            2.0,
        );
    }
}

#[test]
fn a_linear_system_extrapolates_and_an_integrator_does_not_drift() {
    let cart: fn(&mut [f64; 2], f64) =
        |[place, speed], force| (*place, *speed) = (*place + 0.1 * *speed, 0.9 * *speed + 0.1 * force);
    let (train, test) = (Run::of(cart, 1, 600, 1.0, 3), Run::of(cart, 1, 1500, 3.0, 4));
    let model = train.fit("3", &Options::default());
    assert_below(test.error(&model), 0.01);
    // Rows without a full history, or with a gap in it, are still predicted from the lags that they have.
    let mut gappy = Run::of(cart, 1, 300, 1.0, 5);
    let truth = gappy.y[0].clone();
    gappy.y[0][200] = f64::NAN;
    let predictions = model.predict(&gappy.table()).unwrap().values;
    assert!(predictions.iter().zip(truth).skip(1).all(|(own, y)| (own - y).abs() < 0.2));
}

#[test]
fn two_outputs_feed_back_together() {
    let (train, test) = (Run::of(pendulum, 2, 800, 4.0, 6).noisy(0.01), Run::of(pendulum, 2, 800, 4.0, 7));
    let model = train.fit("1", &Options::default());
    assert_below(test.error(&model), 0.03);
    assert!(model.report.heads.iter().all(|head| head.free_run_rmse.is_some()));
}

#[test]
fn a_chaotic_map_keeps_its_one_step_prediction() {
    let logistic: fn(&mut [f64; 2], f64) = |[y, _], _| *y = 3.9 * y.max(0.01) * (1.0 - *y);
    let (train, test) = (Run::of(logistic, 1, 600, 0.0, 0), Run::of(logistic, 1, 900, 0.0, 0));
    let predictions = train.fit("2", &Options::default()).predict(&test.table()).unwrap().values;
    assert_below(rmse(&predictions[600..], &test.y[0][600..]), 0.002);
}

#[test]
fn a_size_limit_and_the_thread_count_are_kept() {
    let train = Run::of(pendulum, 1, 600, 4.0, 8).noisy(0.01);
    let with =
        |threads| train.fit("2", &Options { max_size: Some(4096), threads: Some(threads), ..Options::default() });
    let bytes = [1, 2].map(|threads| opticom::io::encode_model(&with(threads)));
    assert!(bytes[0] == bytes[1] && bytes[0].len() <= 4096);
    assert_below(Run::of(pendulum, 1, 600, 4.0, 9).error(&opticom::io::decode_model(&bytes[0]).unwrap()), 0.03);
}

#[test]
fn a_column_of_many_labels_leaves_the_fit_to_grids() {
    let mut columns = Run::of(pendulum, 1, 4000, 4.0, 10).table().into_columns();
    columns.insert(0, Column::numeric("batch", (0..4000).map(|row| f64::from(row * 37 % 400))));
    let roles = Roles { categorical: vec!["batch".into()], lags: vec!["2".parse().unwrap()], ..Roles::default() };
    let data = Dataset::from_table(Table::new(columns).unwrap(), &roles).unwrap();
    let model = opticom::fit(&data, &Options { effort: opticom::Effort::Fast, ..Options::default() }).unwrap();
    assert_eq!(model.report.free_run_rmse, None);
    assert_below(model.report.estimated_rmse.unwrap(), 0.2 * model.report.target_deviation);
}

#[test]
fn coded_outputs_are_named_and_do_not_spoil_the_run() {
    let mut train = Run::of(pendulum, 1, 800, 4.0, 11).noisy(0.01);
    [100, 450].into_iter().for_each(|row| train.y[0][row] = -999.0);
    let model = train.fit("2", &Options::default());
    assert_eq!(model.report.missing_targets, [-999.0]);
    assert_below(Run::of(pendulum, 1, 600, 4.0, 12).error(&model), 0.03);
}
