//! The `.mill` file. `docs/module-format.md` specifies it.
//!
//! No number in a file comes from the order of an enum: ops, types and the like are spelt out once, in a
//! table of words, and referred to by their place in that table.

mod container;
mod decode;
mod encode;
mod signatures;
pub mod source;
mod wire;

use std::sync::{Arc, OnceLock};

use cranelift_entity::PrimaryMap;

pub use self::container::{Section, VERSION};
use self::signatures::Signatures;
use self::source::{Heading, Source};
use self::wire::{Reader, Writer};
use crate::interface::{Interface, Records};
use crate::limits::{Tally, TooLarge};
use crate::symbols::Hook;
use crate::{Definition, Module, Symbol, SymbolData, VerifyError, genasm, verify};

const WORDS: &str = "words";
const STRINGS: &str = "strings";
const SYMBOLS: &str = "symbols";
const HOOKS: &str = "hooks";
const SIGNATURES: &str = "signatures";
const IMAGE: &str = "image";

/// The messages read on from a file's name and a colon.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    #[error("this is {0}, not a load module; make one with `millsim cc`")]
    Foreign(&'static str),
    #[error(
        "this is a text file, not a load module\n  a source goes by its name: .c, .rs, .ll, .gen for genAsm, or .con for conAsm"
    )]
    Text,
    #[error("the load module is truncated after {found} bytes; copy or build it again")]
    Truncated { found: usize },
    #[error("the load module is corrupted ({0}); copy or build it again")]
    Corrupted(&'static str),
    #[error("the load module is from a newer millsim (format {0}; this one reads {VERSION}); update millsim")]
    Newer(u32),
    #[error("the load module is from a newer millsim, as this one does not know `{0}`; update millsim")]
    UnknownWord(Arc<str>),
    #[error("the load module is not valid: {0}")]
    Invalid(#[from] VerifyError),
    #[error(transparent)]
    TooLarge(#[from] TooLarge),
}

/// What a stored image was made for. It may be used only if all three are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageKey<'a> {
    pub member: &'a str,
    /// Of all that decides the image besides the module: the member's content and the options.
    pub hash: &'a str,
    pub tool_version: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredImage<'a> {
    pub key: ImageKey<'a>,
    /// Opaque here, and not to be trusted by whoever decodes them.
    pub bytes: &'a [u8],
}

/// Whether the bytes start as a load module does.
pub fn is_module(bytes: &[u8]) -> bool {
    bytes.starts_with(container::MAGIC)
}

/// The same module always gives the same bytes.
pub fn write(module: &Module) -> Vec<u8> {
    write_with(module, &[])
}

/// Adds sections that this crate does not interpret.
pub fn write_with(module: &Module, extra: &[Section]) -> Vec<u8> {
    let signatures = Some((SIGNATURES, genasm::print_interfaces(module).into_bytes()));
    let signatures = signatures.filter(|(_, text)| !text.is_empty());
    let own: Vec<_> = encode::sections(module).into_iter().chain(signatures).collect();
    container::pack(own.iter().map(|(name, bytes)| Section { name, bytes }).chain(extra.iter().copied()), &[])
}

/// Decodes and verifies a whole module.
pub fn read(bytes: &[u8]) -> Result<Module, FileError> {
    File::open(bytes)?.module()
}

/// A file whose checksum is right and whose symbols are listed. Definitions are decoded when asked for.
pub struct File<'a> {
    sections: Vec<Section<'a>>,
    tables: decode::Tables,
    symbols: PrimaryMap<Symbol, (Heading<'a>, &'a [u8])>,
    constructors: Vec<Hook>,
    destructors: Vec<Hook>,
    images: Vec<StoredImage<'a>>,
    signature_text: &'a [u8],
    /// `None` if their section is not valid.
    signatures: OnceLock<Option<Signatures>>,
}

