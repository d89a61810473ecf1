//! Scores and folds.

use opticom::{Column, Dataset, Folds, Options, Roles, Score, cross_validate};

use crate::{methods, spread, table};

#[test]
fn a_score_has_the_closed_form_however_it_is_split() {
    // The errors are 1, 0 and −2. The weighted mean of the targets is 1e12 + 2, and their squared spread is 6.
    let targets = [1.0, 2.0, 4.0, f64::NAN, 9.0].map(|y| y + 1e12);
    let predictions = [2.0, 2.0, 2.0, 0.0, 0.0].map(|y| y + 1e12);
    let weights = [2.0, 1.0, 1.0, 1.0, 0.0];
    for split in 0..=5 {
        let mut score = Score::new(&predictions[..split], &targets[..split], Some(&weights[..split]));
        score.merge(&Score::new(&predictions[split..], &targets[split..], Some(&weights[split..])));
        assert_eq!((score.rows(), score.mse(), score.mae()), (3, 1.5, 1.0));
        assert!(score.r2().abs() < 1e-3, "{}", score.r2());
    }
}

#[test]
fn folds_are_even_and_keep_related_rows_together() {
    let columns = [Column::numeric("g", (0..103).map(|row| f64::from(row % 17))), Column::numeric("y", spread(103, 0))];
    let data = |group: Option<&str>| {
        Dataset::from_table(table(columns.clone()), &Roles { group: group.map(Into::into), ..Roles::default() })
            .unwrap()
    };
    let (folds, random, ordered) =
        (Folds { count: 5, repeats: 2 }, Options::default(), Options { ordered: true, ..Options::default() });
    let sizes = |assigned: &[usize]| {
        (0..5).map(|fold| assigned.iter().filter(|&&other| other == fold).count()).collect::<Vec<_>>()
    };

    let plain = folds.assign(&data(None), &random, 0).unwrap();
    assert_eq!(sizes(&plain), [21, 21, 21, 20, 20]);
    assert_ne!(plain, folds.assign(&data(None), &random, 1).unwrap());
    assert_ne!(plain, folds.assign(&data(None), &Options { seed: 1, ..random.clone() }, 0).unwrap());

    let grouped = folds.assign(&data(Some("g")), &random, 0).unwrap();
    assert!((17..103).all(|row| grouped[row] == grouped[row - 17]));
    assert!(sizes(&grouped).iter().all(|size| (18..=25).contains(size)));

    let runs = [0, 1].map(|repeat| folds.assign(&data(None), &ordered, repeat).unwrap());
    assert!(runs[0].is_sorted() && runs[0] != runs[1] && runs[1].chunk_by(|a, b| a == b).count() == 6);
    let error = Folds { count: 18, repeats: 1 }.assign(&data(Some("g")), &random, 0).unwrap_err();
    assert_eq!(error.to_string(), "cannot split 17 groups into 18 folds");
}

#[test]
fn leaving_one_out_of_a_mean_has_the_closed_form() {
    let y = spread(12, 0);
    let mean = y.iter().sum::<f64>() / 12.0;
    let expected = y.iter().map(|y| ((y - mean) * 12.0 / 11.0).powi(2)).sum::<f64>() / 12.0;
    let data = Dataset::from_table(table([Column::numeric("y", y)]), &Roles::default()).unwrap();
    let result = cross_validate(&data, &methods()[1], Folds { count: 12, repeats: 2 }).unwrap();
    assert_eq!((result.pooled.rows(), result.folds.len()), (24, 24));
    assert!((result.pooled.mse() - expected).abs() < 1e-12);
}
