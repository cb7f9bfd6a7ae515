//! The numbers inside a control sequence: `;` parts its parameters, and `:` the fields of one.

/// A missing number reads as 0, and one that is too large as the largest.
pub fn number(digits: &[u8]) -> u32 {
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    digits.fold(0, |sum, digit| sum.saturating_mul(10).saturating_add(u32::from(digit - b'0')))
}

#[derive(Clone, Copy)]
pub struct Params<'a>(pub &'a [u8]);

impl<'a> Params<'a> {
    pub fn parts(self) -> impl Iterator<Item = &'a [u8]> {
        self.0.split(|&byte| byte == b';')
    }

    pub fn numbers(self) -> impl Iterator<Item = u16> {
        self.parts().map(|part| number(part).try_into().unwrap_or(u16::MAX))
    }

    pub fn get(self, index: usize) -> u16 {
        self.numbers().nth(index).unwrap_or(0)
    }

    /// A count, or a place counted from 1: here 0 means 1.
    pub fn count(self, index: usize) -> u16 {
        self.get(index).max(1)
    }
}

pub fn fields(part: &[u8]) -> impl Iterator<Item = u32> + Clone {
    part.split(|&byte| byte == b':').map(number)
}

/// Appends a number, several times faster than `write!`.
pub fn push_number(out: &mut String, number: u32) {
    if number >= 10 {
        push_number(out, number / 10);
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}
