//! Directives and their clauses.

use cuf_base::spelling::nearest;
use cuf_syntax::fortran::SyntaxKind::*;
use cuf_syntax::fortran::ast::{self, AstNode};

use super::Lowering;
use crate::hir::*;
use crate::{Name, name};

impl<'t> Lowering<'_, 't> {
    pub(super) fn directive(&mut self, stmt: &ast::Stmt<'t>) -> Option<Directive> {
        let sentinel = stmt.token(SENTINEL)?;
        let family = DirectiveFamily::of(sentinel.text().as_bytes());
        let mut words: Vec<_> = stmt.tokens(KEYWORD).collect();
        let mut clauses: Vec<_> = stmt.clauses().collect();
        let mut arguments = stmt.child();
        if family == DirectiveFamily::Compiler {
            (clauses, arguments) = (Vec::new(), None);
        }
        let mut reading = Reading::exact(family, &words);
        if let Some((guess, taken)) = reading.mended(family, &words, &clauses) {
            reading = guess;
            for clause in clauses.drain(..taken) {
                words.extend(clause.token(KEYWORD));
                arguments = clause.arguments();
            }
        }
        let Reading { spec, is_end, is_misspelt } = reading;
        let first = words.first().unwrap_or(&sentinel).span();
        let exprs = self.b.unit.exprs.len();
        let stray = clauses.iter().find(|it| it.token(KEYWORD).is_none());
        self.has_directives = true;
        Some(Directive {
            family,
            spec,
            is_misspelt,
            is_end,
            words: words.iter().map(name_of).collect(),
            at: self.b.anchor(first.cover(words.last().map_or(first, |it| it.span()))),
            is_spaced: sentinel.span().range.end() != first.range.start(),
            arguments: self.clause_arguments(arguments, spec.and_then(|it| it.argument)),
            clauses: clauses.iter().filter_map(|it| self.clause(it, family, spec)).collect(),
            stray: stray.map(|it| self.anchor(it)),
            region: Block::default(),
            partner: None,
            exprs: exprs..self.b.unit.exprs.len(),
        })
    }

    fn clause(
        &mut self,
        clause: &ast::Clause<'t>,
        family: DirectiveFamily,
        directive: Option<&DirectiveSpec>,
    ) -> Option<Clause> {
        let keyword = clause.token(KEYWORD)?;
        let written = name_of(&keyword);
        let spec = family.table().clause(directive, written.as_str().as_bytes());
        Some(Clause {
            name: spec.map_or(written, |it| Name::new(it.names[0])),
            spec,
            arguments: self.clause_arguments(clause.arguments(), spec),
            at: self.anchor(clause),
            name_at: self.b.anchor(keyword.span()),
        })
    }

    fn clause_arguments(
        &mut self,
        list: Option<ast::ClauseArgs<'t>>,
        spec: Option<&ClauseSpec>,
    ) -> ClauseArguments {
        let Some(list) = list else { return ClauseArguments::default() };
        let form = spec.map_or(Form::Unread, |it| it.form);
        let (mut words, mut common_blocks, mut variables, mut values) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let mut unread: Vec<_> = list.tokens(IDENT).collect();
        let (mut label, mut is_listing, mut is_malformed) = (None, form.lists_names(), false);
        for element in list.syntax().elements() {
            let Some(&node) = element.as_node() else {
                let is_colon = element.as_token().is_some_and(|it| it.kind() == COLON);
                is_listing &= !(is_colon && form == Form::Stepped);
                continue;
            };
            if let Some(expr) = ast::Expr::cast(node) {
                let expr = self.expr(&expr);
                match is_listing {
                    true => variables.push(expr),
                    false => values.push(Value { label: label.take(), expr }),
                }
                continue;
            }
            let (names, others): (Vec<_>, _) = node.tokens().partition(|it| it.kind() == IDENT);
            match node.kind() {
                SLASHED_NAME => common_blocks.extend(names.first().map(|it| self.word(it))),
                MODIFIER => {
                    words.extend(others.first().map(|it| self.word(it)));
                    label = words.last().map(|it| it.name);
                    unread.extend(names);
                }
                _ => {
                    is_malformed = true;
                    unread.extend(names);
                }
            }
        }
        ClauseArguments {
            words: words.into(),
            variables: variables.into(),
            common_blocks: common_blocks.into(),
            values: values.into(),
            unread: unread.iter().map(|it| self.ident(it)).collect(),
            has_parentheses: true,
            is_malformed,
        }
    }

    fn word(&mut self, token: &ast::Token<'_>) -> Word {
        Word { name: Name::new(&self.operator_text(token)), at: self.b.anchor(token.span()) }
    }
}

