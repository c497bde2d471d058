//! OpenMP and OpenACC, which the host's compiler gets as they were written, if it is to obey them.

use cuf_base::workspace::{self, File};
use cuf_fortran::hir::{Directive, DirectiveFamily};
use cuf_syntax::Span;
use cuf_syntax::fortran::SyntaxKind;
use cuf_syntax::fortran::ast::Node;
use rustc_hash::FxHashMap;

use super::Rewriter;

/// What the compiler's command switches on.
#[derive(Debug, Clone, Copy, Default)]
pub struct Directives {
    pub openmp: bool,
    pub openacc: bool,
}

impl Rewriter<'_> {
    /// Code that sees `_OPENMP` may count on its threads.
    pub(super) fn directives_of(&self, file: File) -> Directives {
        let defines = &workspace::options(self.sema.db, file).defines;
        let openmp = self.directives.openmp || defines.iter().any(|it| it.0 == "_OPENMP");
        Directives { openmp, ..self.directives }
    }

    pub(super) fn directive(&mut self, directive: &Directive) {
        let (file, wanted) = (self.file(), self.directives_of(self.file()));
        let is_obeyed = match directive.family {
            DirectiveFamily::OpenMp => wanted.openmp,
            DirectiveFamily::OpenAcc => wanted.openacc,
            _ => false,
        };
        if !is_obeyed || directive.is_routine() {
            return;
        }
        self.program.uses_gomp = true;
        let texts = self.directive_texts.entry(self.body.id.file).or_insert_with(|| {
            let mut texts = FxHashMap::default();
            collect(cuf_fortran::parse(self.sema.db, file).view(), &mut texts);
            texts
        });
        if let Some(text) = texts.get(&self.span).cloned() {
            self.line(text);
        }
    }
}

fn collect(node: Node, texts: &mut FxHashMap<Span, String>) {
    if node.kind() != SyntaxKind::DIRECTIVE_STMT {
        let holds_statements = |it: &Node| !it.kind().is_action() && !it.kind().is_expr();
        return node.nodes().filter(holds_statements).for_each(|it| collect(it, texts));
    }
    let mut words: Vec<&str> = node.all_tokens().map(|it| it.text()).collect();
    // Fixed form has other first characters.
    let sentinel = format!("!{}", words[0].get(1..).unwrap_or_default());
    words[0] = &sentinel;
    texts.insert(node.span(), words.join(" ").replace(" _ ", "_"));
}
