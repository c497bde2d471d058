//! The scopes around a place, and the signatures of what they hold.

use cuf_base::workspace::Db;
use cuf_c::builtins::{self, Builtin};
use cuf_c::hir::{Execution, FunctionId, Genericity, Program, ScopeId, Symbol};
use cuf_c::types::{Type, TypeId};
use cuf_syntax::Span;
use cuf_syntax::preprocess::Preprocessed;

use super::call_context::open_calls;
use super::marker::Reader;
use super::{completion, innermost, name, type_of};
use crate::ide::completion::Completion;
use crate::ide::doc_comment;
use crate::ide::frontend::{Handle, Scope};
use crate::ide::signature::{Argument, CallSite, Signature};

pub(super) struct CScope<'db> {
    pub db: &'db dyn Db,
    pub program: &'db Program,
    pub place: Span,
    preprocessed: &'db Preprocessed,
    /// The file's comes first.
    pub scopes: Vec<ScopeId>,
}

impl<'db> CScope<'db> {
    pub(super) fn at(
        db: &'db dyn Db,
        program: &'db Program,
        preprocessed: &'db Preprocessed,
        place: Span,
    ) -> CScope<'db> {
        let holds = |span: &Span| {
            span.file == place.file && span.range.contains_inclusive(place.range.start())
        };
        let around = program
            .scopes
            .iter()
            .filter_map(|(id, it)| Some((id, it.spans.iter().find(|it| holds(it))?.range.len())));
        let innermost =
            around.min_by_key(|&(id, length)| (length, std::cmp::Reverse(id))).map(|(id, _)| id);
        let innermost = innermost.or(program.scopes.iter().next().map(|(id, _)| id));
        let mut scopes: Vec<_> =
            std::iter::successors(innermost, |&it| program.scopes[it].parent).collect();
        scopes.reverse();
        CScope { db, program, place, preprocessed, scopes }
    }

    /// Where the function around the place runs, if there is one.
    pub(super) fn execution(&self) -> Option<Execution> {
        let holds = |span: Span| {
            span.file == self.place.file && span.range.contains_inclusive(self.place.range.start())
        };
        self.program
            .functions
            .values()
            .find(|it| it.body.is_some() && holds(it.span))
            .map(|it| it.execution)
    }

    /// The fields and methods of a struct, with those of its anonymous members.
    pub(super) fn members(&self, ty: TypeId) -> Vec<Symbol> {
        let Type::Record(id) = self.program.types[innermost(self.program, ty)] else {
            return Vec::new();
        };
        let record = &self.program.records[id];
        let fields = record.fields.iter().zip(0..).flat_map(|(field, position)| {
            match self.program.types[field.ty.ty] {
                Type::Record(inner)
                    if field.is_base || field.name.text.is_empty() && inner > id =>
                {
                    self.members(field.ty.ty)
                }
                _ => vec![Symbol::Field(id, position)],
            }
        });
        fields.chain(record.methods.iter().copied().map(Symbol::Function)).collect()
    }

    fn of_function(&self, id: FunctionId) -> Signature {
        let (program, function) = (self.program, &self.program.functions[id]);
        let parameters = function.parameters.iter().map(|&it| &program.variables[it]);
        let parameters = parameters.map(|it| {
            (it.name.text.to_string(), program.declaration_text(it.ty, &it.name.text), None)
        });
        let rest = function.variadic.then(|| (String::new(), "...".to_owned(), None));
        let open = format!(
            "{}(",
            program.declaration_text(function.result.unqualified(), &function.name.text)
        );
        let signature = Signature::new(&open, parameters.chain(rest), ")");
        Signature {
            doc: doc_comment::of(self.db, super::describe::first_line(function.span)),
            handle: Some(Handle::C(Symbol::Function(id))),
            ..signature
        }
    }

    fn of_builtin(&self, builtin: &Builtin) -> Vec<Signature> {
        let available = builtin
            .signatures()
            .filter(|(_, availability)| availability.holds_in(self.program.dialect));
        let signatures = available.filter_map(|(text, _)| {
            let (open, parameters) = text.strip_suffix(')')?.split_once('(')?;
            Some(Signature {
                doc: Some(builtin.doc.to_owned()),
                ..from_words(open, parameters.split(','))
            })
        });
        signatures.collect()
    }
}

fn from_words<'a>(head: &str, parameters: impl Iterator<Item = &'a str>) -> Signature {
    let parameters = parameters.map(str::trim).filter(|it| !it.is_empty());
    Signature::new(
        &format!("{head}("),
        parameters.map(|it| (String::new(), it.to_owned(), None)),
        ")",
    )
}

impl Scope for CScope<'_> {
    fn lookup(&self, wanted: &str) -> Option<(Handle, usize)> {
        self.scopes.iter().enumerate().rev().find_map(|(depth, &scope)| {
            let symbol = self.program.scopes[scope]
                .symbols
                .iter()
                .rfind(|&&it| name(self.program, it) == wanted)?;
            Some((Handle::C(*symbol), depth))
        })
    }

    fn member(&self, base: Handle, wanted: &str) -> Option<Handle> {
        let Handle::C(base) = base else { return None };
        self.members(type_of(self.program, base)?)
            .into_iter()
            .find(|&it| name(self.program, it) == wanted)
            .map(Handle::C)
    }

    fn completions(&self, statement: &str) -> Vec<Completion> {
        completion::complete(self, statement)
    }

    fn call_at_end_of(&self, statement: &str) -> Option<CallSite> {
        let reader = Reader {
            is_cpp: !self.program.dialect.is_opencl(),
            kind_of: &|name| completion::name_kind(self, name),
        };
        open_calls(&reader, statement).into_iter().find_map(|call| {
            let names: Vec<_> = call.names.iter().map(String::as_str).collect();
            let (called, base) = names.split_last()?;
            let signatures = match call.is_chevrons {
                true => vec![Signature::of_chevrons(called)],
                false => self.signatures(base, called),
            };
            CallSite::new(
                signatures,
                Argument { position: call.position, keyword: None },
                call.name_end,
            )
        })
    }
}

impl CScope<'_> {
    /// The ways to call a name, which is a member if `base` names an object.
    fn signatures(&self, base: &[&str], called: &str) -> Vec<Signature> {
        let defined = self.preprocessed.definitions.iter().rfind(|it| it.name == called);
        if let Some(parameters) = defined.and_then(|it| it.parameters.as_ref()) {
            return vec![from_words(
                called,
                parameters.iter().map(|it| if it == "__VA_ARGS__" { "..." } else { it }),
            )];
        }
        let candidates = match self.resolve(base) {
            Some(Handle::C(base)) => {
                type_of(self.program, base).map_or(Vec::new(), |ty| self.members(ty))
            }
            _ => self
                .program
                .functions
                .iter()
                .filter(|(_, it)| it.owner.is_none())
                .map(|(id, _)| Symbol::Function(id))
                .collect(),
        };
        let mut signatures: Vec<Signature> = Vec::new();
        for symbol in candidates.into_iter().filter(|&it| name(self.program, it) == called) {
            if let Symbol::Function(id) = symbol
                && !matches!(self.program.functions[id].genericity, Genericity::Instance { .. })
            {
                signatures.push(self.of_function(id));
            }
        }
        signatures.extend(
            builtins::find(self.program.dialect, called)
                .into_iter()
                .flat_map(|it| self.of_builtin(it)),
        );
        signatures
    }
}
