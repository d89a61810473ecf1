//! Lanes of numbers, and run-time dispatch to the widest vector instructions.
//!
//! Kernels are plain loops that the compiler vectorises once for each instruction set. No multiplication is fused with
//! an addition and no sum is reordered, so every instruction set gives the same bits.

use std::fmt::Debug;
use std::ops::{Add, AddAssign, Div, Mul, Sub, SubAssign};

/// Runs `kernel` compiled for the best instructions that this processor has.
///
/// Only inlined code is recompiled: mark the closure, and all that it calls in its loops, `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}

/// Call this in a loop whose body already fills a vector. It emits no instruction, but keeps the compiler from
/// vectorising across the iterations too, which it would do with slow gathers and shuffles.
#[inline(always)]
pub fn keep_iterations_apart() {
    std::hint::black_box(());
}

/// One number for each of several right-hand sides, with element-wise arithmetic.
pub trait Lanes:
    Copy
    + Debug
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
{
    /// The type of one lane.
    type Real: Real;
    /// The number of lanes.
    const COUNT: usize;
    /// Zero in every lane.
    const ZERO: Self;

    /// Builds the lanes one by one.
    fn from_fn(lane: impl FnMut(usize) -> Self::Real) -> Self;

    /// One lane.
    fn lane(&self, index: usize) -> Self::Real;

    /// The same number in every lane.
    #[inline(always)]
    fn splat(value: Self::Real) -> Self {
        Self::from_fn(|_| value)
    }

    /// Every lane times `factor`.
    #[inline(always)]
    fn scale(self, factor: Self::Real) -> Self {
        self * Self::splat(factor)
    }

    /// `self / divisor` where the divisor is positive, and zero elsewhere.
    #[inline(always)]
    fn over_positive(self, divisor: Self) -> Self {
        let (quotient, zero) = (self / divisor, Self::Real::ZERO);
        Self::from_fn(|i| if divisor.lane(i) > zero { quotient.lane(i) } else { zero })
    }
}

/// `f32` or `f64`: a single lane.
pub trait Real: Lanes<Real = Self> + PartialOrd {
    /// One.
    const ONE: Self;

    /// The nearest value.
    fn from_f64(value: f64) -> Self;

    /// The same value, widened.
    fn to_f64(self) -> f64;

    /// Whether this is NaN.
    fn is_missing(self) -> bool;

    /// The integer part, clamped to `0..=last`, as an index and as a number. NaN gives `last`, which is below 2²³.
    fn floor_within(self, last: u32) -> (u32, Self);
}

macro_rules! real {
    ($real:ty) => {
        impl Lanes for $real {
            type Real = $real;
            const COUNT: usize = 1;
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn from_fn(mut lane: impl FnMut(usize) -> Self) -> Self {
                lane(0)
            }

            #[inline(always)]
            fn lane(&self, _: usize) -> Self {
                *self
            }
        }

        impl Real for $real {
            const ONE: Self = 1.0;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $real
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn is_missing(self) -> bool {
                self.is_nan()
            }

            #[inline(always)]
            fn floor_within(self, last: u32) -> (u32, Self) {
                let last = (last & 0x7f_ffff) as i32 as $real;
                let below = if self < last { self } else { last };
                let inside = if below > 0.0 { below } else { 0.0 };
                // SAFETY: `inside` is finite and in 0..2²³. The saturating cast would not vectorise.
                let index = unsafe { inside.to_int_unchecked::<i32>() };
                (index as u32, index as $real)
            }
        }
    };
}
real!(f32);
real!(f64);

/// Eight single-precision lanes: one AVX register, or two NEON registers.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C, align(32))]
pub struct F32x8(pub [f32; 8]);

impl Lanes for F32x8 {
    type Real = f32;
    const COUNT: usize = 8;
    const ZERO: Self = Self([0.0; 8]);

    #[inline(always)]
    fn from_fn(mut lane: impl FnMut(usize) -> f32) -> Self {
        Self([lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)])
    }

    #[inline(always)]
    fn lane(&self, index: usize) -> f32 {
        self.0[index]
    }
}

macro_rules! element_wise {
    ($operator:ident, $method:ident $(, $assigning:ident, $assign:ident)?) => {
        impl $operator for F32x8 {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_fn(#[inline(always)] |i| self.0[i].$method(other.0[i]))
            }
        }
        $(impl $assigning for F32x8 {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        })?
    };
}
element_wise!(Add, add, AddAssign, add_assign);
element_wise!(Sub, sub, SubAssign, sub_assign);
element_wise!(Mul, mul);
element_wise!(Div, div);

/// `Σ aᵢ·bᵢ` in each lane. Eight running sums hide the latency of the additions and let single lanes vectorise.
#[inline(always)]
pub fn dot<L: Lanes>(a: &[L], b: &[L]) -> L {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut sums = [L::ZERO; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for i in 0..8 {
            sums[i] += a[i] * b[i];
        }
    }
    let mut total = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += a * b;
    }
    total
}
