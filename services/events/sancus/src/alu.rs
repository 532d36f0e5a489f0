//! Results and flags.

pub(crate) const CARRY: u16 = 1;
pub(crate) const ZERO: u16 = 2;
pub(crate) const NEGATIVE: u16 = 4;
pub(crate) const OVERFLOW: u16 = 0x100;
pub(crate) const FLAGS: u16 = CARRY | ZERO | NEGATIVE | OVERFLOW;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Width {
    Byte,
    Word,
}

/// A result, and its flags.
pub(crate) type Outcome = (u16, u16);

impl Width {
    pub fn mask(self) -> u16 {
        if self == Self::Byte { 0xff } else { 0xffff }
    }

    fn sign(self) -> u16 {
        self.mask() ^ self.mask() >> 1
    }

    fn outcome(self, result: u16, carry: bool, overflow: bool) -> Outcome {
        let flags = [
            (carry, CARRY),
            (result == 0, ZERO),
            (result & self.sign() != 0, NEGATIVE),
            (overflow, OVERFLOW),
        ];
        (result, flags.into_iter().filter(|it| it.0).map(|it| it.1).sum())
    }

    pub fn add(self, one: u16, other: u16, carry: bool) -> Outcome {
        let sum = u32::from(one) + u32::from(other) + u32::from(carry);
        let result = one.wrapping_add(other).wrapping_add(carry.into()) & self.mask();
        let overflow = (one ^ result) & (other ^ result) & self.sign() != 0;
        self.outcome(result, sum > self.mask().into(), overflow)
    }

    /// The manual defines it for decimal digits alone, and leaves the overflow flag open.
    pub fn add_decimal(self, one: u16, other: u16, mut carry: bool) -> Outcome {
        let mut result = 0;
        for shift in (0..self.mask().count_ones()).step_by(4) {
            let digit = (one >> shift & 15) + (other >> shift & 15) + u16::from(carry);
            carry = digit > 9;
            result |= ((digit + 6 * u16::from(carry)) & 15) << shift;
        }
        self.outcome(result, carry, false)
    }

    pub fn logical(self, result: u16) -> Outcome {
        self.outcome(result, result != 0, false)
    }

    pub fn exclusive_or(self, one: u16, other: u16) -> Outcome {
        self.outcome(one ^ other, one != other, one & other & self.sign() != 0)
    }

    /// With `top` shifted in, or else the sign.
    pub fn shift_right(self, value: u16, top: Option<bool>) -> Outcome {
        let top = top.map_or(value, |it| self.sign() * u16::from(it)) & self.sign();
        self.outcome(value >> 1 | top, value & 1 != 0, false)
    }
}
