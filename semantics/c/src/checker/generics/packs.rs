//! Parameter packs. A pattern is read once for each element, in a scope where each pack's name means
//! that element.

use std::sync::Arc;

use cuf_syntax::c::{Kind, Node, ast};
use smol_str::SmolStr;

use crate::checker::Context;
use crate::checker::names::bindings::{Class, Entry};
use crate::hir::{FunctionId, Genericity};

type Packs = Vec<(SmolStr, Arc<[Entry]>)>;

impl<'t, Job> Context<'_, 't, Job> {
    /// What `read` gives for each element. `None` if the pattern names no pack whose length we know.
    pub(crate) fn for_each_element<T>(
        &mut self,
        pattern: Node<'t>,
        mut read: impl FnMut(&mut Self) -> T,
    ) -> Option<Vec<T>> {
        let mut packs = Packs::new();
        self.find_packs(pattern, &mut packs);
        let length = packs.first()?.1.len();
        if packs.iter().any(|it| it.1.len() != length) {
            return None;
        }
        let element = |index: usize| {
            self.scoped(pattern.span(), |this| {
                for (name, pack) in &packs {
                    this.bindings.insert(
                        this.scope,
                        Class::Name,
                        name.clone(),
                        pack[index].clone(),
                    );
                }
                read(this)
            })
        };
        Some((0..length).map(element).collect())
    }

    /// Adds what `read` gives for an item of a list, or for each element if it is an expansion.
    /// Says whether it could.
    pub(crate) fn expand_into<T>(
        &mut self,
        all: &mut Vec<T>,
        item: Node<'t>,
        mut read: impl FnMut(&mut Self, &Node<'t>) -> T,
    ) -> bool {
        let Some(pattern) = ast::Expansion::cast(item).and_then(|it| it.parts().next()) else {
            all.push(read(self, &item));
            return true;
        };
        let elements = self.for_each_element(pattern, |this| read(this, &pattern));
        elements.map(|it| all.extend(it)).is_some()
    }

    /// Without those that an inner expansion takes.
    fn find_packs(&self, node: Node<'t>, packs: &mut Packs) {
        let is_inner = |it: &Node<'t>| {
            matches!(it.kind(), Kind::Expansion | Kind::Fold)
                || ast::Sizeof::cast(*it).is_some_and(ast::Sizeof::counts_pack)
        };
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if node.kind() == Kind::Path
                && let Some(name) = node.token(Kind::Ident)
                && let Some(Entry::Pack(pack)) = self.names().lookup(name.text())
            {
                packs.push((name.text().into(), pack));
            }
            pending.extend(Some(node).filter(|it| !is_inner(it)).into_iter().flat_map(Node::nodes));
        }
    }

    /// Whether it is a template, as written, that takes any number of arguments.
    pub(crate) fn takes_pack(&self, id: FunctionId) -> bool {
        let function = &self.program.functions[id];
        function.genericity == Genericity::Template
            && function.parameters.last().is_some_and(|it| self.facts.packs.contains_key(it))
    }
}
