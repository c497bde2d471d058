//! The declarations of a file as a tree, and a search through those of all files.

use std::cmp::Reverse;

use cuf_base::workspace::{self, Database, Db, File};
use cuf_syntax::Span;
use rayon::prelude::*;
use smol_str::SmolStr;

use super::frontend::{unit_of, with_frontend};
use super::{Kind, workspace_files};

const MAX_MATCHES: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub name: SmolStr,
    pub kind: Kind,
    pub detail: &'static str,
    /// Its name.
    pub span: Span,
    /// Holds `span`.
    pub extent: Span,
    pub children: Vec<Item>,
}

impl Item {
    pub(super) fn new(
        name: &str,
        kind: Kind,
        detail: &'static str,
        span: Span,
        extent: Span,
    ) -> Item {
        Item {
            name: name.into(),
            kind,
            detail,
            span,
            extent: span.cover(extent),
            children: Vec::new(),
        }
    }
}

#[salsa::tracked(returns(deref))]
pub fn outline(db: &dyn Db, file: File) -> Vec<Item> {
    let mut items = with_frontend(db, unit_of(db, file), |frontend| {
        let macros = frontend.preprocessed().definitions.iter();
        let macros = macros
            .filter_map(|it| Some(Item::new(&it.name, Kind::Macro, "", it.span?, it.directive?)));
        frontend.items(file.id(db)).into_iter().chain(macros).collect::<Vec<_>>()
    });
    items.retain(|it| it.span.file == file.id(db) && !it.name.is_empty());
    items.sort_by_key(|it| {
        (it.extent.range.start(), Reverse(it.extent.range.end()), it.span.range.start())
    });
    items.dedup_by(|a, b| (a.span, &a.name) == (b.span, &b.name));
    let mut roots = Vec::new();
    for item in items {
        let mut siblings: &mut Vec<Item> = &mut roots;
        while siblings
            .last()
            .is_some_and(|last| last.extent.contains(item.extent) && last.extent != item.extent)
        {
            siblings = &mut siblings.last_mut().expect("it was just seen").children;
        }
        siblings.push(item);
    }
    roots
}

/// Every item with its container, in source order.
pub fn flatten(items: &[Item]) -> Vec<(&Item, Option<&Item>)> {
    let mut flat = Vec::new();
    let mut pending: Vec<_> = items.iter().rev().map(|item| (item, None)).collect();
    while let Some((item, container)) = pending.pop() {
        flat.push((item, container));
        pending.extend(item.children.iter().rev().map(|child| (child, Some(item))));
    }
    flat
}

/// The items whose names hold the letters of `query` in order, best first, with their containers.
pub fn search<'db>(db: &'db Database, query: &str) -> Vec<(&'db Item, Option<&'db Item>)> {
    let mut files = workspace_files(db);
    files.extend(
        db.projects()
            .iter()
            .flat_map(|&it| workspace::included_files(db, it))
            .filter(|&it| workspace::language_of(it.path(db)).is_none()),
    );
    let all = db.projects().iter().flat_map(|&it| workspace::opencl_sources(db, it));
    files.extend(all.filter(|it| it.host(db).is_some()));
    files.sort_by_key(|it| it.id(db));
    files.dedup();
    files.par_iter().for_each_with(db.clone(), |db, &file| _ = outline(db, file));
    let query = query.to_ascii_lowercase();
    let items = files.into_iter().flat_map(|file| flatten(outline(db, file)));
    let mut found: Vec<_> = items.filter_map(|it| Some((rank(&it.0.name, &query)?, it))).collect();
    found.sort_by_key(|&(rank, (item, _))| (rank, item.kind == Kind::Interface, item.name.len()));
    found.into_iter().take(MAX_MATCHES).map(|(_, it)| it).collect()
}

/// Less is better.
fn rank(name: &str, query: &str) -> Option<u8> {
    let mut letters = name.bytes().map(|byte| byte.to_ascii_lowercase());
    query.bytes().all(|wanted| letters.any(|letter| letter == wanted)).then(|| {
        match name.to_ascii_lowercase().find(query) {
            Some(0) => u8::from(name.len() > query.len()),
            Some(_) => 2,
            None => 3,
        }
    })
}
