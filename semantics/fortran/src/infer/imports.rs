//! `use` and `import`.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::Checker;
use crate::finding::Finding;
use crate::frame::{Import, Meaning};
use crate::hir::{Decl, Expr, ExprId, Ident, ImportKind, StmtId, Use, UseItem};
use crate::modules::{self, Definitions};
use crate::rules::{MODULE_CYCLE, NONSTANDARD, NOT_IN_MODULE, PRIVATE_NAME, UNKNOWN_MODULE};
use crate::{Name, Resolution, SymbolId, SymbolKind, UnitRef, bundled, cycles};

impl Checker<'_> {
    pub(super) fn collect_imports(&mut self, stmts: &[StmtId]) {
        let mut renamed = Vec::new();
        for (_, decl) in self.unit.declarations(stmts) {
            match decl {
                Decl::Use(it) => {
                    let Some(module) = self.collect_use(it) else { continue };
                    let renames = it.items.iter().filter(|item| item.local.is_some());
                    renamed.extend(renames.map(|item| (module, item.remote.name)));
                }
                Decl::Import { kind, names } => self.collect_import(*kind, names),
                Decl::MissingInclude(file) => {
                    self.frame_mut().gaps.add_missing(file);
                    self.has_lost_declarations |= bundled::library(file).is_none();
                    self.import_for_include(file);
                }
                _ => {}
            }
        }
        for import in &mut self.frame_mut().imports {
            let own = renamed.iter().filter(|(module, _)| *module == import.module);
            import.renamed.extend(own.map(|&(_, name)| name));
        }
    }

    fn import_for_include(&mut self, file: &str) {
        let name = bundled::module_for_include(file).map(Name::new);
        let module = name.and_then(|it| modules::bundled_module(self.sema.db, it));
        let exports = module.and_then(|it| self.sema.scope(it).exports.clone());
        if let Some((module, exports)) = module.zip(exports) {
            self.frame_mut().imports.push(Import { module, exports, renamed: Vec::new() });
        }
    }

    fn find_used(&self, it: &Use) -> Definitions {
        modules::find_module(self.sema.db, self.file, it.module.name, it.intrinsic)
    }

    fn closes_cycle(&self, module: UnitRef) -> bool {
        cycles::closes_cycle(self.sema.db, self.outermost, module)
    }

    fn collect_use(&mut self, it: &Use) -> Option<UnitRef> {
        let found = self.find_used(it);
        let module = found.first().copied().filter(|&module| !self.closes_cycle(module));
        let exports = module.and_then(|module| self.sema.scope(module).exports.as_ref());
        for item in &it.items {
            let exported = exports.and_then(|exports| exports.get(item.remote.name)).cloned();
            let meaning = exported
                .or_else(|| self.private_generic(module?, item.remote))
                .unwrap_or_else(Meaning::unknown);
            let frame = self.frame_mut();
            let local = item.local.unwrap_or(item.remote).name;
            let merged = frame.listed.remove(&local).map(|earlier| earlier.merge(&meaning));
            frame.listed.insert(local, merged.unwrap_or(meaning));
        }
        let frame = self.frame_mut();
        frame.used.extend(module);
        match module.zip(exports) {
            _ if it.only => {}
            Some((module, _)) if frame.imports.iter().any(|import| import.module == module) => {}
            Some((module, exports)) => {
                frame.gaps.add(&exports.gaps);
                frame.gaps.rivals.extend(&found[1..]);
                frame.imports.push(Import {
                    module,
                    exports: exports.clone(),
                    renamed: Vec::new(),
                });
            }
            None => frame.gaps.add_missing(it.module.name.as_str()),
        }
        module
    }

    /// nvfortran gives a private generic to a `use` that names it.
    fn private_generic(&self, module: UnitRef, name: Ident) -> Option<Meaning> {
        let scope = self.sema.scope(module);
        let meaning = scope.frame.get(name.name).filter(|_| !scope.is_bundled)?;
        meaning.symbols().iter().any(|&id| self.is_generic(id)).then_some(meaning)
    }

    /// nvfortran looks for the kind of a literal in every module that it has read, whatever
    /// `only` and `private` say. Tells whether `kind` was found so, and is typed.
    pub(super) fn resolve_hidden_kind(&mut self, kind: ExprId) -> bool {
        let Expr::Name(ident) = self.unit[kind] else { return false };
        if self.lookup(ident.name).is_some() || self.may_be_unseen(ident) {
            return false;
        }
        let Some(id) = self.constant_in_used_modules(ident) else { return false };
        self.bind(ident, id);
        self.set_type(kind, self.symbol_value(id));
        let (name, module) =
            (self.spelling(ident), self.symbol(SymbolId::of_unit(id.unit)).spelling);
        let message =
            format!("`{name}` is not imported; nvfortran takes it from module `{module}`");
        self.report(Finding::new(&NONSTANDARD, ident, message).declared(id));
        true
    }

    fn constant_in_used_modules(&self, ident: Ident) -> Option<SymbolId> {
        let mut pending: VecDeque<UnitRef> =
            self.env.all_frames().flat_map(|it| &it.used).copied().collect();
        let mut seen = FxHashSet::default();
        while let Some(module) = pending.pop_front() {
            let scope = self.sema.scope(module);
            if scope.is_bundled || !seen.insert(module) {
                continue;
            }
            let found = scope.frame.get(ident.name).and_then(|it| self.principal(&it));
            if let Some(id) = found.filter(|&id| self.symbol(id).kind == SymbolKind::Parameter) {
                return Some(id);
            }
            pending.extend(&scope.frame.used);
        }
        None
    }

    fn collect_import(&mut self, kind: ImportKind, names: &[Ident]) {
        let visible = &mut self.frame_mut().host_names;
        match kind {
            ImportKind::Plain if names.is_empty() => *visible = None,
            ImportKind::All => *visible = None,
            ImportKind::Only | ImportKind::None => {
                visible.get_or_insert_default();
            }
            ImportKind::Plain => {}
        }
        if let Some(visible) = visible {
            visible.extend(names.iter().map(|it| it.name));
        }
    }

    pub(super) fn check_use(&mut self, it: &Use) {
        let found = self.find_used(it);
        let name = self.spelling(it.module);
        let Some(&module) = found.first() else {
            let unchecked = match bundled::library(it.module.name.as_str()) {
                Some(_) => "its names are",
                None => "names that may come from it are",
            };
            let message = format!("module `{name}` was not found, so {unchecked} not checked");
            let known = self.sema.module_names(self.file).into_iter().map(Into::into);
            return self.report(
                Finding::new(&UNKNOWN_MODULE, it.module, message).respell(it.module, known),
            );
        };
        self.bind(it.module, SymbolId::of_unit(module));
        if !self.closes_cycle(module) {
            return it.items.iter().for_each(|item| self.check_use_item(it.module, item, &found));
        }
        if found.len() == 1 {
            let own = self.symbol(SymbolId::of_unit(self.outermost)).spelling;
            let message = if module == self.outermost {
                format!("module `{own}` uses itself")
            } else {
                format!("`{own}` uses `{name}`, which in turn depends on `{own}`")
            };
            let help = "move what they share into a third module, or the bodies into a submodule";
            self.report(Finding::new(&MODULE_CYCLE, it.module, message).help(help));
        }
    }

    fn check_use_item(&mut self, module_name: Ident, item: &UseItem, found: &[UnitRef]) {
        let (scope, remote) = (self.sema.scope(found[0]), item.remote);
        let Some(exports) = &scope.exports else { return };
        if let Some(meaning) = exports.get(remote.name) {
            if let Some(id) = self.principal(meaning) {
                item.local.into_iter().chain([remote]).for_each(|ident| self.bind(ident, id));
            }
            return;
        }
        let rivals = found[1..].iter().chain(&exports.gaps.rivals);
        if scope.is_bundled && remote.name.is_operator()
            || exports.gaps.may_supply(remote.name)
            || rivals.copied().any(|rival| self.may_export(rival, remote))
        {
            return;
        }
        let (name, module) = (self.spelling(remote), self.spelling(module_name));
        let finding = match scope.frame.get(remote.name) {
            Some(hidden) => {
                let message = format!("`{name}` is private to module `{module}`");
                let is_given = self.private_generic(found[0], remote).is_some();
                let rule = if is_given { &NONSTANDARD } else { &PRIVATE_NAME };
                let finding = Finding::new(rule, remote, message)
                    .help(format!("add `public :: {name}` to `{module}`"));
                match self.principal(&hidden) {
                    Some(id) => {
                        item.local.into_iter().chain([remote]).for_each(|it| self.bind(it, id));
                        finding.declared(id)
                    }
                    None => finding,
                }
            }
            None => {
                self.resolve(remote, Resolution::Undeclared);
                let message = format!("module `{module}` has no `{name}`");
                let candidates = self.spellings_near(remote, exports.symbols());
                Finding::new(&NOT_IN_MODULE, remote, message).respell(remote, candidates)
            }
        };
        self.report(finding);
    }

    pub(super) fn may_export(&self, module: UnitRef, ident: Ident) -> bool {
        let exports = self.sema.scope(module).exports.as_ref();
        exports.is_some_and(|it| it.get(ident.name).is_some() || it.gaps.may_supply(ident.name))
    }
}
