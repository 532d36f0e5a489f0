//! A condition that must stay secret.

use core::ops::{BitAnd, BitOr, BitXor, Not};

use crate::{Conditional, mask};

#[cfg(feature = "audit")]
static AUDITOR: std::sync::OnceLock<fn(Choice) -> Choice> = std::sync::OnceLock::new();

/// A secret truth value. Making and combining them leaks nothing.
///
/// It can steer a [`Conditional`] move or swap. It cannot be branched on:
///
/// ```compile_fail,E0308
/// if samovar_oblivious::Choice::less(1, 2) {}
/// ```
///
/// Nor can it be compared or printed:
///
/// ```compile_fail,E0277
/// println!("{:?}", samovar_oblivious::Choice::less(1, 2));
/// ```
#[derive(Clone, Copy)]
#[must_use]
#[repr(transparent)]
pub struct Choice(u64);

impl Choice {
    /// The condition that never holds.
    pub const FALSE: Self = Self(0);

    /// The condition that always holds.
    pub const TRUE: Self = Self(u64::MAX);

    /// Returns the secret condition `a < b`. It leaks nothing.
    #[inline(always)]
    pub fn less(a: u64, b: u64) -> Self {
        Self(mask::less(a, b))
    }

    /// Returns the secret condition `a == b`. It leaks nothing.
    #[inline(always)]
    pub fn equal(a: u64, b: u64) -> Self {
        Self::less(a ^ b, 1)
    }

    /// Returns `then` if the condition holds, and `otherwise` if it does not. It leaks nothing.
    #[inline(always)]
    #[must_use]
    pub fn select<T: Conditional>(self, then: T, mut otherwise: T) -> T {
        otherwise.move_if(&then, self);
        otherwise
    }

    /// Turns the secret condition into an ordinary `bool`. **This leaks the condition**, so say at
    /// each use why that is harmless.
    #[inline]
    #[must_use]
    pub fn declassify(self) -> bool {
        #[cfg(feature = "audit")]
        if let Some(auditor) = AUDITOR.get() {
            return auditor(self).0 != 0;
        }
        self.0 != 0
    }

    /// Passes each condition that is [declassified](Self::declassify) from now on through
    /// `auditor`, which can tell a taint tracker so. Only a program's first call counts.
    #[cfg(feature = "audit")]
    pub fn audit(auditor: fn(Self) -> Self) {
        AUDITOR.get_or_init(|| auditor);
    }

    /// All ones if the condition holds, else zero.
    #[inline(always)]
    pub(crate) fn mask(self) -> u64 {
        self.0
    }
}

impl From<bool> for Choice {
    /// Turns a `bool` into a secret condition. The conversion leaks nothing, but the code that
    /// computed the `bool` may have branched.
    #[inline(always)]
    fn from(condition: bool) -> Self {
        Self::less(0, u64::from(condition))
    }
}

impl Not for Choice {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Choice {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }
    )*};
}

operators!(BitAnd bitand, BitOr bitor, BitXor bitxor);
