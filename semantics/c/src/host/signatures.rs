//! What a host must give each kernel of an OpenCL file, as far as every build agrees on it.

use cuf_base::workspace::{Db, File, absolute, has_holes, in_host, options, source};
use cuf_ir::KernelInfo;
use cuf_syntax::preprocess::{MacroDefinition, Preprocessed};
use cuf_syntax::{FileId, Span, TextRange, TextSize};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Class, Datum, inactive_words, words};
use crate::hir::{Function, Program, Variable};
use crate::types::{Scalar, Type};
use crate::unit::read_unit;
use crate::{builtins, to_kernel};

const QUALIFIERS: &[&str] = &[
    "const", "constant", "global", "local", "private", "restrict", "signed", "unsigned", "volatile",
];

/// Its spans are absolute.
#[derive(Debug, Clone, PartialEq)]
pub struct KernelSignature {
    pub name: SmolStr,
    pub span: Span,
    /// Of its key.
    pub item: u32,
    /// `None` if another build may have other parameters.
    pub parameters: Option<Vec<KernelParameter>>,
    /// From `reqd_work_group_size`.
    pub required_group: Option<[u64; 3]>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct KernelParameter {
    pub name: SmolStr,
    pub span: Span,
    pub datum: Datum,
    /// The size of what it points to.
    pub element_bytes: Option<u64>,
}

#[tracing::instrument(skip_all)]
#[salsa::tracked(returns(deref))]
pub fn kernel_signatures(db: &dyn Db, file: File) -> Vec<KernelSignature> {
    let unit = read_unit(db, file);
    let (builds, mut seen) = (Builds::of(db, file, &unit.preprocessed), FxHashSet::default());
    let mut found = Vec::new();
    for typed in &unit.declarations {
        for (id, kernel) in typed.program().kernels().filter(|it| seen.insert(it.1.identity.key)) {
            let info = to_kernel::kernel(db, file, kernel.identity.item());
            let is_open = typed.layer.has_unseen_names(id);
            found.extend(info.map(|it| builds.signature(typed.program(), kernel, it, is_open)));
        }
    }
    found
}

/// What may be otherwise under the host's options.
struct Builds<'a> {
    db: &'a dyn Db,
    hidden: &'a FxHashSet<SmolStr>,
    /// Those of all conditionals, in order.
    branches: Vec<Span>,
    /// Each use of a macro, in order, and whether the host may give that another value.
    macros: Vec<(Span, bool)>,
    /// Whether it may give a declared type another meaning.
    has_choices: bool,
}

fn start_of(span: Span) -> (FileId, TextSize) {
    (span.file, span.range.start())
}

