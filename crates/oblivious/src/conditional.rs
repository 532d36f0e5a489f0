//! Moves and swaps that read and write the same memory whether or not they happen.

use crate::Choice;

/// A value that can be moved or swapped under a secret condition.
///
/// The trait is implemented for unsigned integers and for arrays of any implementor. Arrays, unlike
/// slices, cannot differ in length. For a struct, forward each method to every field.
pub trait Conditional {
    /// Copies `source` over `self` if `choice` holds. It leaks only the two addresses.
    fn move_if(&mut self, source: &Self, choice: Choice);

    /// Exchanges `self` and `other` if `choice` holds. It leaks only the two addresses.
    fn swap_if(&mut self, other: &mut Self, choice: Choice);
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        #[allow(clippy::cast_possible_truncation, reason = "every bit of a mask is the same")]
        impl Conditional for $integer {
            #[inline(always)]
            fn move_if(&mut self, source: &Self, choice: Choice) {
                *self ^= (*self ^ *source) & choice.mask() as Self;
            }

            #[inline(always)]
            fn swap_if(&mut self, other: &mut Self, choice: Choice) {
                let difference = (*self ^ *other) & choice.mask() as Self;
                *self ^= difference;
                *other ^= difference;
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize);

impl<T: Conditional, const N: usize> Conditional for [T; N] {
    #[inline]
    fn move_if(&mut self, source: &Self, choice: Choice) {
        for (to, from) in self.iter_mut().zip(source) {
            to.move_if(from, choice);
        }
    }

    #[inline]
    fn swap_if(&mut self, other: &mut Self, choice: Choice) {
        for (a, b) in self.iter_mut().zip(other) {
            a.swap_if(b, choice);
        }
    }
}

/// Writes `from` over `to` if `choice` holds, and zeros otherwise, up to the length of the shorter
/// slice. It leaks only the slices' addresses and lengths.
#[inline]
pub fn copy_or_clear(to: &mut [u8], from: &[u8], choice: Choice) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = choice.select(from, 0));
}
