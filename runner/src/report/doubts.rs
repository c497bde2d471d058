//! Faults that may come of what we chose, which are notes and no findings.

use cuf_base::diagnostic::Diagnostic;
use cuf_base::workspace::Db;

use super::findings::Translator;
use crate::cpu::Finding;
use crate::joined;

const MAX_NOTES: usize = 5;
const MAX_AVOIDED: usize = 3;
const MAX_FLAGS: usize = 8;

impl Translator<'_> {
    /// The findings, and the notes for the faults that have an excuse.
    pub fn sort_out(
        &self,
        faults: &[Finding],
        excuses: &[Vec<String>],
    ) -> (Vec<Diagnostic>, Vec<String>) {
        let with_excuse =
            |wanted: bool| faults.iter().zip(excuses).filter(move |it| it.1.is_empty() != wanted);
        let [certain, mut doubtful] = [false, true].map(|it| {
            self.diagnostics(&with_excuse(it).map(|it| it.0.clone()).collect::<Vec<_>>())
        });
        doubtful.retain(|doubt| !certain.iter().any(|it| self.is_same_fault(it, doubt)));
        let note = |doubt: &Diagnostic| {
            let is_it = |fault: &Finding| {
                self.diagnostics(std::slice::from_ref(fault))
                    .iter()
                    .any(|it| (it.span, it.rule.code) == (doubt.span, doubt.rule.code))
            };
            let flags = with_excuse(true).find(|it| is_it(it.0)).into_iter().flat_map(|it| it.1);
            format!(
                "possible {}, but it rests on what was chosen: {}. To be sure, give {}",
                title(self.db, doubt),
                doubt.message,
                joined(flags.take(MAX_FLAGS), " "),
            )
        };
        let notes = first_of(doubtful.iter().map(note), MAX_NOTES, "rest on what was chosen");
        (certain, notes)
    }

    /// The notes for faults that other choices have ended, with the options that led to each.
    pub fn avoided(&self, faults: &[(&Diagnostic, Vec<String>)]) -> Vec<String> {
        let note = |(fault, flags): &(&Diagnostic, Vec<String>)| {
            let cause = match flags.is_empty() {
                true => "other bounds".into(),
                false => joined(flags.iter().take(MAX_FLAGS), " "),
            };
            avoided_note(self.db, fault, &cause)
        };
        first_of(faults.iter().map(note), MAX_AVOIDED, "were avoided by choosing again")
    }

    /// The report has one of each kind for a line.
    pub fn is_same_fault(&self, a: &Diagnostic, b: &Diagnostic) -> bool {
        let key = |it: &Diagnostic| (it.span.file, self.line(it.span), it.rule.code);
        key(a) == key(b)
    }
}

pub fn avoided_note(db: &dyn Db, fault: &Diagnostic, cause: &str) -> String {
    format!("chose again to avoid {}: with {cause}, {}", title(db, fault), fault.message)
}

/// As `data-race at k.cuf:4`.
fn title(db: &dyn Db, fault: &Diagnostic) -> String {
    format!("{} at {}", fault.rule.code, crate::place(db, fault.span))
}

fn first_of(all: impl ExactSizeIterator<Item = String>, most: usize, rest: &str) -> Vec<String> {
    let more = all.len().saturating_sub(most);
    all.take(most).chain((more > 0).then(|| format!("{more} more faults {rest}"))).collect()
}
