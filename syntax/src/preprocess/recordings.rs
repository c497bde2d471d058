//! A header is preprocessed once for each state of the macros that it reads, and replayed after that.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::expand::{Macro, Replacement};
use super::output::Excerpt;
use super::{MacroUse, Preprocessed, Preprocessor};
use crate::{FileId, IncludeStyle, Language, TextSize};

const MAX_RECORDINGS: usize = 6;

/// What one header has given. It is recorded from its second reading on, since most have only one.
#[derive(Default)]
pub struct Recordings(Mutex<Option<Vec<Arc<Recording>>>>);

struct Recording {
    language: Language,
    text: Arc<str>,
    /// The hashes of the names that it looked up, and what the macros among them were at its start.
    names: FxHashSet<u64>,
    state: u64,
    /// Each with whether `#pragma once` had closed the file at the start.
    opened: Vec<(Opened, bool)>,
    output: Excerpt,
    /// Its indices and offsets count from the header's start.
    info: Preprocessed,
    /// The uses of macros from outside, by index, with their names.
    outer_uses: Vec<(usize, SmolStr)>,
    /// What it leaves each name that it defines or removes.
    macros: Vec<(SmolStr, Option<Defined>)>,
    once: Vec<FileId>,
    tokens: usize,
    bytes: usize,
}

/// The index of a definition, and its replacement.
type Defined = (usize, Arc<Replacement>);

#[derive(Clone)]
pub(super) struct Opened {
    pub name: SmolStr,
    pub style: IncludeStyle,
    pub from: FileId,
    pub found: Option<(FileId, Arc<str>)>,
}

/// The sum of the digests of those macros whose names are among `names`.
fn state_of(names: &FxHashSet<u64>, macros: &FxHashMap<u64, u64>) -> u64 {
    match names.len() < macros.len() {
        true => {
            names.iter().filter_map(|it| macros.get(it)).fold(0, |sum, it| it.wrapping_add(sum))
        }
        false => macros
            .iter()
            .filter(|it| names.contains(it.0))
            .fold(0, |sum, it| it.1.wrapping_add(sum)),
    }
}

