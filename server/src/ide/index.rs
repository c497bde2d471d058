//! Every name in one file and what it includes, with what it names.

use std::sync::Arc;

use cuf_base::workspace::{self, Db, File};
use cuf_syntax::{FileId, Language, Span};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::frontend::{Frontend, Handle, unit_of, with_frontend};
use super::macros::Macros;
use super::{Cursor, Kind, Role, Traits, code, range_of, text_at};

/// Equal in every file for one and the same thing.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    /// In lower case for Fortran.
    pub name: SmolStr,
    pub home: Option<Span>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Definition {
    pub identity: Identity,
    pub spelling: SmolStr,
    pub kind: Kind,
    pub traits: Traits,
    pub handle: Handle,
    /// Its name in the declaration that this file sees.
    pub declaration: Option<Span>,
    /// Its name where it is defined, unless only a search could find that.
    pub definition: Option<Span>,
    /// The whole of a procedure.
    pub extent: Option<Span>,
    /// The name by which the linker joins a C function's declarations to its definition.
    pub link: Option<SmolStr>,
}

impl Definition {
    /// A symbol that is declared and defined in one place, or with no place a builtin.
    pub(super) fn new(handle: Handle, name: &str, kind: Kind, place: Option<Span>) -> Definition {
        Definition {
            identity: Identity { name: name.into(), home: place },
            spelling: name.into(),
            kind,
            traits: if place.is_some() { Traits::empty() } else { Traits::LIBRARY },
            handle,
            declaration: place,
            definition: place,
            extent: None,
            link: None,
        }
    }