impl<'a> File<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, FileError> {
        let sections = container::unpack(bytes)?;
        let required = |name| {
            let found = sections.iter().find(|section| section.name == name);
            found.map(|section| section.bytes).ok_or(FileError::Corrupted("a section is missing"))
        };
        let tables = decode::Tables::new(required(WORDS)?, required(STRINGS)?)?;
        let symbols = tables.symbols(required(SYMBOLS)?)?;
        let [constructors, destructors] = decode::hooks(required(HOOKS)?, symbols.len())?;
        let images = sections.iter().filter(|section| section.name == IMAGE);
        // Images are a cache, so the module is as good without one that cannot be read.
        let images = images.filter_map(|section| StoredImage::decode(section.bytes).ok()).collect();
        let (signature_text, signatures) = (required(SIGNATURES).unwrap_or_default(), OnceLock::new());
        Ok(Self { sections, tables, symbols, constructors, destructors, images, signature_text, signatures })
    }

    pub fn module(&self) -> Result<Module, FileError> {
        let mut tally = Tally::default();
        let symbols = self.symbols.iter().map(|(symbol, &(Heading { name, linkage, .. }, _))| {
            let interface = self.interface(symbol)?;
            Ok(SymbolData { interface, ..SymbolData::new(name, linkage, self.decode(symbol, &mut tally)?) })
        });
        let module = Module {
            symbols: symbols.collect::<Result<_, FileError>>()?,
            constructors: self.constructors.clone(),
            destructors: self.destructors.clone(),
            records: self.records()?.clone(),
        };
        verify::across_symbols(&module)?;
        Ok(module)
    }

    fn decode(&self, symbol: Symbol, tally: &mut Tally) -> Result<Definition, FileError> {
        let (heading, bytes) = self.symbols[symbol];
        let definition = self.tables.definition(heading.kind, bytes, tally)?;
        verify::definition(symbol, heading.name, &definition, self.symbols.len())?;
        Ok(definition)
    }

    fn signatures(&self) -> Result<&Signatures, FileError> {
        let index = self.signatures.get_or_init(|| Signatures::index(self.signature_text));
        index.as_ref().ok_or(signatures::UNREADABLE)
    }

    /// Every section, in the file's order, whether this version knows it or not.
    pub fn sections(&self) -> &[Section<'a>] {
        &self.sections
    }

    pub fn images(&self) -> &[StoredImage<'a>] {
        &self.images
    }

    pub fn image(&self, key: ImageKey) -> Option<&'a [u8]> {
        self.images.iter().find(|image| image.key == key).map(|image| image.bytes)
    }

    /// The file with this image in place of any for a member of the same name. All else is kept.
    pub fn with_image(&self, image: StoredImage) -> Vec<u8> {
        let is_replaced = |section: &Section| {
            section.name == IMAGE
                && StoredImage::decode(section.bytes).is_ok_and(|old| old.key.member == image.key.member)
        };
        let bytes = image.heading();
        let kept = self.sections.iter().copied().filter(|section| !is_replaced(section));
        container::pack(kept.chain([Section { name: IMAGE, bytes: &bytes }]), image.bytes)
    }
}

impl Source for File<'_> {
    fn symbol_count(&self) -> usize {
        self.symbols.len()
    }

    fn heading(&self, symbol: Symbol) -> Heading<'_> {
        self.symbols[symbol].0
    }

    fn definition(&self, symbol: Symbol) -> Result<Definition, FileError> {
        self.decode(symbol, &mut Tally::default())
    }

    fn interface(&self, symbol: Symbol) -> Result<Option<Interface>, FileError> {
        self.signatures()?.interface(self.signature_text, self.heading(symbol).name)
    }

    fn records(&self) -> Result<&Records, FileError> {
        Ok(&self.signatures()?.records)
    }

    fn constructors(&self) -> &[Hook] {
        &self.constructors
    }

    fn destructors(&self) -> &[Hook] {
        &self.destructors
    }
}

impl<'a> StoredImage<'a> {
    /// All of its section that comes before its own bytes.
    fn heading(&self) -> Vec<u8> {
        let mut writer = Writer::default();
        let ImageKey { member, hash, tool_version } = self.key;
        for field in [member.as_bytes(), hash.as_bytes(), tool_version.as_bytes()] {
            writer.blob(field);
        }
        writer.size(self.bytes.len());
        writer.bytes
    }

    fn decode(bytes: &'a [u8]) -> Result<Self, FileError> {
        let mut reader = Reader { rest: bytes };
        let key = ImageKey { member: reader.text()?, hash: reader.text()?, tool_version: reader.text()? };
        Ok(Self { key, bytes: reader.blob()? })
    }
}
