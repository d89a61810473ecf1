//! What a search refuses.

use opticom_adapt::{Coordinate, Effort, Loss, Plan, Problem, ProblemError, Role, fit, fit_with_loss};
use opticom_assemble::Unwatched;
use opticom_grid::Points;

#[test]
fn a_wrong_problem_is_an_error() {
    let (coordinates, plan) = ([Coordinate::line(0)], Plan::new(Effort::Fast, 2, 0));
    let points = Points::new(&[0.0, 1.0], 2);
    let right =
        Problem { coordinates: &coordinates, points, target: &[1.0, 2.0], weights: None, groups: None, sparse: None };
    let without_main = [Coordinate { role: Role::Linear, ..coordinates[0] }];
    let cases = [
        (Problem { points: Points::new(&[], 0), target: &[], ..right }, ProblemError::Lengths),
        (Problem { points: Points::new(&[0.5], 2), ..right }, ProblemError::Lengths),
        (Problem { target: &[1.0; 4], ..right }, ProblemError::Lengths),
        (Problem { weights: Some(&[1.0]), ..right }, ProblemError::Lengths),
        (Problem { coordinates: &without_main, ..right }, ProblemError::Coordinate(0)),
        (
            Problem { points: Points::new(&[0.0, 1.5], 2), ..right },
            ProblemError::Point { row: 1, coordinate: 0, value: 1.5 },
        ),
        (Problem { target: &[1.0, f64::NAN], ..right }, ProblemError::Target(1)),
        (Problem { weights: Some(&[0.0, 1.0]), ..right }, ProblemError::Weight(0)),
        (Problem { groups: Some(&[0, u32::MAX]), ..right }, ProblemError::Group(1)),
    ];
    for (problem, error) in cases {
        assert_eq!(fit(&problem, &plan, &Unwatched).err(), Some(error));
    }
    assert_eq!(fit(&right, &Plan { searches: 0, ..plan }, &Unwatched).err(), Some(ProblemError::Settings));
    assert_eq!(fit_with_loss(&right, Loss::Logistic, &plan, &Unwatched).err(), Some(ProblemError::Target(1)));
}

#[test]
fn the_smallest_problems_are_fitted() {
    let coordinates = [Coordinate::line(3)];
    for (rows, count) in [(1, 0), (1, 1), (2, 1), (3, 0), (3, 1)] {
        for groups in [None, Some(&[7, 7, 7][..rows]), Some(&[0, 5, 9][..rows])] {
            let (coordinates, points) = (&coordinates[..count], Points::new(&[0.0, 1.0, 0.5][..rows * count], rows));
            let problem =
                Problem { coordinates, points, target: &[2.0; 3][..rows], weights: None, groups, sparse: None };
            assert_eq!(fit(&problem, &Plan::new(Effort::Default, rows, 0), &Unwatched).unwrap().offset, 2.0);
        }
    }
}
