//! The calls of one unit, by where they stand.

use rustc_hash::FxHashMap;

use super::hir::{Site, StmtId, Unit, index};
use super::inference::Call;

#[derive(Debug, Default)]
pub(super) struct Calls {
    all: Vec<(Site, Call)>,
    /// One more than a place in `all`, or zero. Rules ask this of nearly every expression.
    of_exprs: Vec<u32>,
    of_others: FxHashMap<Site, u32>,
    /// Whether each statement makes one, or holds a statement that does.
    in_stmts: Vec<bool>,
    insertions: usize,
}

impl Calls {
    pub fn for_unit(unit: &Unit) -> Calls {
        let (of_exprs, in_stmts) = (vec![0; unit.exprs.len()], vec![false; unit.stmts.len()]);
        Calls { of_exprs, in_stmts, ..Calls::default() }
    }

    pub fn insert(&mut self, site: Site, call: Call) {
        self.insertions += 1;
        if let Some(known) = self.get_mut(site) {
            return *known = call;
        }
        self.all.push((site, call));
        match site {
            Site::Expr(id) => self.of_exprs[index(id)] = self.all.len() as u32,
            _ => _ = self.of_others.insert(site, self.all.len() as u32),
        }
    }

    #[inline]
    pub fn get(&self, site: Site) -> Option<&Call> {
        self.position(site).map(|it| &self.all[it].1)
    }

    pub fn get_mut(&mut self, site: Site) -> Option<&mut Call> {
        self.position(site).map(|it| &mut self.all[it].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Site, &Call)> {
        self.all.iter().map(|(site, call)| (*site, call))
    }

    pub fn insertions(&self) -> usize {
        self.insertions
    }

    /// `insertions` is what there had been before the statement.
    pub fn finish_statement(&mut self, stmt: StmtId, insertions: usize) {
        self.in_stmts[index(stmt)] |= self.insertions > insertions;
    }

    #[inline]
    pub fn has_any_in(&self, stmt: StmtId) -> bool {
        self.in_stmts[index(stmt)]
    }

    #[inline]
    fn position(&self, site: Site) -> Option<usize> {
        let number = match site {
            Site::Expr(id) => self.of_exprs[index(id)],
            _ => *self.of_others.get(&site)?,
        };
        (number as usize).checked_sub(1)
    }
}
