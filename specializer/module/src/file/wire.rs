//! Numbers of varying length, and bytes with a length in front.

use super::FileError;

pub(super) type Decoded<T> = Result<T, FileError>;

pub(super) const OUT_OF_RANGE: FileError = FileError::Corrupted("a number is out of range");
const CUT_SHORT: FileError = FileError::Corrupted("an item runs past its section");

#[derive(Default)]
pub(super) struct Writer {
    pub bytes: Vec<u8>,
}

impl Writer {
    /// Seven bits to a byte, lowest first; the top bit says that more follow.
    pub fn number(&mut self, number: impl Into<u128>) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.bytes.push(rest as u8);
    }

    pub fn size(&mut self, size: usize) {
        self.number(size as u64);
    }

    /// 0, -1, 1, -2 and so on become 0, 1, 2, 3.
    pub fn signed(&mut self, number: impl Into<i64>) {
        let number = number.into();
        self.number(((number << 1) ^ (number >> 63)) as u64);
    }

    pub fn blob(&mut self, bytes: impl AsRef<[u8]>) {
        self.size(bytes.as_ref().len());
        self.bytes.extend(bytes.as_ref());
    }
}

pub(super) struct Reader<'a> {
    pub rest: &'a [u8],
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn number<T: TryFrom<u128>>(&mut self) -> Decoded<T> {
        let number = match self.rest {
            [byte @ ..0x80, rest @ ..] => {
                self.rest = rest;
                u128::from(*byte)
            }
            _ => self.long_number()?,
        };
        T::try_from(number).map_err(|_| OUT_OF_RANGE)
    }

    fn long_number(&mut self) -> Decoded<u128> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let Some(&byte) = self.rest.split_off_first() else { return Err(CUT_SHORT) };
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(OUT_OF_RANGE)
    }

    #[inline]
    pub fn signed<T: TryFrom<i64>>(&mut self) -> Decoded<T> {
        let folded: u64 = self.number()?;
        T::try_from((folded >> 1) as i64 ^ -((folded & 1) as i64)).map_err(|_| OUT_OF_RANGE)
    }

    /// A count of things that take a byte or more each, so that a wrong one cannot ask for much memory.
    #[inline]
    pub fn size(&mut self) -> Decoded<usize> {
        let size = self.number()?;
        if size <= self.rest.len() { Ok(size) } else { Err(CUT_SHORT) }
    }

    pub fn blob(&mut self) -> Decoded<&'a [u8]> {
        let size = self.size()?;
        self.rest.split_off(..size).ok_or(CUT_SHORT)
    }

    pub fn text(&mut self) -> Decoded<&'a str> {
        str::from_utf8(self.blob()?).map_err(|_| FileError::Corrupted("a name is not UTF-8"))
    }

    pub fn list<T, C: FromIterator<T>>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Decoded<T>,
    ) -> Decoded<C> {
        (0..self.size()?).map(|_| item(self)).collect()
    }

    pub fn finish(self) -> Decoded<()> {
        if self.rest.is_empty() {
            Ok(())
        } else {
            Err(FileError::Corrupted("an item is followed by stray bytes"))
        }
    }
}
