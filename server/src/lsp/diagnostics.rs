//! Keeps the client's diagnostics current.
//!
//! A client that pulls is still pushed what it would never ask for: the findings of runs, and
//! faults in settings files and in included files that are not open.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use cuf_base::workspace::{Db, File, SettingsError, SettingsPlace};
use cuf_lint::check::check_open_file;
use line_index::LineIndex;
use lsp_types::{Diagnostic, DiagnosticSeverity, DiagnosticTag, MessageType, NumberOrString, Url};
use rustc_hash::{FxHashMap, FxHashSet};
use tower_lsp::Client;

use super::capabilities::ClientSupport;
use super::documents::canonical;
use super::positions::Lines;
use super::session::Session;
use super::snapshot::Snapshot;
use super::to_proto;
use crate::ide::{highlighting, run_comment};

/// The diagnostics that stand in one file.
pub(super) fn of_file(snapshot: &Snapshot, file: File) -> Vec<Diagnostic> {
    let found = check_open_file(&snapshot.db, file);
    let own = found.iter().filter(|it| it.span.file == file.id(&snapshot.db));
    own.map(|it| to_proto::diagnostic(snapshot, it)).chain(editor_only(snapshot, file)).collect()
}

/// What `cuf-check` has no use for: mistakes in run comments, and what to dim.
fn editor_only(snapshot: &Snapshot, file: File) -> Vec<Diagnostic> {
    let lines = snapshot.lines(file);
    let new = |range, severity, code: &str, message: String| Diagnostic {
        range: lines.range(range),
        severity: Some(severity),
        code: Some(NumberOrString::String(code.into())),
        source: Some("cuf".into()),
        message,
        tags: (severity == DiagnosticSeverity::HINT).then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    };
    let mistakes = run_comment::mistakes(&snapshot.db, file).into_iter();
    let mut found: Vec<_> = mistakes
        .map(|(range, message)| new(range, DiagnosticSeverity::WARNING, "run-comment", message))
        .collect();
    if snapshot.support.dims_with_tags {
        let hint = |range, code, message| new(range, DiagnosticSeverity::HINT, code, message);
        let (mut skipped, mut unused) = (Vec::new(), Vec::new());
        for dimmed in snapshot.parts(file).map(|it| highlighting::dimmed(&snapshot.db, it)) {
            skipped.extend(dimmed.0);
            unused.extend(dimmed.1);
        }
        found.extend(
            skipped
                .into_iter()
                .map(|it| hint(it, "inactive-code", "the preprocessor skips this branch".into())),
        );
        found.extend(
            unused
                .into_iter()
                .map(|it| hint(it, "unused-name", format!("`{}` is never used", &lines.text[it]))),
        );
    }
    found
}

/// An error of the flags stands in no file.
fn of_settings(snapshot: &Snapshot, error: &SettingsError) -> Option<(Url, Diagnostic)> {
    let range = error.place.as_ref().map(|SettingsPlace { text, range }| {
        let index = Cow::Owned(LineIndex::new(text));
        Lines { text, index, encoding: snapshot.support.encoding, has_mark: false }.range(*range)
    });
    let diagnostic = Diagnostic {
        range: range.unwrap_or_default(),
        severity: Some(DiagnosticSeverity::ERROR),
        code: Some(NumberOrString::String("settings".into())),
        source: Some("cuf".into()),
        message: error.message.clone(),
        ..Diagnostic::default()
    };
    Some((Url::from_file_path(error.file.as_ref()?).ok()?, diagnostic))
}

pub(super) async fn keep_current(client: Client, session: Session, support: ClientSupport) {
    let mut changes = session.changes();
    let (pushed, pullable, settings_errors) = Default::default();
    let mut publisher =
        Publisher { client, session, support, pushed, pullable, settings_errors, loads: None };
    loop {
        changes.mark_unchanged();
        if publisher.pass().await.is_some() {
            // Otherwise the next keystroke would wait for the last one's trees to be freed.
            publisher.session.tidy();
            if changes.changed().await.is_err() {
                return;
            }
        }
    }
}

#[derive(Clone, Default, PartialEq)]
struct Report {
    version: Option<i32>,
    diagnostics: Vec<Diagnostic>,
}

/// The state of the workspace at the start of a pass.
struct Overview {
    /// The one changed last comes first.
    open: Vec<(File, Url)>,
    /// Those that share a file with one of `open`, and the version of each.
    links: Vec<(File, Url, i32)>,
    findings: Vec<(Url, Diagnostic)>,
    settings_errors: Vec<SettingsError>,
    loads: u64,
}

struct Publisher {
    client: Client,
    session: Session,
    support: ClientSupport,
    /// By canonical URI, with the spelling that was sent.
    pushed: FxHashMap<Url, (Url, Report)>,
    /// What a pull would have got at the last pass.
    pullable: FxHashMap<Url, Report>,
    settings_errors: Vec<SettingsError>,
    loads: Option<u64>,
}

