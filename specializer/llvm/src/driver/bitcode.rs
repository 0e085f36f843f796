//! Reads just enough of LLVM's bitstream to find a module's target. Given any other target, clang would
//! replace the module's data layout.

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
const MODULE_BLOCK: u64 = 8;
const TRIPLE_RECORD: u64 = 2;

pub(super) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// LLVM writes the triple as a plain record, before any abbreviated record of the module's block.
pub(super) fn triple(mut bytes: &[u8]) -> Option<String> {
    if bytes.starts_with(WRAPPER_MAGIC) {
        let offset = u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?);
        bytes = bytes.get(offset as usize..)?;
    }
    let mut bits = Bits { bytes: bytes.strip_prefix(MAGIC)?, position: 0 };
    let mut code_width = 2;
    loop {
        match bits.fixed(code_width)? {
            ENTER_BLOCK => {
                let (block, width) = (bits.variable(8)?, bits.variable(4)?);
                bits.position = bits.position.next_multiple_of(32);
                let words = bits.fixed(32)?;
                if block == MODULE_BLOCK {
                    code_width = Some(width).filter(|width| (2..=32).contains(width))?;
                } else {
                    bits.position += 32 * words;
                }
            }
            DEFINE_ABBREVIATION => bits.skip_abbreviation()?,
            PLAIN_RECORD => {
                let (record, length) = (bits.variable(6)?, bits.variable(6)?);
                let text: Option<String> =
                    (0..length).map(|_| Some(char::from(bits.variable(6)? as u8))).collect();
                if record == TRIPLE_RECORD {
                    return text;
                }
            }
            _ => return None,
        }
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: u64,
}

impl Bits<'_> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        let mut value = 0;
        for place in 0..width {
            let byte = self.bytes.get(usize::try_from(self.position / 8).ok()?)?;
            value |= u64::from(byte >> (self.position % 8) & 1) << place;
            self.position += 1;
        }
        Some(value)
    }

    /// Chunks of `width` bits, whose top bit says that another follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for place in (0..u64::BITS).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more) << place;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }

    fn skip_abbreviation(&mut self) -> Option<()> {
        const ENCODINGS_WITH_A_WIDTH: [u64; 2] = [1, 2];
        for _ in 0..self.variable(5)? {
            if self.fixed(1)? == 1 {
                self.variable(8)?;
            } else if ENCODINGS_WITH_A_WIDTH.contains(&self.fixed(3)?) {
                self.variable(5)?;
            }
        }
        Some(())
    }
}
