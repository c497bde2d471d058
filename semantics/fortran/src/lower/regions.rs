//! Pairs directives with their `end`s, and finds the statements that each applies to.

use cuf_syntax::fortran::MAX_NESTING;

use crate::hir::*;

/// `atomic compare capture` has three statements before its `end`.
const MAX_ATOMIC_STATEMENTS: usize = 3;

pub(super) fn link(unit: &mut Unit) {
    let outermost: Vec<_> = unit.statements().collect();
    let mut blocks = vec![&outermost[..]];
    unit.stmts.values().for_each(|stmt| stmt.kind.for_each_block(|it| blocks.push(it)));
    let mut found = Vec::new();
    for block in blocks {
        for family in DirectiveFamily::PARALLEL {
            Pairing { unit, block, family, open: Vec::new(), found: &mut found }.run();
        }
    }
    if found.is_empty() {
        return;
    }
    // An inner region comes later, and so has the last word on its statements.
    found.sort_by_key(|it| index(it.directive));
    let mut enclosing = vec![[None; 2]; unit.stmts.len()];
    for Region { directive, family, stmts, end } in found {
        stmts.iter().for_each(|&it| enclosing[index(it)][family as usize] = Some(directive));
        if let StmtKind::Directive(it) = &mut unit.stmts[directive].kind {
            (it.region, it.partner) = (stmts, end);
        }
        if let Some(StmtKind::Directive(it)) = end.map(|it| &mut unit.stmts[it].kind) {
            it.partner = Some(directive);
        }
    }
    unit.walk_stmts(&outermost, &mut |stmt| {
        let outer = enclosing[index(stmt)];
        unit[stmt].kind.for_each_block(|block| {
            for &inner in block {
                let own = enclosing[index(inner)];
                enclosing[index(inner)] = [own[0].or(outer[0]), own[1].or(outer[1])];
            }
        });
    });
    unit.enclosing = enclosing.into();
}

struct Region {
    directive: StmtId,
    family: DirectiveFamily,
    stmts: Block,
    end: Option<StmtId>,
}

/// One family's directives in one block. Numbers are positions in that block.
struct Pairing<'a> {
    unit: &'a Unit,
    block: &'a [StmtId],
    family: DirectiveFamily,
    open: Vec<usize>,
    found: &'a mut Vec<Region>,
}

impl<'a> Pairing<'a> {
    fn run(mut self) {
        let mut taken = Vec::new();
        for position in 0..self.block.len() {
            let Some(directive) = self.own(position) else { continue };
            match directive.extent() {
                Some(Extent::Block) if self.open.len() < MAX_NESTING => self.open.push(position),
                Some(Extent::Loop) => taken.extend(self.take_loop(position, &taken)),
                Some(Extent::Statement) => taken.extend(self.take_statement(position)),
                _ if taken.contains(&position) => taken.retain(|&it| it > position),
                _ if directive.is_end => self.close(position),
                _ => {}
            }
        }
        self.abandon(0);
    }

    fn own(&self, position: usize) -> Option<&'a Directive> {
        self.unit.directive(*self.block.get(position)?).filter(|it| it.family == self.family)
    }

    /// The positions after `position`, without those of other families' directives.
    fn after(&self, position: usize) -> impl Iterator<Item = usize> {
        let is_foreign =
            |it: usize| self.own(it).is_none() && self.unit.directive(self.block[it]).is_some();
        (position + 1..self.block.len()).take(MAX_NESTING).filter(move |&it| !is_foreign(it))
    }

    fn closes(&self, end: usize, opening: usize) -> bool {
        let pair = self.own(end).zip(self.own(opening));
        pair.is_some_and(|(end, opening)| end.is_end && end.name() == opening.name())
    }

    /// The region ends before `limit`.
    fn add(&mut self, opening: usize, limit: usize, end: Option<usize>) {
        self.found.push(Region {
            directive: self.block[opening],
            family: self.family,
            stmts: self.block[opening + 1..limit].into(),
            end: end.map(|it| self.block[it]),
        });
    }

    /// Gives the position of the `end`, if there is one.
    fn take_loop(&mut self, opening: usize, taken: &[usize]) -> Option<usize> {
        let may_intervene = |it: usize| {
            self.own(it).is_some_and(|it| !it.is_end && it.extent() != Some(Extent::Block))
        };
        let next = self.after(opening).find(|&it| !may_intervene(it))?;
        let is_loop = self.unit.as_loop(self.block[next]).is_some()
            || matches!(self.unit[self.block[next]].kind, StmtKind::KernelDo(_));
        let end = (self.after(next))
            .take_while(|&it| self.own(it).is_some_and(|it| it.is_end))
            .find(|it| !taken.contains(it) && self.closes(*it, opening))
            .or_else(|| self.after(next).next().filter(|&it| self.is_short_end(it, opening)));
        self.add(opening, if is_loop { next + 1 } else { opening + 1 }, end);
        end
    }

    /// Compilers take `end parallel` for `end parallel loop`, unless it closes something else.
    fn is_short_end(&self, end: usize, opening: usize) -> bool {
        let pair = self.own(end).zip(self.own(opening));
        self.family == DirectiveFamily::OpenAcc
            && pair.is_some_and(|(end, opening)| end.is_end && opening.has(end.name()))
            && !self.open.iter().any(|&it| self.closes(end, it))
    }

    fn take_statement(&mut self, opening: usize) -> Option<usize> {
        let first = self.after(opening).next().filter(|&it| self.own(it).is_none());
        let next =
            self.after(opening).take(MAX_ATOMIC_STATEMENTS + 1).find(|&it| self.own(it).is_some());
        let end = next.filter(|&it| self.closes(it, opening));
        self.add(opening, end.unwrap_or(first.unwrap_or(opening) + 1), end);
        end
    }

    fn close(&mut self, end: usize) {
        let Some(depth) = self.open.iter().rposition(|&it| self.closes(end, it)) else { return };
        self.abandon(depth + 1);
        if let Some(opening) = self.open.pop() {
            self.add(opening, end, Some(end));
        }
    }

    /// Gives up the regions above the first `keep`. In OpenMP a `block` construct needs no `end`.
    fn abandon(&mut self, keep: usize) {
        let mut inner = None;
        for opening in self.open.split_off(keep).into_iter().rev() {
            let next = self.after(opening).next();
            let is_block = |&it: &usize| matches!(&self.unit[self.block[it]].kind, StmtKind::Construct(it) if matches!(it.kind, ConstructKind::Block(_)));
            let last = next
                .filter(is_block)
                .or(inner.filter(|it: &(usize, usize)| Some(it.0) == next).map(|it| it.1));
            inner = last.filter(|_| self.family == DirectiveFamily::OpenMp).map(|it| (opening, it));
            if let Some((_, last)) = inner {
                self.add(opening, last + 1, None);
            }
        }
    }
}