impl Publisher {
    /// Checks every open document. `None` if a change came first.
    async fn pass(&mut self) -> Option<()> {
        let changes = self.session.changes();
        let Ok(overview) = self.session.read(overview).await else { return Some(()) };
        self.announce_settings(&overview).await;
        let mut unasked: BTreeMap<Url, Vec<Diagnostic>> = BTreeMap::new();
        for (uri, finding) in overview.findings {
            unasked.entry(uri).or_default().push(finding);
        }
        for (rank, (file, uri)) in overview.open.iter().cloned().enumerate() {
            if changes.has_changed().unwrap_or(false) {
                return None;
            }
            let Ok(checked) = self.session.try_read(move |snapshot| check(snapshot, file)).await
            else {
                continue;
            };
            let (mut report, included, is_shared) = checked?;
            for (uri, diagnostic) in included {
                let others = unasked.entry(uri).or_default();
                if !others.contains(&diagnostic) {
                    others.push(diagnostic);
                }
            }
            if self.support.pulls_diagnostics && !is_shared {
                self.note_pullable(&uri, std::mem::take(&mut report), rank == 0);
            }
            report.diagnostics.extend(unasked.remove(&uri).unwrap_or_default());
            for (_, link, version) in overview.links.iter().filter(|(it, ..)| *it == file) {
                let version = report.version.and(Some(*version));
                self.push(link.clone(), Report { version, ..report.clone() }).await;
            }
            self.push(uri, report).await;
        }
        let is_open = |uri: &Url| overview.open.iter().any(|(_, open)| open == uri);
        let links = overview.links.iter().map(|(_, uri, _)| uri);
        let shown = overview.open.iter().map(|(_, uri)| uri).chain(links).chain(unasked.keys());
        let shown: FxHashSet<Url> = shown.map(canonical).collect();
        for (_, (uri, _)) in self.pushed.iter().filter(|(key, _)| !shown.contains(key)) {
            unasked.entry(uri.clone()).or_default();
        }
        for (uri, diagnostics) in unasked {
            self.push(uri, Report { version: None, diagnostics }).await;
        }
        self.pullable.retain(|uri, _| is_open(uri));
        Some(())
    }

    async fn push(&mut self, uri: Url, report: Report) {
        let key = canonical(&uri);
        let (spelling, last) =
            self.pushed.get(&key).cloned().unwrap_or((uri.clone(), Report::default()));
        if spelling != uri && !last.diagnostics.is_empty() {
            // The client may or may not take both spellings for one file, so the old goes first.
            self.client.publish_diagnostics(spelling, Vec::new(), None).await;
        } else if last == report {
            return;
        }
        self.client
            .publish_diagnostics(uri.clone(), report.diagnostics.clone(), report.version)
            .await;
        if report == Report::default() {
            self.pushed.remove(&key);
        } else {
            self.pushed.insert(key, (uri, report));
        }
    }

    /// The client pulls by itself for the document that it changes, but not for those that depend on it.
    fn note_pullable(&mut self, uri: &Url, report: Report, is_latest: bool) {
        let is_news = self.pullable.get(uri).is_some_and(|old| {
            old.diagnostics != report.diagnostics && (old.version == report.version || !is_latest)
        });
        self.pullable.insert(uri.clone(), report);
        if is_news && self.support.refreshes_diagnostics {
            let client = self.client.clone();
            tokio::spawn(async move { client.workspace_diagnostic_refresh().await });
        }
    }

    async fn announce_settings(&mut self, overview: &Overview) {
        for error in overview.settings_errors.iter().filter(|it| !self.settings_errors.contains(it))
        {
            self.client.show_message(MessageType::ERROR, error).await;
        }
        self.settings_errors.clone_from(&overview.settings_errors);
        if self.loads.replace(overview.loads).is_none_or(|loads| loads == overview.loads) {
            return;
        }
        let (client, support) = (self.client.clone(), self.support);
        tokio::spawn(async move {
            if support.refreshes_tokens {
                _ = client.semantic_tokens_refresh().await;
            }
            if support.refreshes_hints {
                _ = client.inlay_hint_refresh().await;
            }
            if support.refreshes_lenses {
                _ = client.code_lens_refresh().await;
            }
        });
    }
}

fn overview(snapshot: &Snapshot) -> Overview {
    let mut open: Vec<_> = snapshot.documents.open.iter().collect();
    open.sort_by_key(|(_, document)| Reverse(document.recency));
    let links = snapshot.documents.all.values().filter(|it| {
        snapshot
            .documents
            .open
            .get(&it.file)
            .is_some_and(|last| last.uri != it.uri && last.text == it.text)
    });
    let of_runs = snapshot.findings.values().flat_map(|it| it.current(&snapshot.db));
    let of_runs = of_runs.filter_map(|(file, it)| Some((snapshot.uri(*file)?, it.clone())));
    let errors = snapshot.db.settings_errors();
    Overview {
        open: open.into_iter().map(|(&file, document)| (file, document.uri.clone())).collect(),
        links: links.map(|it| (it.file, it.uri.clone(), it.version)).collect(),
        findings: of_runs.chain(errors.iter().filter_map(|it| of_settings(snapshot, it))).collect(),
        settings_errors: errors.into_iter().filter(|it| it.file.is_none()).collect(),
        loads: snapshot.loads,
    }
}

/// A file's own diagnostics, and those of the unopened files that it includes. Last comes whether
/// it is a shared document, for which nothing is pulled.
fn check(snapshot: &Snapshot, file: File) -> (Report, Vec<(Url, Diagnostic)>, bool) {
    if snapshot.is_foreign(file) {
        return (Report::default(), Vec::new(), true);
    }
    let mut report = Report { version: snapshot.version(file), diagnostics: Vec::new() };
    let mut included = Vec::new();
    for diagnostic in check_open_file(&snapshot.db, file) {
        let place = snapshot.db.file(diagnostic.span.file);
        if place == file {
            report.diagnostics.push(to_proto::diagnostic(snapshot, &diagnostic));
        } else if snapshot.version(place).is_none() {
            included.extend(
                snapshot.uri(place).map(|uri| (uri, to_proto::diagnostic(snapshot, &diagnostic))),
            );
        }
    }
    report.diagnostics.extend(editor_only(snapshot, file));
    (report, included, snapshot.is_shared(file))
}
