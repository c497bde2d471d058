//! What may stand at the cursor, read from the tree of its statement with a marker typed there.

use cuf_syntax::c::{Kind, NameKind, Node};

use super::marker::{MARKER, Reader, names_of, nodes_around, typed_tokens};

#[derive(Debug, PartialEq)]
pub(super) enum Context {
    /// A name that the statement declares, or the rest of a number.
    Nothing,
    Statement,
    Name,
    /// After `.` or `->`. The operand has these names, and ends `gap` bytes before the cursor's word.
    Member {
        names: Vec<String>,
        gap: usize,
    },
    /// After `::`.
    Qualified(String),
}

/// `statement` stops before the word being typed.
pub(super) fn context(
    statement: &str,
    is_cpp: bool,
    kind_of: &dyn Fn(&str) -> Option<NameKind>,
) -> Context {
    let tree = Reader { is_cpp, kind_of }.closed(statement);
    let tokens: Vec<_> = typed_tokens(&tree).collect();
    if tokens.iter().any(|it| it.kind() == Kind::Number && it.text().ends_with(MARKER)) {
        return Context::Nothing;
    }
    let Some(at) = tokens.iter().position(|it| it.text() == MARKER) else { return Context::Name };
    let marker = tokens[at];
    let around = nodes_around(marker);
    match (&tokens[..at], &around[..]) {
        ([], _) => Context::Statement,
        ([.., last, selector], [.., parent])
            if matches!(selector.kind(), Kind::Dot | Kind::Arrow) =>
        {
            let base = parent.first_child().filter(|_| parent.kind() == Kind::Member);
            let gap = usize::from(marker.span().range.start() - last.span().range.end());
            Context::Member {
                names: base.map_or_else(|| vec![last.text().to_owned()], names_of),
                gap,
            }
        }
        ([.., name, colons], _) if colons.kind() == Kind::ColonColon => {
            Context::Qualified(name.text().to_owned())
        }
        (_, [.., declarator, name])
            if name.kind() == Kind::Name
                && declarator.kind() == Kind::Declarator
                && follows_type(*declarator, kind_of) =>
        {
            Context::Nothing
        }
        _ => Context::Name,
    }
}

/// After `unsigned` or an unknown word, more of the type may come.
fn follows_type(declarator: Node<'_>, kind_of: &dyn Fn(&str) -> Option<NameKind>) -> bool {
    let specifiers = std::iter::successors(declarator.parent(), |it| it.parent())
        .find_map(|it| it.child(Kind::Specifiers));
    specifiers.into_iter().flat_map(Node::all_tokens).any(|it| match it.kind() {
        Kind::Ident => {
            matches!(
                kind_of(it.text()),
                Some(NameKind::Type | NameKind::VectorType | NameKind::TypeTemplate)
            )
        }
        Kind::ShortKw | Kind::LongKw | Kind::SignedKw | Kind::UnsignedKw => {
            declarator.has(Kind::Pointer)
        }
        kind => (Kind::VoidKw..=Kind::AutoKw).contains(&kind),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_tells_what_may_come() {
        let at = |statement| {
            context(statement, true, &|name| (name == "real").then_some(NameKind::Type))
        };
        let member = |names: &[&str], gap| Context::Member {
            names: names.iter().map(|it| it.to_string()).collect(),
            gap,
        };
        assert_eq!(at("  "), Context::Statement);
        assert_eq!(at("else f(1, cells[g(i)].at -> "), member(&["cells", "at"], 4));
        assert_eq!(at("k<<<grid."), member(&["grid"], 1));
        assert_eq!(at("x = lib::"), Context::Qualified("lib".into()));
        for declares in ["real *", "int a = f(1, 2), ", "void f(int n, real "] {
            assert_eq!(at(declares), Context::Nothing, "{declares}");
        }
        for uses in ["x = a * ", "int a = f(1, ", "unsigned ", "x = (real)"] {
            assert_eq!(at(uses), Context::Name, "{uses}");
        }
    }
}