impl<'a> Builds<'a> {
    fn of(db: &'a dyn Db, file: File, preprocessed: &'a Preprocessed) -> Builds<'a> {
        let hidden = inactive_words(db, file);
        let tested: FxHashSet<&str> = preprocessed.tested.iter().map(|it| &*it.0).collect();
        let given = &options(db, file).defines;
        let is_chosen = |it: &MacroDefinition| match it.span {
            None => given.iter().any(|given| given.0 == it.name),
            Some(_) => hidden.contains(&it.name) || tested.contains(&*it.name),
        };
        let mut varying = FxHashSet::default();
        for definition in &preprocessed.definitions {
            if is_chosen(definition) || words(&definition.body).any(|it| varying.contains(it)) {
                varying.insert(&*definition.name);
            }
        }
        let typed = preprocessed.uses.iter().filter(|it| it.expansion.is_some());
        let mut macros: Vec<_> = typed
            .map(|it| (it.call, varying.contains(&*preprocessed.definitions[it.definition].name)))
            .collect();
        macros.sort_by_key(|it| start_of(it.0));
        let mut branches: Vec<_> = preprocessed.branches.clone();
        branches.sort_by_key(|&it| start_of(it));
        let has_choices = !hidden.is_empty() || macros.iter().any(|it| it.1);
        Builds { db, hidden, branches, macros, has_choices }
    }

    fn macros_in(&self, span: Span) -> impl Iterator<Item = (Span, bool)> {
        let first = self.macros.partition_point(|it| start_of(it.0) < start_of(span));
        self.macros[first..].iter().copied().take_while(move |it| span.contains(it.0))
    }

    /// Those that start in a span.
    fn branches_in(&self, span: Span) -> &[Span] {
        let after =
            &self.branches[self.branches.partition_point(|&it| start_of(it) < start_of(span))..];
        &after[..after.partition_point(|&it| start_of(it) < (span.file, span.range.end()))]
    }

    /// Whether the branches in a head are pairs of `#if` and `#else` with as many parameters in each.
    fn keep_count(&self, branches: &[Span]) -> bool {
        let lines = |it: Span| source(self.db, it).trim_start().lines();
        let commas = |it| lines(it).flat_map(|line| line.matches(',')).count();
        let is_last = |it| lines(it).next().is_some_and(|line| words(line).next() == Some("else"));
        let is_plain = |it| lines(it).all(|line| !line.contains(['{', '/']));
        branches.chunks(2).all(|pair| {
            matches!(*pair, [one, other] if is_last(other) && !is_last(one)
                && commas(one) == commas(other) && is_plain(one) && is_plain(other))
        })
    }

    fn signature(
        &self,
        program: &Program,
        kernel: &Function,
        info: &KernelInfo,
        is_open: bool,
    ) -> KernelSignature {
        let (whole, name) = (info.span, info.name_span);
        let length =
            source(self.db, whole).find('{').map_or(whole.range.len(), |it| (it as u32).into());
        let head = Span::new(whole.file, TextRange::at(whole.range.start(), length));
        let variables = || kernel.parameters.iter().map(|&it| &program.variables[it]);
        let spans: Vec<_> = variables().map(|it| absolute(self.db, it.span)).collect();
        let is_before_name = |call: Span| call.range.start() <= name.range.start();
        let is_in_parameter = |call: Span| spans.iter().any(|&it| it.contains(call) && it != call);
        let choices = self.branches_in(head);
        let is_filled_in = has_holes(self.db, self.db.file(head.file))
            && source(self.db, in_host(self.db, head)).contains(['%', '$', '{', '+', '<']);
        let is_fixed = !is_open
            && !is_filled_in
            && !self.hidden.contains(&kernel.name.text)
            && self.keep_count(choices)
            && self
                .macros_in(head)
                .all(|it| !it.1 || is_before_name(it.0) || is_in_parameter(it.0))
            && variables().all(|it| !it.name.text.is_empty());
        let has_fixed_group =
            is_fixed && !self.macros_in(head).any(|it| it.1 && is_before_name(it.0));
        let parameter = |(variable, &span): (&Variable, &Span)| {
            let found = self.parameter(program, variable);
            match choices.iter().any(|it| it.range.intersect(span.range).is_some()) {
                true => KernelParameter { datum: Datum::default(), element_bytes: None, ..found },
                false => found,
            }
        };
        KernelSignature {
            name: kernel.name.text.clone(),
            span: name,
            item: kernel.identity.item(),
            parameters: is_fixed.then(|| variables().zip(&spans).map(parameter).collect()),
            required_group: kernel.required_block.filter(|_| {
                has_fixed_group && !choices.iter().any(|&it| source(self.db, it).contains("reqd"))
            }),
        }
    }

    fn parameter(&self, program: &Program, variable: &Variable) -> KernelParameter {
        let declaration = absolute(self.db, variable.span);
        let is_builtin = |word: &str| {
            word == variable.name.text
                || Scalar::named(word).is_some()
                || builtins::find(program.dialect, word).is_some()
                || QUALIFIERS.contains(&word.trim_matches('_'))
        };
        let is_sure = !self.has_choices || words(source(self.db, declaration)).all(is_builtin);
        let mut datum = Datum::of(program, variable.ty.ty);
        if !is_sure && !matches!(datum.class, Class::Buffer | Class::Local) {
            datum = Datum::default();
        }
        let element_bytes = match program.types[variable.ty.ty] {
            Type::Pointer(to) if is_sure => program.layout(to.ty).map(|it| it.size),
            _ => None,
        };
        let (name, span) = (variable.name.text.clone(), absolute(self.db, variable.name.span));
        KernelParameter { name, span, datum, element_bytes }
    }
}
