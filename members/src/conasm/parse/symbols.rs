//! The names of routines, data and EBBs. They are collected first, so that text can use them before it
//! defines them.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::ENTRY_NAME;
use crate::data::DatumId;
use crate::program::{EbbId, Label, RoutineId};
use crate::text::lex::{Kind, Span, Token};
use crate::text::{Cursor, Parsed};

/// The tracker keeps a few belts for each EBB of a routine.
const EBBS_LIMIT: usize = 250_000;

#[derive(Default)]
pub(super) struct Symbols {
    globals: FxHashMap<String, Label>,
    /// Each routine's EBBs, in order.
    ebbs: PrimaryMap<RoutineId, FxHashMap<String, EbbId>>,
    /// With where each is first used.
    undefined: Vec<(String, Span)>,
}

/// Whether the token can be the last before a statement of a routine.
fn ends_statement(token: &Token) -> bool {
    matches!(token.text, "{" | ";" | "]" | ":")
}

impl Symbols {
    /// Skims the text. Whatever is malformed is left for the parser to report.
    pub fn outline(mut cursor: Cursor) -> Parsed<Self> {
        let mut symbols = Self::default();
        let (mut data, mut routine, mut has_code) = (0, None, false);
        let (mut braces, mut brackets) = (0, 0);
        while cursor.peek().kind != Kind::End {
            let (before, token) = (cursor.advance(), cursor.peek());
            match before.text {
                "{" => braces += 1,
                "}" => braces -= 1,
                "(" | "[" => brackets += 1,
                ")" | "]" => brackets -= 1,
                _ => {}
            }
            if braces == 0 && token.kind == Kind::Symbol {
                routine = (before.text == "routine").then(|| symbols.ebbs.push(FxHashMap::default()));
                has_code = false;
                let label =
                    routine.map_or(Label::Data(DatumId::from_u32(data)), |id| Label::Code(id, EbbId::ENTRY));
                data += u32::from(routine.is_none());
                if symbols.globals.insert(cursor.name(token)?.into(), label).is_some() {
                    return Err(cursor.error(token.span(), format!("`{}` is defined twice", token.text)));
                }
            } else if let Some(id) =
                routine.filter(|_| braces == 1 && brackets == 0 && ends_statement(&before))
            {
                let ebbs = &mut symbols.ebbs[id];
                if cursor.is_at_label() {
                    if ebbs.len() == EBBS_LIMIT {
                        let message = format!("a routine can have at most {EBBS_LIMIT} EBBs");
                        return Err(cursor.error(token.span(), message));
                    }
                    let ebb = EbbId::from_u32(ebbs.len() as u32);
                    if ebbs.insert(cursor.name(token)?.into(), ebb).is_some() {
                        return Err(cursor.error(
                            token.span(),
                            format!("this routine already has an EBB `{}`", token.text),
                        ));
                    }
                } else if !has_code && !matches!(token.text, "source" | ";") {
                    ebbs.insert(ENTRY_NAME.into(), EbbId::ENTRY);
                }
                has_code = !ebbs.is_empty();
            }
        }
        Ok(symbols)
    }

    pub fn into_undefined(self) -> Vec<(String, Span)> {
        self.undefined
    }

    /// `@name`, `@routine:ebb`, or within a routine one of its EBBs.
    pub fn label(&mut self, cursor: &mut Cursor, within: Option<RoutineId>) -> Parsed<Label> {
        if let Some(routine) = within.filter(|_| cursor.peek().kind != Kind::Symbol) {
            return self.ebb(cursor, routine);
        }
        let token = cursor.take(Kind::Symbol, "a name such as `@table`")?;
        let name = cursor.name(token)?;
        let label = self.globals.get(&*name).copied().unwrap_or_else(|| {
            let id = RoutineId::from_u32((self.ebbs.len() + self.undefined.len()) as u32);
            self.undefined.push((name.to_string(), token.span()));
            *self.globals.entry(name.into()).or_insert(Label::Code(id, EbbId::ENTRY))
        });
        match label {
            _ if !cursor.eat(":") => Ok(label),
            Label::Code(routine, _) if self.ebbs.is_valid(routine) => self.ebb(cursor, routine),
            _ => Err(cursor.error(
                token.span(),
                format!("`{}` is not a routine of this file, so it has no labels", token.text),
            )),
        }
    }

    fn ebb(&self, cursor: &mut Cursor, routine: RoutineId) -> Parsed<Label> {
        let token = cursor.take_plain_name("a label")?;
        let (name, ebbs) = (cursor.name(token)?, self.ebbs.get(routine));
        ebbs.and_then(|ebbs| ebbs.get(&*name)).map(|&ebb| Label::Code(routine, ebb)).ok_or_else(|| {
            let error = cursor.error(token.span(), format!("the routine has no EBB `{name}`"));
            if self.globals.contains_key(&*name) {
                return error.advice(format!("did you mean `@{name}`?"));
            }
            error.suggest(&name, ebbs.into_iter().flat_map(|ebbs| ebbs.keys()).map(String::as_str))
        })
    }
}