impl Preprocessor<'_> {
    /// Reads the file of the frame, which has just begun.
    pub(super) fn scan_or_replay(&mut self) {
        let recordings = self.includes.recordings(self.frame.file).filter(|_| !self.gave_up);
        let Some(Recordings(recordings)) = recordings else { return self.scan() };
        let known = recordings.lock().unwrap().clone();
        let Some(known) = known else {
            recordings.lock().unwrap().get_or_insert_default();
            return self.scan();
        };
        if let Some(recording) = known.iter().find(|it| self.fits(it)) {
            return self.replay(recording);
        }
        if let Some(recording) = self.record() {
            let mut all = recordings.lock().unwrap();
            let all = all.get_or_insert_default();
            all.retain(|it| it.text == recording.text);
            all.truncate(MAX_RECORDINGS - 1);
            all.insert(0, Arc::new(recording));
        }
    }

    fn fits(&self, recording: &Recording) -> bool {
        let opens_alike = |(it, was_closed): &(Opened, bool)| {
            self.includes.open(&it.name, it.style, it.from) == it.found
                && it.found.as_ref().is_none_or(|(file, _)| {
                    self.once.contains(file) == *was_closed
                        && (*was_closed || self.outer.iter().all(|it| it.file != *file))
                })
        };
        (recording.language, &recording.text) == (self.language, &self.frame.text)
            && recording.tokens <= self.tokens_left
            && recording.bytes <= self.bytes_left
            && state_of(&recording.names, &self.macros.digests) == recording.state
            && recording.opened.iter().all(opens_alike)
    }

    fn record(&mut self) -> Option<Recording> {
        let (digests, once) = (self.macros.digests.clone(), self.once.clone());
        let (mark, opened, offset) =
            (self.output.mark(), self.opened.len(), TextSize::of(&self.output.text));
        let effects = |it: &Self| (it.errors.len(), it.counter, it.looks_around, it.gave_up);
        let (before, tokens, bytes) = (effects(self), self.tokens_left, self.bytes_left);
        let Preprocessed {
            inactive, branches, definitions, uses, includes, tested, undefined, ..
        } = &self.info;
        let starts = [
            inactive.len(),
            branches.len(),
            definitions.len(),
            uses.len(),
            includes.len(),
            tested.len(),
            undefined.len(),
        ];
        let outer = self.macros.lookups.replace(Some(FxHashSet::default()));
        self.scan();
        let names = self.macros.lookups.replace(outer).unwrap_or_default();
        self.macros.note_lookups(&names);
        if effects(self) != before {
            return None;
        }
        let (all, first) = (&self.info, starts[2]);
        let mut info = Preprocessed {
            inactive: all.inactive[starts[0]..].to_vec(),
            branches: all.branches[starts[1]..].to_vec(),
            definitions: all.definitions[first..].to_vec(),
            uses: all.uses[starts[3]..].to_vec(),
            includes: all.includes[starts[4]..].to_vec(),
            tested: all.tested[starts[5]..].to_vec(),
            undefined: all.undefined[starts[6]..].to_vec(),
            ..Preprocessed::default()
        };
        info.includes.iter_mut().for_each(|it| it.expanded_offset -= offset);
        let mut outer_uses = Vec::new();
        for (index, MacroUse { definition, .. }) in info.uses.iter_mut().enumerate() {
            match definition.checked_sub(first) {
                Some(own) => *definition = own,
                None => outer_uses.push((index, all.definitions[*definition].name.clone())),
            }
        }
        let left = |name: &SmolStr| {
            let last = self
                .macros
                .peek(name)
                .and_then(|it| Some((it.definition? - first, it.replacement.clone())));
            (name.clone(), last)
        };
        let was_closed = |it: &Opened| it.found.as_ref().is_some_and(|it| once.contains(&it.0));
        Some(Recording {
            language: self.language,
            text: self.frame.text.clone(),
            state: state_of(&names, &digests),
            names,
            opened: self.opened[opened..].iter().map(|it| (it.clone(), was_closed(it))).collect(),
            output: self.output.since(mark),
            macros: info
                .definitions
                .iter()
                .map(|it| &it.name)
                .chain(&info.undefined)
                .map(left)
                .collect(),
            info,
            outer_uses,
            once: self.once.difference(&once).copied().collect(),
            tokens: tokens - self.tokens_left,
            bytes: bytes - self.bytes_left,
        })
    }

    fn replay(&mut self, recording: &Recording) {
        let (info, all) = (&recording.info, &mut self.info);
        let (first, first_use, offset) =
            (all.definitions.len(), all.uses.len(), TextSize::of(&self.output.text));
        all.inactive.extend_from_slice(&info.inactive);
        all.branches.extend_from_slice(&info.branches);
        all.definitions.extend_from_slice(&info.definitions);
        all.tested.extend_from_slice(&info.tested);
        all.undefined.extend_from_slice(&info.undefined);
        let includes = info.includes.iter().cloned();
        all.includes.extend(
            includes
                .map(|it| super::Include { expanded_offset: it.expanded_offset + offset, ..it }),
        );
        all.uses.extend(
            info.uses.iter().map(|it| MacroUse { definition: it.definition + first, ..it.clone() }),
        );
        for (index, name) in &recording.outer_uses {
            all.uses[first_use + index].definition =
                self.macros.peek(name).and_then(|it| it.definition).unwrap_or_default();
        }
        for (name, left) in &recording.macros {
            match left {
                Some((index, replacement)) => {
                    self.macros.insert(name.clone(), Macro::of(first + index, replacement.clone()))
                }
                None => self.macros.remove(name),
            }
        }
        self.macros.note_lookups(&recording.names);
        self.opened.extend(recording.opened.iter().map(|it| it.0.clone()));
        self.once.extend(&recording.once);
        self.output.append(&recording.output);
        self.tokens_left -= recording.tokens;
        self.bytes_left -= recording.bytes;
    }
}
