//! The names and expressions in directives, and what regions change for the code in them.

use cuf_base::diagnostic::Severity;

use super::Checker;
use crate::declared::is_prose;
use crate::hir::*;
use crate::rules::{
    AMBIGUOUS_NAME, PRIVATE_NAME, SUBSCRIPT_COUNT, UNDECLARED_NAME, UNKNOWN_COMPONENT,
};
use crate::{Resolution, SymbolId, SymbolKind, modules};

impl Checker<'_> {
    pub(super) fn directive(&mut self, directive: &Directive) {
        if is_prose(self.sema.db, self.file, directive) {
            return;
        }
        // The build may not read the directive, so it must not hide a later fault of the same name.
        let undeclared = self.undeclared.clone();
        self.clause_arguments(&directive.arguments, directive.spec.and_then(|it| it.argument));
        for clause in &directive.clauses {
            self.clause_arguments(&clause.arguments, clause.spec);
        }
        self.undeclared = undeclared;
    }

    fn clause_arguments(&mut self, arguments: &ClauseArguments, spec: Option<&ClauseSpec>) {
        arguments.unread.iter().for_each(|&it| self.mention(it));
        let form = spec.map_or(Form::Unread, |it| it.form);
        // An iterator declares names, and `linear` has modifiers that look like calls.
        if arguments.has_word("iterator") || arguments.is_malformed || form == Form::Stepped {
            return self.muted(|this| arguments.exprs().for_each(|it| this.mention_all(it)));
        }
        for &item in &arguments.variables {
            match self.unit[item] {
                Expr::Name(name) if form == Form::Procedures => self.listed_procedure(name),
                _ => self.listed_variable(item),
            }
        }
        for value in &arguments.values {
            match form {
                _ if self.unit[value.expr] == Expr::Star => {}
                Form::Condition if arguments.values.len() == 1 => self.condition(value.expr),
                Form::Integer | Form::Integers | Form::Constant | Form::Schedule => {
                    let what = format!("the argument of `{}`", spec.map_or("", |it| it.names[0]));
                    self.scalar_integer(value.expr, &what);
                }
                _ => self.visit(value.expr),
            }
        }
    }

    fn mention_all(&mut self, root: ExprId) {
        let unit = self.unit;
        match unit.root_name(root).is_some_and(|it| self.lookup(it.name).is_some()) {
            true => self.visit(root),
            false => unit[root].for_each_child(|it| self.mention_all(it)),
        }
    }

    fn listed_procedure(&mut self, name: Ident) {
        if let Some(id) = self.find_specific(name.name) {
            return self.bind(name, id);
        }
        self.mention(name);
        if self.resolution(name) == Resolution::Unknown
            && !modules::find_external(self.sema.db, self.file, name.name).is_empty()
        {
            self.resolve(name, Resolution::External(name.name));
        }
    }

    /// Compilers look up the names of a listed designator, and are lax about the rest.
    fn listed_variable(&mut self, item: ExprId) {
        // With subscripts, an undeclared name would pass for a function.
        if let Some(root) = self.unit.root_name(item)
            && self.variable(root).is_none()
        {
            return self.muted(|this| this.unit[item].for_each_child(|it| this.mention_all(it)));
        }
        let before = self.findings.get_mut().len();
        self.visit(item);
        let of_names = [&UNDECLARED_NAME, &UNKNOWN_COMPONENT, &PRIVATE_NAME, &AMBIGUOUS_NAME];
        let findings = self.findings.get_mut();
        for mut finding in findings.split_off(before) {
            if *finding.rule == SUBSCRIPT_COUNT {
                finding.severity = Severity::Warning;
            } else if !of_names.contains(&finding.rule) {
                continue;
            }
            findings.push(finding);
        }
    }

    pub(super) fn is_offloaded(&self) -> bool {
        self.statement.is_some_and(|it| self.unit.offload_around(it).is_some())
    }

    /// Whether the designator stands for its copy on the device.
    pub(super) fn is_device_copy(&self, actual: ExprId) -> bool {
        self.is_offloaded()
            || self.statement.is_some_and(|it| {
                self.unit.has_device_address(it, actual, &DirectiveFamily::PARALLEL)
            })
    }

    /// Whether a `use_device` list around this statement leaves the designator on the host.
    pub(super) fn is_left_on_host(&self, actual: ExprId) -> bool {
        let Some(stmt) = self.statement else { return false };
        let around =
            DirectiveFamily::PARALLEL.into_iter().flat_map(|it| self.unit.regions_around(stmt, it));
        let lists: Vec<_> = around
            .map(|it| it.1)
            .filter(|it| it.listed(ClauseTraits::DEVICE_ADDRESS).next().is_some())
            .collect();
        let is_understood = |it: &&Directive| {
            it.clauses.iter().all(|it| it.spec.is_some() && !it.arguments.is_malformed)
                && it
                    .listed(ClauseTraits::DEVICE_ADDRESS)
                    .all(|it| self.parts(it.1).next().is_some())
        };
        let may_be_on_device = |part: SymbolId| {
            let symbol = self.symbol(part);
            matches!(symbol.kind, SymbolKind::Associate { .. })
                || self.may_lack_attributes(part)
                || self
                    .sema
                    .declared_by_directives(part.unit)
                    .iter()
                    .any(|it| it.name == Some(symbol.name) && it.is_resident)
        };
        !lists.is_empty()
            && lists.iter().all(is_understood)
            && !self.unit.root_name(actual).is_some_and(|it| self.unit.lists_as_address(it.name))
            && !self.parts(actual).any(may_be_on_device)
    }
}