    pub(super) fn place(&self) -> Option<Span> {
        self.definition.or(self.declaration)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    /// The span holds the name.
    Typed,
    /// The span holds a generic name or an operator, which leads here.
    Chosen,
    /// The span holds a macro call. The name is in a macro's body, which has an occurrence too.
    Expanded,
    /// The span holds a macro call that pastes the name together, or takes it from the settings.
    Pasted,
}

#[derive(Debug, Clone)]
pub(super) struct Occurrence {
    pub span: Span,
    /// An index into the definitions.
    pub target: usize,
    pub role: Role,
    pub origin: Origin,
    /// The procedure in whose body it stands.
    pub within: Option<usize>,
    /// It was not parsed, and only looks like the name that is in sight there.
    pub is_guess: bool,
}

#[derive(Debug)]
pub(super) struct Index {
    pub unit: File,
    pub definitions: Vec<Definition>,
    /// In order of place.
    pub occurrences: Vec<Occurrence>,
    /// Other names that may lead to a definition from other files: renames and generics.
    pub aliases: Vec<(usize, SmolStr)>,
    /// What the preprocessor skips every time that it reads it.
    pub inactive: Vec<Span>,
}

#[salsa::tracked(no_eq, lru = 16)]
pub(super) fn index(db: &dyn Db, unit: File) -> Arc<Index> {
    Arc::new(build(db, unit, Wanted::All))
}

/// The part of an index that is about things of one name. It is small enough to keep for every
/// file, and no change to where other things are defined outdates it.
#[salsa::tracked(no_eq, lru = 8192)]
pub(super) fn index_for_name(db: &dyn Db, unit: File, name: SmolStr) -> Arc<Index> {
    let mut index = build(db, unit, Wanted::Named(&name));
    index.keep_to(&name);
    Arc::new(index)
}

/// The occurrences that may spell either name or stand for a thing so named, with no guesses.
pub(super) fn index_for_rename(db: &dyn Db, unit: File, names: [&str; 2]) -> Index {
    let mut index = build(db, unit, Wanted::Spelt(names));
    index.occurrences.retain(|it| it.target != UNWANTED);
    index
}

/// Which things need a definition, which is costly for those of other files.
#[derive(Clone, Copy)]
enum Wanted<'a> {
    All,
    Named(&'a str),
    Spelt([&'a str; 2]),
}

fn build(db: &dyn Db, unit: File, wanted: Wanted<'_>) -> Index {
    with_frontend(db, unit, |frontend| {
        let mut builder = IndexBuilder {
            db,
            frontend,
            wanted,
            language: workspace::options(db, unit).language,
            macros: Macros::new(db, frontend.preprocessed()),
            targets: FxHashMap::default(),
            index: Index {
                unit,
                definitions: Vec::new(),
                occurrences: Vec::new(),
                aliases: Vec::new(),
                inactive: Vec::new(),
            },
        };
        frontend.add_occurrences(&mut builder);
        for (handle, span, role) in builder.macros.occurrences() {
            builder.add_as(handle, span, role, Origin::Typed, None);
        }
        builder.add_inactive();
        builder.index.sort();
        builder.index
    })
}

/// The index that shows a file.
pub(super) fn index_of(db: &dyn Db, file: File) -> &Index {
    index(db, unit_of(db, file))
}

impl Index {
    fn sort(&mut self) {
        let key =
            |it: &Occurrence| (it.span.file, it.span.range.start(), it.span.range.end(), it.origin);
        self.occurrences.sort_by_key(|it| (key(it), it.role, it.target, it.is_guess));
        self.occurrences.dedup_by_key(|it| (key(it), it.target, it.within));
    }

    /// Keeps the things of this name, and the procedures in which they occur.
    fn keep_to(&mut self, name: &str) {
        let all = std::mem::take(&mut self.definitions);
        let is_named = |target: usize| all.get(target).is_some_and(|it| it.identity.name == name);
        self.occurrences.retain(|it| is_named(it.target));
        self.occurrences.shrink_to_fit();
        self.aliases.retain(|it| is_named(it.0));
        let mut kept: IndexSet<usize, FxBuildHasher> =
            (0..all.len()).filter(|&it| is_named(it)).collect();
        let mut keep = |target: &mut usize| *target = kept.insert_full(*target).0;
        for it in &mut self.occurrences {
            keep(&mut it.target);
            it.within.iter_mut().for_each(&mut keep);
        }
        self.aliases.iter_mut().for_each(|it| keep(&mut it.0));
        self.definitions = kept.into_iter().map(|it| all[it].clone()).collect();
    }

    /// The occurrences of a file from an offset on.
    fn starting_at(&self, place: Span) -> &[Occurrence] {
        let here = self.in_file(place.file);
        &here[here.partition_point(|it| it.span.range.start() < place.range.start())..]
    }

    pub(super) fn in_file(&self, file: FileId) -> &[Occurrence] {
        let start = self.occurrences.partition_point(|it| it.span.file < file);
        &self.occurrences[start..self.occurrences.partition_point(|it| it.span.file <= file)]
    }

    /// The declarations of the locals that have no other occurrence.
    pub(super) fn unused_locals(&self) -> Vec<Span> {
        let mut is_used = vec![false; self.definitions.len()];
        let uses = self.occurrences.iter().filter(|it| !it.role.declares());
        uses.for_each(|it| is_used[it.target] = true);
        let unused = self.occurrences.iter().filter(|it| {
            it.origin == Origin::Typed
                && !is_used[it.target]
                && self.target(it).traits.contains(Traits::LOCAL)
        });
        unused.map(|it| it.span).collect()
    }

    pub(super) fn target(&self, occurrence: &Occurrence) -> &Definition {
        &self.definitions[occurrence.target]
    }

    /// The name that was typed under the cursor, or failing that an operator.
    pub(super) fn at(&self, db: &dyn Db, cursor: Cursor) -> Option<&Occurrence> {
        let here = self.in_file(cursor.file.id(db)).iter();
        here.filter(|it| {
            it.origin <= Origin::Chosen && it.span.range.contains_inclusive(cursor.offset)
        })
        .min_by_key(|it| (it.origin, it.span.range.end() == cursor.offset, it.span.range.len()))
    }

    /// The specific that a generic call chose; otherwise what the occurrence names.
    pub(super) fn chosen(&self, occurrence: &Occurrence) -> &Definition {
        let later = self.starting_at(occurrence.span).iter();
        let mut same =
            later.take_while(|it| it.span.range.start() == occurrence.span.range.start());
        self.target(
            same.find(|it| it.origin == Origin::Chosen && it.span == occurrence.span)
                .unwrap_or(occurrence),
        )
    }
}

/// The target of what has not the wanted name. Its occurrences still show which branches were read.
const UNWANTED: usize = usize::MAX;

pub(super) struct IndexBuilder<'a> {
    db: &'a dyn Db,
    frontend: &'a dyn Frontend,
    wanted: Wanted<'a>,
    language: Language,
    macros: Macros<'a>,
    targets: FxHashMap<Handle, Option<usize>>,
    index: Index,
}

impl IndexBuilder<'_> {
    /// Adds an occurrence of the name `written`, which a macro call at `span` may have made.
    pub(super) fn add(
        &mut self,
        handle: Handle,
        written: &str,
        span: Span,
        role: Role,
        within: Option<Handle>,
    ) {
        let in_bodies = self.macros.origins(span, written, self.language);
        let origin = match &in_bodies {
            None if is_other_word(text_at(self.db, span), written) => Origin::Pasted,
            None => Origin::Typed,
            Some(places) if places.is_empty() => Origin::Pasted,
            Some(_) => Origin::Expanded,
        };
        self.add_as(handle, span, role, origin, within);
        for place in in_bodies.into_iter().flatten() {
            self.add_as(handle, place, Role::Mention, Origin::Typed, None);
        }
    }

    pub(super) fn add_as(
        &mut self,
        handle: Handle,
        span: Span,
        role: Role,
        origin: Origin,
        within: Option<Handle>,
    ) {
        let within = within.and_then(|it| self.define(it));
        // A `use` may give a thing another name, and a macro may paste one from pieces.
        let is_spelt = matches!(self.wanted, Wanted::Spelt(names) if {
            let text = text_at(self.db, span);
            origin == Origin::Pasted || text.contains('\n') || names.iter().any(|it| it.eq_ignore_ascii_case(text))
        });
        let target = if is_spelt { self.define(handle) } else { self.target(handle) };
        if let Some(target) = target.filter(|_| !span.range.is_empty()) {
            self.index.occurrences.push(Occurrence {
                span,
                target,
                role,
                origin,
                within,
                is_guess: false,
            });
        }
    }

    pub(super) fn add_alias(&mut self, handle: Handle, name: &str) {
        let alias = self.target(handle).map(|target| (target, name.into()));
        self.index.aliases.extend(alias);
    }

    fn add_inactive(&mut self) {
        self.index.sort();
        // A header with a guard is read once and skipped ever after.
        let was_read = |region: Span| {
            let mut inside =
                self.index.starting_at(region).iter().take_while(|it| region.contains(it.span));
            inside.any(|it| it.role != Role::Mention)
        };
        let mut seen = FxHashSet::default();
        let regions = self.frontend.preprocessed().inactive.iter().copied();
        let regions: Vec<Span> = regions.filter(|&it| seen.insert(it) && !was_read(it)).collect();
        regions.iter().for_each(|&region| self.add_unparsed(region));
        self.index.inactive = regions;
    }

    /// Adds the words of a skipped branch or a directive that are plainly names in sight there.
    pub(super) fn add_unparsed(&mut self, region: Span) {
        if let Wanted::Spelt(_) = self.wanted {
            return;
        }
        let (frontend, language) = (self.frontend, self.language);
        let text = code::masked(self.db, self.db.file(region.file));
        let scope = frontend.scope_at(region);
        let (mut depth, mut counted) = (0, usize::from(region.range.start()));
        for word in code::words(text, region.range.into()) {
            for byte in text[std::mem::replace(&mut counted, word.start)..word.start].bytes() {
                depth = if byte == b'\n' {
                    0
                } else {
                    depth + i32::from(byte == b'(') - i32::from(byte == b')')
                };
            }
            let (name, span) =
                (&text[word.clone()], Span::new(region.file, range_of(word.clone())));
            let after = text[word.end..].trim_start();
            let is_argument_keyword = language.is_fortran()
                && depth > 0
                && after.starts_with('=')
                && !after.starts_with("==");
            let handle = self.macros.named(name).or_else(|| {
                let is_name = !is_argument_keyword
                    && !frontend.is_keyword(name)
                    && !text[..word.start].ends_with('#');
                is_name
                    .then(|| scope.resolve(&code::last_designator(&text[..word.end], language)))?
            });
            if let Some(target) = handle.and_then(|it| self.target(it)) {
                let (role, origin) = (Role::Mention, Origin::Typed);
                let guess = Occurrence { span, target, role, origin, within: None, is_guess: true };
                self.index.occurrences.push(guess);
            }
        }
    }

    fn target(&mut self, handle: Handle) -> Option<usize> {
        let may_be = |name| self.frontend.may_be_named(handle, name);
        let is_wanted = match self.wanted {
            Wanted::All => true,
            Wanted::Named(name) => may_be(name),
            Wanted::Spelt(names) => names.into_iter().any(may_be),
        };
        if is_wanted { self.define(handle) } else { Some(UNWANTED) }
    }

    fn define(&mut self, handle: Handle) -> Option<usize> {
        *self.targets.entry(handle).or_insert_with(|| {
            self.index.definitions.push(match handle {
                Handle::Macro(number) => self.macros.define(number),
                _ => self.frontend.define(handle)?,
            });
            Some(self.index.definitions.len() - 1)
        })
    }
}

/// A pasted name has the span of the macro argument that it was made from.
fn is_other_word(typed: &str, name: &str) -> bool {
    let is_word = |text: &str| text.bytes().all(code::is_name_byte);
    !typed.eq_ignore_ascii_case(name) && is_word(typed) && is_word(name)
}

/// The name that was typed at a span, without the continuation that may split it.
pub(super) fn written(db: &dyn Db, span: Span) -> String {
    let text = text_at(db, span);
    if !text.contains('\n') {
        return text.to_owned();
    }
    let code = &code::masked(db, db.file(span.file))[span.range];
    code.bytes().filter(|&byte| code::is_name_byte(byte)).map(char::from).collect()
}
