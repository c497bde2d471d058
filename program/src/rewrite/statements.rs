//! Action statements.

use cuf_fortran::hir::{Expr, ExprId, Ident, IoKind, Label, Specifier, StmtId, StmtKind};

use super::Rewriter;
use crate::joined;

impl Rewriter<'_> {
    pub(super) fn statement(&mut self, id: StmtId) {
        let statement = &self.body.unit[id];
        self.at(id);
        self.draft.label = statement.label.map(|it| it.value);
        let labels = |labels: &[Label]| joined(labels.iter().map(|it| it.value), ", ");
        let text = match &statement.kind {
            StmtKind::Decl(declaration) => return self.declaration(id, declaration),
            StmtKind::Construct(construct) => return self.construct(id, construct),
            StmtKind::KernelDo(directive) => return self.kernel_loop(id, directive),
            StmtKind::Directive(directive) => return self.directive(directive),
            StmtKind::Call { call, launch: Some(chevrons) } => {
                return self.launch(id, *call, chevrons);
            }
            StmtKind::Allocate { ty, objects, options } => {
                return self.allocate(ty.as_deref(), objects, options);
            }
            &StmtKind::Assign { target, value } => match self.rewritten_call(id.into(), true) {
                Some(call) => format!("call {call}"),
                None => return self.assignment(target, value),
            },
            &StmtKind::PointerAssign { target, value } => {
                format!("{} => {}", self.expr(target), self.expr(value))
            }
            &StmtKind::Call { call, .. } => return self.call_statement(call),
            StmtKind::Deallocate { objects, options } => {
                let objects =
                    self.list(objects, |this, &it| this.expr(this.without_subscripts(it)));
                format!("deallocate({objects}{})", self.options(options))
            }
            StmtKind::Nullify(objects) => format!("nullify({})", self.exprs(objects)),
            StmtKind::Io { kind, specifiers, items } => self.input_output(*kind, specifiers, items),
            StmtKind::Continue => "continue".into(),
            &StmtKind::Cycle(name) => format!("cycle{}", construct_name(name)),
            &StmtKind::Exit(name) => format!("exit{}", construct_name(name)),
            &StmtKind::Return(value) => format!("return {}", self.exprs(value.as_slice())),
            &StmtKind::Pause(value) => format!("pause {}", self.exprs(value.as_slice())),
            &StmtKind::Stop { error, code, quiet } => {
                let quiet =
                    quiet.map(|it| format!(", quiet={}", self.expr(it))).unwrap_or_default();
                format!(
                    "{}stop {}{quiet}",
                    if error { "error " } else { "" },
                    self.exprs(code.as_slice())
                )
            }
            StmtKind::Goto(label) => format!("go to {}", label.value),
            StmtKind::ComputedGoto { labels: targets, selector } => {
                format!("go to ({}), {}", labels(targets), self.expr(*selector))
            }
            &StmtKind::AssignedGoto { variable, .. } => format!("go to {}", self.expr(variable)),
            &StmtKind::AssignLabel { label, variable } => {
                format!("assign {} to {}", label.value, self.expr(variable))
            }
            StmtKind::ArithmeticIf { value, labels: targets } => {
                format!("if ({}) {}", self.expr(*value), labels(targets))
            }
            StmtKind::ImageControl { .. } => self.refuse(id, "coarrays cannot be run"),
            StmtKind::Error => self.refuse(id, "this statement cannot be rewritten for gfortran"),
        };
        self.line(text);
    }

    pub(super) fn without_subscripts(&self, id: ExprId) -> ExprId {
        if let Expr::Apply { base, .. } = self.body.unit[id] { base } else { id }
    }

    /// Each with a comma in front.
    pub(super) fn options<'t>(
        &mut self,
        options: impl IntoIterator<Item = &'t Specifier>,
    ) -> String {
        let option = |it: &Specifier| match it.keyword {
            Some(keyword) => format!(", {keyword}={}", self.specifier_value(it)),
            None => format!(", {}", self.specifier_value(it)),
        };
        options.into_iter().map(option).collect()
    }

    fn specifier_value(&mut self, specifier: &Specifier) -> String {
        match self.body.unit[specifier.value] {
            Expr::Label(label) => label.value.to_string(),
            _ => self.expr(specifier.value),
        }
    }

    fn input_output(&mut self, kind: IoKind, specifiers: &[Specifier], items: &[ExprId]) -> String {
        let keyword = match kind {
            IoKind::Read => "read",
            IoKind::Write | IoKind::Print => "write",
            IoKind::Open => "open",
            IoKind::Close => "close",
            IoKind::Inquire => "inquire",
            IoKind::Backspace => "backspace",
            IoKind::Endfile => "endfile",
            IoKind::Rewind => "rewind",
            IoKind::Flush => "flush",
            IoKind::Wait => "wait",
        };
        let mut rest = specifiers.to_vec();
        let mut take = |keyword: &str| {
            let position =
                rest.iter().position(|it| it.keyword.is_some_and(|it| it.as_str() == keyword));
            position.map(|it| self.specifier_value(&rest.remove(it)))
        };
        // A namelist may stand where a format does, but not after `fmt=`.
        let (unit, format) = (take("unit"), take("fmt"));
        // nvfortran reads a format only if its statement runs, and working code holds bad ones.
        let is_literal = |it: &&String| it.starts_with('\'');
        let hidden = format.as_ref().filter(is_literal).map(|it| format!("cuf__format({it})"));
        let (is_hidden, format) = (hidden.is_some(), hidden.or(format));
        let unit = unit.or(format.as_ref().map(|_| "*".into()));
        let mut list: String = unit.into_iter().chain(format).map(|it| format!(", {it}")).collect();
        for (old, standard) in [("name", "file"), ("type", "status")] {
            if let Some(value) = (kind == IoKind::Open).then(|| take(old)).flatten() {
                list += &format!(", {standard}={value}");
            }
        }
        if is_hidden {
            self.use_runtime();
        }
        list += &self.options(&rest);
        format!("{keyword}({}) {}", list.trim_start_matches(", "), self.exprs(items))
    }
}

/// With a blank in front.
pub(super) fn construct_name(name: Option<Ident>) -> String {
    name.map(|it| format!(" {}", it.name)).unwrap_or_default()
}
