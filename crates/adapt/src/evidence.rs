//! What a trial's held-out values `v` say about it, given the held-out residual `r`.

use opticom_grid::simd::{dot, vectorised};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Evidence {
    /// The best multiple of the trial, `v·r / v·v`. It is near 1 when the trial's λ is right.
    pub slope: f64,
    /// The drop in squared error from adding that multiple, or zero if it is negative.
    pub gain: f64,
    /// The slope over its standard error, which allows for uneven noise, leverage and related rows.
    pub significance: f64,
}

impl Evidence {
    /// `groups` gives each row's group, and the number of groups.
    pub fn of(values: &[f32], residual: &[f32], groups: Option<(&[u32], usize)>) -> Self {
        vectorised(
            #[inline(always)]
            || {
                let (agreement, size) = (dot(values, residual), dot(values, values));
                if !(agreement > 0.0 && size > 1e-30) {
                    return Self::default();
                }
                let (slope, per_size) = (agreement / size, size.recip());
                // The jackknife: leaving out a unit changes the slope by `(v·r − slope v·v) / (size − v·v)`.
                let change = |vr: f32, vv: f32| (vr - slope * vv) * per_size / (1.001 - vv * per_size);
                let variance = match groups {
                    None => sum_of_squares(values, residual, |v, r| change(v * r, v * v)),
                    Some((groups, count)) => {
                        let (mut vr, mut vv) = (vec![0.0; count], vec![0.0; count]);
                        for ((&group, v), r) in groups.iter().zip(values).zip(residual) {
                            vr[group as usize] += v * r;
                            vv[group as usize] += v * v;
                        }
                        sum_of_squares(&vr, &vv, change)
                    }
                };
                let (slope, error) = (f64::from(slope), f64::from(variance).sqrt());
                Self { slope, gain: slope * f64::from(agreement), significance: slope / (error + 1e-30) }
            },
        )
    }
}

/// `Σ f(aᵢ, bᵢ)²`, in sixteen running sums so that it vectorises.
#[inline(always)]
fn sum_of_squares(a: &[f32], b: &[f32], f: impl Fn(f32, f32) -> f32) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let mut sums = [0.0; 16];
    for (a, b) in a.iter().zip(b) {
        for i in 0..16 {
            sums[i] += f(a[i], b[i]).powi(2);
        }
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| f(a, b).powi(2))).sum()
}
