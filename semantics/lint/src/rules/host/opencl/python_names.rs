//! A Python file's calls, and the values that its names have.

use rustc_hash::FxHashMap;
use tree_sitter::{Node, Parser, Tree};

/// How many names in a row are followed to a value.
const MAX_ALIASES: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Expr<'t> {
    pub node: Node<'t>,
    scope: usize,
}

struct Scope {
    parent: Option<usize>,
    /// That of the class whose `self` it has.
    class: usize,
}

struct Assignment<'t> {
    /// `None` if the statement gives it no one expression.
    value: Option<Expr<'t>>,
    end: usize,
    /// Where the block ends that holds the statement.
    block_end: usize,
}

pub(super) struct Module<'t> {
    text: &'t str,
    scopes: Vec<Scope>,
    assignments: FxHashMap<(usize, &'t str), Vec<Assignment<'t>>>,
    /// Its calls and attributes, in order.
    pub uses: Vec<Expr<'t>>,
}

pub(super) fn parse(text: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_python::LANGUAGE.into()).ok()?;
    parser.parse(text, None)
}

impl<'t> Expr<'t> {
    pub fn kind(self) -> &'t str {
        self.node.kind()
    }

    pub fn field(self, name: &str) -> Option<Expr<'t>> {
        Some(Expr { node: self.node.child_by_field_name(name)?, ..self })
    }

    pub fn children(self) -> Vec<Expr<'t>> {
        let mut cursor = self.node.walk();
        let children = self.node.named_children(&mut cursor).filter(|it| !it.is_extra());
        children.map(|node| Expr { node, ..self }).collect()
    }
}

impl<'t> Module<'t> {
    pub fn read(tree: &'t Tree, text: &'t str) -> Module<'t> {
        let scopes = vec![Scope { parent: None, class: 0 }];
        let mut module =
            Module { text, scopes, assignments: FxHashMap::default(), uses: Vec::new() };
        let mut pending = vec![(Expr { node: tree.root_node(), scope: 0 }, text.len())];
        while let Some((mut it, mut block_end)) = pending.pop() {
            let (target, value) = match it.kind() {
                "function_definition" | "lambda" | "class_definition" => {
                    let class = if it.kind() == "class_definition" {
                        module.scopes.len()
                    } else {
                        module.scopes[it.scope].class
                    };
                    module.scopes.push(Scope { parent: Some(it.scope), class });
                    it.scope = module.scopes.len() - 1;
                    (it.field("parameters"), None)
                }
                "assignment" => (it.field("left"), it.field("right")),
                "augmented_assignment" | "for_statement" | "for_in_clause" => {
                    (it.field("left"), None)
                }
                "as_pattern" => (it.field("alias"), None),
                "named_expression" => (it.field("name"), None),
                kind => {
                    block_end = if kind == "block" { it.node.end_byte() } else { block_end };
                    module.uses.extend(matches!(kind, "call" | "attribute").then_some(it));
                    (None, None)
                }
            };
            if let Some(target) = target {
                let end = value.unwrap_or(target).node.end_byte();
                module.assign(target, Assignment { value, end, block_end });
            }
            pending.extend(it.children().into_iter().rev().map(|it| (it, block_end)));
        }
        module.assignments.values_mut().for_each(|all| all.sort_by_key(|it| it.end));
        module
    }

    fn assign(&mut self, target: Expr<'t>, assignment: Assignment<'t>) {
        let (mut pending, mut value) = (vec![target], assignment.value);
        while let Some(it) = pending.pop() {
            match it.kind() {
                "identifier" | "attribute" => {
                    let key = (self.home(it), self.text(it));
                    self.assignments
                        .entry(key)
                        .or_default()
                        .push(Assignment { value, ..assignment })
                }
                "subscript" | "type" => {}
                _ => {
                    value = None;
                    pending.extend(it.field("name").map_or_else(|| it.children(), |it| vec![it]));
                }
            }
        }
    }

    fn home(&self, name: Expr<'t>) -> usize {
        if self.text(name).starts_with("self.") {
            self.scopes[name.scope].class
        } else {
            name.scope
        }
    }

    pub fn text(&self, expr: Expr<'t>) -> &'t str {
        &self.text[expr.node.byte_range()]
    }

    /// What a name was last assigned, where every path agrees on that; any other expression itself.
    pub fn value(&self, mut expr: Expr<'t>) -> Option<Expr<'t>> {
        for _ in 0..MAX_ALIASES {
            expr = match expr.kind() {
                "parenthesized_expression" => *expr.children().first()?,
                "identifier" | "attribute" => {
                    let mut scopes =
                        std::iter::successors(Some(self.home(expr)), |&it| self.scopes[it].parent);
                    let Some(all) =
                        scopes.find_map(|it| self.assignments.get(&(it, self.text(expr))))
                    else {
                        return Some(expr);
                    };
                    let start = expr.node.start_byte();
                    let last = all[..all.partition_point(|it| it.end <= start)].last();
                    let is_sure = |it: &&Assignment<'t>| {
                        it.block_end >= start && it.value.is_none_or(|it| it.scope == expr.scope)
                    };
                    last.filter(is_sure).or(all.first().filter(|_| all.len() == 1))?.value?
                }
                _ => return Some(expr),
            };
        }
        None
    }

    /// The last name of what a call calls, the object before that, and its arguments by position.
    /// A list that is unpacked among them is the last.
    pub fn call(&self, expr: Expr<'t>) -> Option<(&'t str, Option<Expr<'t>>, Vec<Expr<'t>>)> {
        let callee = expr.field("function").filter(|_| expr.kind() == "call")?;
        let mut arguments =
            expr.field("arguments").filter(|it| it.kind() == "argument_list")?.children();
        arguments.retain(|it| !matches!(it.kind(), "keyword_argument" | "dictionary_splat"));
        arguments.truncate(
            arguments
                .iter()
                .position(|it| it.kind() == "list_splat")
                .map_or(usize::MAX, |it| it + 1),
        );
        Some((
            self.text(callee.field("attribute").unwrap_or(callee)),
            callee.field("object"),
            arguments,
        ))
    }

    pub fn keyword(&self, call: Expr<'t>, name: &str) -> Option<Expr<'t>> {
        let mut arguments = call.field("arguments")?.children().into_iter();
        arguments
            .find(|it| it.field("name").is_some_and(|it| self.text(it) == name))?
            .field("value")
    }
}