/// What a directive's name is taken for.
#[derive(Clone, Copy)]
struct Reading {
    spec: Option<&'static DirectiveSpec>,
    is_end: bool,
    is_misspelt: bool,
}

impl Reading {
    fn exact(family: DirectiveFamily, words: &[ast::Token<'_>]) -> Reading {
        let is_end = words.first().is_some_and(|it| name_of(it) == name!("end"));
        let name: Vec<_> =
            words[usize::from(is_end)..].iter().map(|it| name_of(it).as_str()).collect();
        let table = family.table();
        let begun = || table.directive(["begin"].iter().chain(&name).copied()).filter(|_| is_end);
        let spec = begun().or_else(|| table.directive(name.iter().copied()));
        Reading { spec, is_end, is_misspelt: false }
    }

    /// The longest name that one slip explains, and how many of `clauses` are words of it. The
    /// rest of the directive can then be checked, and its `end` is no second mistake.
    fn mended(
        self,
        family: DirectiveFamily,
        words: &[ast::Token<'_>],
        clauses: &[ast::Clause<'_>],
    ) -> Option<(Reading, usize)> {
        let table = family.table();
        let is_clause = |word: &str| table.clause(None, word.as_bytes()).is_some();
        let next = clauses.iter().map_while(|it| it.token(KEYWORD)).take(MAX_WORDS);
        let first = next.clone().next().map(|it| name_of(&it).as_str());
        if self.spec.is_some() && first.is_none_or(is_clause) {
            return None;
        }
        let written: Vec<_> =
            words.iter().copied().chain(next).map(|it| name_of(&it).as_str()).collect();
        let candidates = table.directives.iter().filter(|it| it.name == it.written);
        let fits =
            candidates.flat_map(|it| [(it, true), (it, false)]).filter_map(|(spec, is_end)| {
                let meant: Vec<_> =
                    is_end.then_some("end").into_iter().chain(spec.name.split(' ')).collect();
                let length = (words.len()..=written.len().min(meant.len()))
                    .rfind(|&it| is_slip(&written[..it], &meant))?;
                Some((
                    Reading { spec: Some(spec), is_end, is_misspelt: true },
                    length - words.len(),
                ))
            });
        fits.filter(|it| it.1 > 0 || self.spec.is_none()).min_by_key(|it| std::cmp::Reverse(it.1))
    }
}

/// No name has more, with its `end`.
const MAX_WORDS: usize = 7;

/// Whether one word is misspelt, or the words are run together and nearly right.
fn is_slip(written: &[&str], meant: &[&str]) -> bool {
    if written.len() != meant.len() {
        let (written, meant) = (written.concat(), meant.concat());
        return written.len().abs_diff(meant.len()) <= 1
            && strsim::osa_distance(&written, &meant) <= 1;
    }
    let mut wrong = written.iter().zip(meant).filter(|(a, b)| a != b);
    wrong.next().is_some_and(|(a, b)| nearest(a, [b]).is_some()) && wrong.next().is_none()
}

fn name_of(token: &ast::Token<'_>) -> Name {
    Name::new(token.text())
}
