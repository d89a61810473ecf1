//! The two cubic splines that every ridge combines, on four cells around zero.
//!
//! The first is `t − t³/6` near zero and levels off. The second is `t²/2` near zero and then straight. Ridges that only
//! use the middle, and leave the t to the linear part, are cubic polynomials for some way beyond the rows.

pub(crate) const SHAPES: usize = 2;
/// The knot of [`PROFILES`] that lies at zero.
pub(crate) const CENTRE: f64 = 2.0;
/// Their B-spline coefficients.
pub(crate) const PROFILES: [[f64; 7]; SHAPES] = [
    [-1.0, -1.0, -1.0, 0.0, 1.0, 1.0, 1.0],
    [10.0 / 3.0, 11.0 / 6.0, 1.0 / 3.0, -1.0 / 6.0, 1.0 / 3.0, 11.0 / 6.0, 10.0 / 3.0],
];

/// Their values and their derivatives, without a look-up, so that several ridges share a vector.
#[inline(always)]
pub(crate) fn shapes(t: f64) -> [[f64; SHAPES]; 2] {
    let (a, sixth) = (t.abs(), 1.0 / 6.0);
    let left = |knot: f64| if a < knot { knot - a } else { 0.0 };
    let (near, far) = (left(1.0), left(2.0));
    let (near_square, far_square) = (near * near, far * far);
    let (near_cube, far_cube) = (sixth * near_square * near, sixth * far_square * far);
    [
        [(1.0 - far_cube + 2.0 * near_cube).copysign(t), 1.5 * a - 7.0 * sixth + far_cube - near_cube],
        [0.5 * far_square - near_square, (1.5 - 0.5 * (far_square - near_square)).copysign(t)],
    ]
}

#[test]
fn the_closed_forms_are_the_splines() {
    for t in (-30..=30).map(|step| f64::from(step) / 10.0) {
        for (shape, profile) in PROFILES.iter().enumerate() {
            let [value, slope] = opticom_grid::Ridge::spline(profile, t + CENTRE);
            assert!((value - shapes(t)[0][shape]).abs() + (slope - shapes(t)[1][shape]).abs() < 1e-13, "{t}");
        }
    }
}
