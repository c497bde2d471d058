//! From the units that are kept to the texts that the compiler gets.

use std::borrow::Cow;
use std::fmt::Write;

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::{self, Db, File};
use cuf_fortran::hir::UnitKind;
use cuf_fortran::{SymbolId, UnitRef};
use cuf_syntax::{Language, SourceForm, lexical};
use rustc_hash::FxHashMap;

use super::{Line, Rewriter, Set};
use crate::{Source, digest, rules};

const LONGEST_NAME: usize = 63;
const SUPPORT: &str = include_str!("support.f90");

impl Rewriter<'_> {
    pub(super) fn write_files(&mut self) {
        let (sema, db) = (self.sema, self.sema.db);
        let mut units = Set::default();
        for &unit in self.kept.iter().filter(|&&it| sema.unit(it).host.is_none()) {
            self.after_its_modules(unit, &mut Set::default(), &mut units);
        }
        self.refuse_namesakes(&units);

        // The first source has the runtime's interface, and what is left of NVIDIA's modules.
        let support = Source {
            path: "cudafor".into(),
            text: SUPPORT.into(),
            flags: Vec::new(),
            needs: Vec::new(),
        };
        self.program.sources.push(support);
        let (mut homes, mut latest) = (FxHashMap::default(), FxHashMap::default());
        for unit in units {
            let (file, lines) = (db.file(unit.file), self.unit(unit));
            let needs = self.needs.get(&unit).into_iter().flatten();
            let needs: Vec<usize> =
                needs.filter_map(|it| homes.get(it).copied()).chain([0]).collect();
            let is_acyclic =
                |&index: &usize| needs.iter().all(|&it| it == index || !self.depends_on(it, index));
            let home = match latest.get(&file).copied().filter(is_acyclic) {
                _ if file.is_bundled(db) => 0,
                Some(index) => index,
                None => {
                    let (path, flags) = (file.path(db).to_owned(), self.flags(file));
                    self.program.sources.push(Source {
                        path,
                        text: String::new(),
                        flags,
                        needs: Vec::new(),
                    });
                    self.program.sources.len() - 1
                }
            };
            let source = &mut self.program.sources[home];
            source.needs.extend(needs.into_iter().filter(|&it| it != home));
            source.needs.sort_unstable();
            source.needs.dedup();
            write_lines(db, &lines, &mut source.text);
            homes.insert(unit, home);
            latest.insert(file, home);
        }
    }

    fn after_its_modules(&self, unit: UnitRef, open: &mut Set<UnitRef>, order: &mut Set<UnitRef>) {
        if !order.contains(&unit) && open.insert(unit) {
            for &module in self.needs.get(&unit).into_iter().flatten() {
                self.after_its_modules(module, open, order);
            }
            order.insert(unit);
        }
    }

    fn depends_on(&self, source: usize, other: usize) -> bool {
        self.program.all_needs(source).contains(&other)
    }

    /// Two parts of the program may each have found their own module or procedure of one name.
    fn refuse_namesakes(&mut self, units: &Set<UnitRef>) {
        let (sema, mut seen) = (self.sema, FxHashMap::default());
        for &unit in units.iter().filter(|&&it| !sema.scope(it).is_bundled) {
            let (hir, span) = (sema.unit(unit), sema.declaration(SymbolId::of_unit(unit)));
            let is_linked = hir.kind == UnitKind::Module || hir.kind.is_procedure();
            let Some(name) = hir.name.filter(|_| is_linked).map(|it| it.name) else { continue };
            if let Some(other) = seen.insert((name, hir.kind == UnitKind::Module), span) {
                let message = format!("the program would hold two units named `{name}`");
                let refusal = Diagnostic::new(&rules::CANNOT_RUN, span, message)
                    .label(other, "the other")
                    .help("name the file with the right one after the main program's");
                self.refusals.push(refusal);
            }
        }
    }

    fn flags(&self, file: File) -> Vec<String> {
        let options = workspace::options(self.sema.db, file);
        let mut flags: Vec<String> = Vec::new();
        if options.default_real_8 {
            flags.extend(["-fdefault-real-8".into(), "-fdefault-double-8".into()]);
        }
        flags.extend(options.default_integer_8.then(|| "-fdefault-integer-8".into()));
        flags.extend(self.directives_of(file).openmp.then(|| "-fopenmp".into()));
        flags.extend(options.include_dirs.iter().map(|it| format!("-I{}", it.display())));
        flags
    }
}

/// With the markers that make messages and backtraces name the user's lines.
fn write_lines(db: &dyn Db, lines: &[Line], text: &mut String) {
    let mut next = None;
    for Line { span, text: line } in lines {
        let file = db.file(span.file);
        let number = workspace::line_index(db, file).line_col(span.range.start()).line + 1;
        if next != Some((file, number)) && !file.is_bundled(db) {
            let path = file.path(db).to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
            _ = writeln!(text, "# {number} \"{}\"", path.replace(char::is_control, "?"));
        }
        next = Some((file, number + 1));
        _ = writeln!(text, "{}", with_short_names(line));
    }
}

/// nvfortran takes longer names than gfortran does.
fn with_short_names(line: &str) -> Cow<'_, str> {
    let is_apart = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    if line.split(is_apart).all(|it| it.len() <= LONGEST_NAME) {
        return line.into();
    }
    let (code, mut start) = (lexical::mask(line, Language::Fortran(SourceForm::Free)), 0);
    let pieces = code.split_inclusive(is_apart).map(|piece| {
        let typed = &line.as_bytes()[start..start + piece.len()];
        start += piece.len();
        match piece.trim_end_matches(is_apart) {
            name if name.len() > LONGEST_NAME && name.starts_with(char::is_alphabetic) => {
                format!("{name:.40}_{:x}{}", digest(name), &piece[name.len()..]).into_bytes()
            }
            _ => typed.to_vec(),
        }
    });
    String::from_utf8_lossy(&pieces.flatten().collect::<Vec<_>>()).into_owned().into()
}
