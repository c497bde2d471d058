//! Faults that may come of what we chose, which are notes and no findings.

use cuf_base::diagnostic::Diagnostic;

use super::findings::Translator;
use crate::cpu::Finding;
use crate::joined;

const MAX_NOTES: usize = 5;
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
        let [certain, doubtful] = [false, true].map(|it| {
            self.diagnostics(&with_excuse(it).map(|it| it.0.clone()).collect::<Vec<_>>())
        });
        let note = |doubt: &Diagnostic| {
            let is_it = |fault: &Finding| {
                self.diagnostics(std::slice::from_ref(fault))
                    .iter()
                    .any(|it| (it.span, it.rule.code) == (doubt.span, doubt.rule.code))
            };
            let flags = with_excuse(true).find(|it| is_it(it.0)).into_iter().flat_map(|it| it.1);
            format!(
                "possible {} at {}:{}, but it rests on what was chosen: {}. To be sure, give {}",
                doubt.rule.code,
                self.db
                    .file(doubt.span.file)
                    .path(self.db)
                    .file_name()
                    .unwrap_or_default()
                    .display(),
                self.line(doubt.span),
                doubt.message,
                joined(flags.take(MAX_FLAGS), " "),
            )
        };
        let mut notes: Vec<String> = doubtful.iter().take(MAX_NOTES).map(note).collect();
        let more = doubtful.len().saturating_sub(MAX_NOTES);
        notes.extend((more > 0).then(|| format!("{more} more faults rest on what was chosen")));
        (certain, notes)
    }
}
