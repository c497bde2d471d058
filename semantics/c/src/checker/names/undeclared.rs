//! Notes the names that nothing declares. What to say of them is decided for the whole unit.

use cuf_base::diagnostic::{Diagnostic, Severity};
use cuf_syntax::Span;
use cuf_syntax::c::{Kind, Node, Token};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::bindings::Moment;
use crate::builtins::{self, Builtin};
use crate::checker::{Context, Voice};
use crate::hir::{ExprId, ScopeId, Symbol};
use crate::rules::UNAVAILABLE_FEATURE;
use crate::undeclared::{MAX_SUGGESTIONS, is_one_edit_from, is_slip_for, near_spellings};

/// How the names of vendors' OpenCL extensions start.
const OPENCL_PREFIXES: &[&str] = &[
    "__builtin_",
    "_Complex",
    "_Atomic",
    "_Generic",
    "__c11_",
    "__sync_",
    "__atomic_",
    "intel_",
    "amd_",
    "arm_",
    "qcom_",
    "CLK_AVC_",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Value,
    Function,
    Type,
}

/// What one layer has met.
#[derive(Default)]
pub(crate) struct Mentions {
    pub all: Vec<Mention>,
    /// The names in text that we skipped.
    excused: FxHashSet<SmolStr>,
    /// Each name, with its function's key and whether it could be reported.
    noted: FxHashSet<(SmolStr, u64, bool)>,
    /// Uses of what may be macros, each of which may stand for several arguments.
    pub(crate) macro_uses: FxHashSet<ExprId>,
}

pub(crate) struct Mention {
    pub name: SmolStr,
    pub moment: Moment,
    pub kind: MentionKind,
}

pub(crate) enum MentionKind {
    /// In text that we could not read, which may have declared it.
    Excuse,
    /// In the function with this key, where nothing is reported.
    Quiet(u64),
    Use(Box<Use>),
}

pub(crate) struct Use {
    pub span: Span,
    pub usage: Usage,
    pub is_typed: bool,
    pub function: u64,
    pub scope: ScopeId,
    /// Something that we cannot see may declare any name here.
    pub is_open: bool,
    /// It is a slip of the fingers for one of the function's own variables.
    pub is_slip: bool,
    /// It is one edit from one of them, as the names of a family are too.
    pub is_near_variable: bool,
    /// The names outside namespaces that are spelt much like it.
    pub near: Vec<SmolStr>,
}

impl<'t, Job> Context<'_, 't, Job> {
    /// Text that we could not read may have declared any name in it.
    pub(crate) fn excuse_names(&mut self, node: &Node<'t>) {
        let tokens = node.all_tokens();
        for token in tokens.filter(|token| token.kind() == Kind::Ident) {
            self.excuse(token.text());
        }
    }

    pub(crate) fn excuse(&mut self, name: &str) {
        if !self.templates.is_instantiating() && self.mentions.excused.insert(name.into()) {
            self.mention(name, MentionKind::Excuse);
        }
    }

    fn mention(&mut self, name: &str, kind: MentionKind) {
        self.mentions.all.push(Mention { name: name.into(), moment: self.bindings.moment(), kind });
        self.bindings.pause();
    }

    pub(crate) fn undeclared(&mut self, token: &Token<'t>, usage: Usage) {
        let (name, span, is_open) = (token.text(), token.span(), self.ambient.is_open);
        let is_voiced = self.voice == Voice::Full;
        let is_vendors = || OPENCL_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        self.inferrer().suspect_on_host(token, usage == Usage::Value);
        if (self.is_cpp && !is_voiced) || self.mentions.excused.contains(name) {
            return;
        }
        if let Some(builtin) = builtins::find(self.program.dialect, name) {
            if !is_open {
                self.unavailable(builtin, span);
            }
            return;
        }
        let function =
            self.body.named_function.map_or(0, |id| self.program.functions[id].identity.key);
        if (!self.is_cpp && is_vendors())
            || !self.mentions.noted.insert((name.into(), function, is_voiced))
        {
            return;
        }
        let is_searched = self.mentions.noted.len() <= 10 * MAX_SUGGESTIONS;
        let scopes = || {
            self.names()
                .enclosing_scopes()
                .filter(|&it| is_searched && !self.bindings.of(it).is_namespace)
        };
        let has_variable = |fits: fn(&str, &str) -> bool| {
            scopes().flat_map(|it| &self.program.scopes[it].symbols).any(|&symbol| {
                matches!(symbol, Symbol::Variable(id) if self.program.variables[id].function.is_some()
                    && fits(name, &self.program.variables[id].name.text))
            })
        };
        let is_slip = has_variable(is_slip_for);
        let is_near_variable = usage == Usage::Value && (is_slip || has_variable(is_one_edit_from));
        // An unknown macro may make anything of its argument, but hardly of a slip that is typed once.
        let is_open = is_open || !is_voiced;
        if is_open && !is_near_variable {
            return self.mention(name, MentionKind::Quiet(function));
        }
        let near = near_spellings(name, scopes().flat_map(|it| self.bindings.local_names(it)))
            .cloned()
            .collect();
        let (is_typed, scope) = (token.is_typed(), self.scope);
        let used = Use {
            span,
            usage,
            is_typed,
            function,
            scope,
            is_open,
            is_slip,
            is_near_variable,
            near,
        };
        self.mention(name, MentionKind::Use(Box::new(used)));
    }

    fn unavailable(&mut self, builtin: &Builtin, span: Span) {
        let name = &builtin.name;
        let availability = builtin.availability();
        let needs = availability.requirement().unwrap_or_default();
        let mut error =
            Diagnostic::new(&UNAVAILABLE_FEATURE, span, format!("`{name}` needs {needs}"));
        if let Some(since) = availability.since.filter(|since| self.before(since.0)) {
            error = error.help(format!("set `--cl-std CL{since}`, or `cl-std` in cuf.toml"));
        }
        // Drivers offer extensions under 1.2 too, and hosts that use them choose a later version.
        let is_offered = |it: &str| it.starts_with("cl_") && !self.setting.disables(it);
        if self.since(120) && availability.extension.is_some_and(is_offered) {
            error = error.severity(Severity::Hint);
        }
        self.report(Voice::Full, error);
    }
}
