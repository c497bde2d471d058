//! Program units and procedures.

use cuf_fortran::hir::{Decl, Ident, PrefixKind, Signature, Site, StmtId, StmtKind, UnitKind};
use cuf_fortran::{SymbolKind, UnitRef};

use super::{Line, Rewriter};

impl Rewriter<'_> {
    /// The unit, with those inside it that are kept.
    pub(super) fn unit(&mut self, id: UnitRef) -> Vec<Line> {
        let body = self.sema.body(id);
        let outer =
            (std::mem::replace(&mut self.body, body), std::mem::take(&mut self.draft), self.span);
        let unit = body.unit;
        self.at(Site::Header);
        let (header, keyword) = self.header();
        let statements: Vec<StmtId> = unit.statements().collect();
        self.scope(&statements, None);

        let inner = unit.contained.iter().map(|&id| UnitRef { id, ..body.id });
        let mut contained: Vec<Line> = inner.flat_map(|it| self.unit_if_kept(it)).collect();
        contained.extend(self.providers());
        if let Some(end) = unit.end.at {
            self.at(end);
        }
        if let Some(label) = unit.end.label {
            self.line(format!("{} continue", label.value));
        }
        if !contained.is_empty() {
            self.line("contains");
            self.draft.lines.extend(contained);
        }
        self.line(format!("end {keyword}"));

        self.body = outer.0;
        self.span = outer.2;
        let draft = std::mem::replace(&mut self.draft, outer.1);
        let opening = [header].into_iter().chain(draft.imports);
        let opening = opening.map(|text| Line { span: body.span(Site::Header), text });
        opening.chain(draft.lines).collect()
    }

    /// The survey comes to each unit by itself.
    pub(super) fn unit_if_kept(&mut self, id: UnitRef) -> Vec<Line> {
        if !self.is_surveying && self.kept.contains(&id) { self.unit(id) } else { Vec::new() }
    }

    /// The statements of a unit or a `block`. nvfortran takes declarations in almost any order.
    pub(super) fn scope(&mut self, statements: &[StmtId], block: Option<StmtId>) {
        let body = self.body;
        let part = |id: StmtId| match &body.unit[id].kind {
            StmtKind::Decl(declaration) => match **declaration {
                Decl::Use(_) => Part::Use,
                Decl::Import { .. } => Part::Import,
                Decl::ImplicitNone { .. } | Decl::Implicit(_) => Part::Implicit,
                Decl::Entry { .. } | Decl::Format(_) => Part::Anywhere,
                _ => Part::Declaration,
            },
            StmtKind::Directive(_) => Part::Anywhere,
            &StmtKind::Assign { target, .. } => {
                let name =
                    body.unit.root_name(target).and_then(|it| body.resolution(it.id).symbol());
                match name
                    .is_some_and(|it| body.symbol(it).kind == SymbolKind::StatementFunction(id))
                {
                    true => Part::StatementFunction,
                    false => Part::Execution,
                }
            }
            _ => Part::Execution,
        };
        let mut parts: Vec<(Part, StmtId)> = statements.iter().map(|&id| (part(id), id)).collect();
        let first_action =
            parts.iter().position(|it| it.0 == Part::Execution).unwrap_or(parts.len());
        let declared = parts[..first_action].iter().rposition(|it| it.0 != Part::Anywhere);
        for (position, (part, id)) in parts.iter_mut().enumerate() {
            // A directive just above the first action may belong to it.
            let is_declarative = matches!(&body.unit[*id].kind, StmtKind::Directive(it)
                if it.words.first().is_some_and(|it| ["declare", "threadprivate"].contains(&it.as_str())));
            if *part == Part::Anywhere {
                let is_early = declared.is_some_and(|last| position < last) || is_declarative;
                *part = if is_early { Part::Declaration } else { Part::Execution };
            }
        }
        // `implicit real(dp)` may need a constant, and a constant its implicit type.
        let last_implicit = parts.iter().rposition(|it| it.0 == Part::Implicit).unwrap_or(0);
        for (part, id) in &mut parts[..last_implicit] {
            if matches!(&body.unit[*id].kind, StmtKind::Decl(it) if matches!(**it, Decl::Attribute { ref attr, .. }
                if attr.kind == cuf_fortran::hir::AttrKind::Parameter))
            {
                *part = Part::Implicit;
            }
        }
        parts.sort_by_key(|it| it.0);
        let (declarations, actions) =
            parts.split_at(parts.partition_point(|it| it.0 < Part::Execution));
        declarations.iter().for_each(|it| self.statement(it.1));
        if block.is_none() {
            self.save_adopters();
        }
        self.begin_lifetimes(statements, block);
        actions.iter().for_each(|it| self.statement(it.1));
    }

    /// The opening statement, and the word that follows `end`.
    fn header(&mut self) -> (String, &'static str) {
        let (id, unit) = (self.body.id, self.body.unit);
        let name = unit.name.map_or("", |it| it.name.as_str());
        let keyword = match unit.kind {
            // nvfortran lets a program have the name of something that it uses.
            UnitKind::Program => return ("program cuf__main".into(), "program"),
            UnitKind::Module => return (format!("module {}", self.module_name(id)), "module"),
            UnitKind::BlockData => return (format!("block data {name}"), "block data"),
            UnitKind::SeparateProcedure => {
                return (format!("module procedure {name}"), "procedure");
            }
            UnitKind::Submodule => {
                self.needs.entry(id).or_default().extend(self.body.scope.host);
                let ancestor = unit.ancestor.map(|it| super::modules::own_module_name(it.name));
                let parents =
                    ancestor.into_iter().chain(unit.parent_submodule.map(|it| it.name.to_string()));
                return (
                    format!("submodule ({}) {name}", crate::joined(parents, ":")),
                    "submodule",
                );
            }
            UnitKind::Subroutine => "subroutine",
            UnitKind::Function => "function",
        };
        let mut text = String::new();
        for prefix in &unit.prefixes {
            text += match prefix.kind {
                PrefixKind::Elemental => "elemental ",
                PrefixKind::Impure => "impure ",
                PrefixKind::Module => "module ",
                PrefixKind::Pure | PrefixKind::Simple => "pure ",
                PrefixKind::Recursive => "recursive ",
                _ => "",
            };
        }
        if let Some(ty) = &unit.result_type {
            text += &(self.type_spec(ty) + " ");
        }
        (format!("{text}{keyword} {name}{}", self.signature(&unit.signature)), keyword)
    }

    pub(super) fn signature(&mut self, signature: &Signature) -> String {
        let dummy = |it: &Option<Ident>| it.map_or("*", |it| it.name.as_str());
        let mut text = format!("({})", crate::joined(signature.dummies.iter().map(dummy), ", "));
        if let Some(result) = signature.result {
            text += &format!(" result({})", result.name);
        }
        if let Some(bind) = signature.bind {
            text += &format!(" {}", self.bind(bind));
        }
        text
    }
}

/// In the order that the standard wants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Use,
    Import,
    Implicit,
    Declaration,
    StatementFunction,
    Execution,
    Anywhere,
}
