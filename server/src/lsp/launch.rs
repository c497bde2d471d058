//! One run of a kernel or a program in a `cuf-run` child, where neither a driver nor an endless loop can hurt us.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use cuf_base::diagnostic::Severity;
use cuf_base::workspace::{self, Db, File, paths};
use cuf_lint::check::check_file;
use lsp_types::{Diagnostic, DiagnosticSeverity, NumberOrString, Range, Url};
use rowan::TextSize;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::snapshot::Snapshot;
use crate::ide::kernels::Kernel;
use crate::ide::sources;

/// `cuf-run` times the kernel itself. This is for compiling, and for a driver that hangs.
const MARGIN: Duration = Duration::from_secs(30);
const BUILD_MARGIN: Duration = Duration::from_secs(600);
/// A launcher may wait in a scheduler's queue.
const LAUNCHER_MARGIN: Duration = Duration::from_secs(3600);

pub(super) struct Launch {
    command: Vec<OsString>,
    folder: PathBuf,
    /// The texts of the open files, as `cuf-run` takes them.
    input: String,
    sources: Vec<(File, Arc<str>)>,
    pub source_uris: Vec<Url>,
    /// For the child's own temporary files, unless it may run on another machine.
    scratch: Option<Arc<Path>>,
    limit: Duration,
}

/// What a run found, which holds only while the files that it read keep their texts.
#[derive(Clone)]
pub(super) struct RunFindings {
    sources: Vec<(File, Arc<str>)>,
    found: Vec<(File, Diagnostic)>,
}

impl RunFindings {
    pub(super) fn current(&self, db: &dyn Db) -> &[(File, Diagnostic)] {
        let is_current = self.sources.iter().all(|(file, text)| workspace::text(db, *file) == text);
        if is_current { &self.found } else { &[] }
    }
}

#[derive(Deserialize)]
struct Finding {
    file: PathBuf,
    line: u32,
    column: usize,
    end_line: u32,
    end_column: usize,
    severity: String,
    code: String,
    message: String,
}

impl Launch {
    pub(super) fn new(
        snapshot: &Snapshot,
        file: File,
        kernel: &Kernel,
        trace: Option<&str>,
    ) -> Result<Launch, String> {
        let (db, settings) = (&snapshot.db, &snapshot.settings.run);
        let line = snapshot.lines(file).position(kernel.head.start()).line + 1;
        let mut words =
            vec!["--stdin-unsaved".into(), "--stdin-filename".into(), file.path(db).into()];
        let options = [
            format!("--line={line}"),
            format!("--device={}", settings.device()),
            format!("--timeout={}", settings.timeout().as_secs_f64()),
            "--output-format=json".to_owned(),
        ];
        words.extend(options.map(Into::into));
        words.extend(
            trace
                .into_iter()
                .flat_map(|it| ["--device=cpu".into(), format!("--trace={it}").into()]),
        );
        let open = snapshot.documents.open.keys().copied().chain([file]);
        let unsaved: BTreeMap<_, &str> =
            open.map(|it| (it.path(db).to_string_lossy(), &**workspace::text(db, it))).collect();
        let launch = Launch::with_words(snapshot, file, settings.launcher(), words)?;
        Ok(Launch { input: json!(unsaved).to_string(), ..launch })
    }

    /// It needs no GPU, and so no launcher. It runs beside its source, where its inputs are likeliest.
    pub(super) fn of_program(
        snapshot: &Snapshot,
        file: File,
        words: Vec<OsString>,
    ) -> Result<Launch, String> {
        let launch = Launch::with_words(snapshot, file, &[], words)?;
        let is_rooted = workspace::find_root(file.path(&snapshot.db)).is_some();
        let beside = file.path(&snapshot.db).parent().filter(|_| is_rooted);
        Ok(Launch {
            folder: beside.map_or(launch.folder.clone(), Path::to_owned),
            limit: launch.limit + BUILD_MARGIN,
            ..launch
        })
    }

    pub(super) fn for_terminal(&self) -> Value {
        let words: Vec<_> = self.command.iter().map(|it| it.to_string_lossy()).collect();
        json!({"program": words[0], "args": words[1..], "folder": self.folder.to_string_lossy()})
    }

    fn with_words(
        snapshot: &Snapshot,
        file: File,
        launcher: &[String],
        words: Vec<OsString>,
    ) -> Result<Launch, String> {
        let (db, settings) = (&snapshot.db, &snapshot.settings.run);
        let own_path =
            std::env::current_exe().map_err(|error| format!("cannot find cuf-run: {error}"))?;
        let mut command: Vec<OsString> = launcher.iter().map(Into::into).collect();
        command.push(
            own_path.with_file_name(format!("cuf-run{}", std::env::consts::EXE_SUFFIX)).into(),
        );
        command.extend(words);
        let arch = snapshot.settings.arch().filter(|_| snapshot.flags.settings.arch.is_none());
        command.extend(arch.map(|arch| format!("--arch={arch}").into()));
        let chosen = workspace::project(db, file).configuration_name(db);
        let chosen = chosen.filter(|_| snapshot.flags.settings.configuration.is_none());
        command.extend(chosen.map(|name| format!("--configuration={name}").into()));
        command.extend(snapshot.flags.words.iter().cloned());
        let root = workspace::project(db, file).root(db);
        let mut sources = sources::read_for(db, file);
        if !sources.contains(&file) {
            sources.push(file);
        }
        Ok(Launch {
            command,
            folder: if root.is_dir() { root } else { &snapshot.documents.scratch }.to_owned(),
            input: String::new(),
            source_uris: sources.iter().filter_map(|&it| snapshot.uri(it)).collect(),
            sources: sources.into_iter().map(|it| (it, workspace::text(db, it).clone())).collect(),
            scratch: launcher.is_empty().then(|| snapshot.documents.scratch.clone()),
            limit: settings.timeout() + if launcher.is_empty() { MARGIN } else { LAUNCHER_MARGIN },
        })
    }

    /// Dropping the future kills the child.
    pub(super) async fn output(&self) -> Result<std::process::Output, String> {
        let program = self.command[0].display();
        let mut command = Command::new(&self.command[0]);
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command
            .envs(self.scratch.as_deref().map(|folder| ("TMPDIR", folder)))
            .args(&self.command[1..])
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(cfg!(not(unix)))
            .spawn()
            .map_err(|error| format!("cannot start {program}: {error}"))?;
        let mut group = Group(child.id());
        let mut stdin = child.stdin.take().expect("it is piped");
        // A child that stops reading says why on its own.
        let feed = async move { _ = stdin.write_all(self.input.as_bytes()).await };
        let finished = tokio::time::timeout(self.limit, async {
            tokio::join!(feed, child.wait_with_output()).1
        });
        let output = finished
            .await
            .map_err(|_| format!("the run was stopped after {} seconds", self.limit.as_secs()))?
            .map_err(|error| format!("{program}: {error}"))?;
        group.0 = None;
        Ok(output)
    }

    /// The JSON report of a kernel.
    pub(super) async fn run(&self) -> Result<Value, String> {
        let (program, output) = (self.command[0].display(), self.output().await?);
        report_in(&String::from_utf8_lossy(&output.stdout)).ok_or_else(|| {
            match String::from_utf8_lossy(&output.stderr).trim() {
                "" => format!("{program} ended with no report ({})", output.status),
                message => message.to_owned(),
            }
        })
    }

    /// Leaves out the errors that the checker shows anyway.
    pub(super) fn findings(&self, snapshot: &Snapshot, reported: &Value) -> RunFindings {
        let reported = Vec::<Finding>::deserialize(reported).unwrap_or_default();
        let mut found: Vec<_> =
            reported.into_iter().filter_map(|it| self.diagnostic(snapshot, it)).collect();
        found.retain(|(file, finding)| {
            !check_file(&snapshot.db, *file).iter().any(|it| {
                it.severity == Severity::Error
                    && it.span.file == file.id(&snapshot.db)
                    && snapshot.range(it.span) == finding.range
                    && finding.code == Some(NumberOrString::String(it.rule.code.into()))
            })
        });
        let mut sources = self.sources.clone();
        let unlisted =
            found.iter().filter(|(file, _)| self.sources.iter().all(|(it, _)| it != file));
        sources
            .extend(unlisted.map(|&(file, _)| (file, workspace::text(&snapshot.db, file).clone())));
        RunFindings { sources, found }
    }

    pub(super) fn annotations(
        &self,
        snapshot: &Snapshot,
        lines: &[(PathBuf, u32, String)],
    ) -> Value {
        let annotation = |(path, line, text): &(PathBuf, u32, String)| {
            let uri = snapshot.uri(self.file(snapshot, path))?;
            Some(json!({"uri": uri, "line": line.checked_sub(1)?, "text": text}))
        };
        lines.iter().filter_map(annotation).collect()
    }

    fn file(&self, snapshot: &Snapshot, reported: &Path) -> File {
        snapshot.db.file_at(&paths::normalize(&self.folder.join(reported)))
    }

    fn diagnostic(&self, snapshot: &Snapshot, finding: Finding) -> Option<(File, Diagnostic)> {
        let file = self.file(snapshot, &finding.file);
        let lines = snapshot.lines(file);
        // The report counts characters, from 1.
        let position = |line: u32, column: usize| {
            let line = lines.index.line(line.saturating_sub(1))?;
            let before = lines.text[line].chars().take(column.saturating_sub(1));
            Some(lines.position(line.start() + before.map(TextSize::of).sum::<TextSize>()))
        };
        let diagnostic = Diagnostic {
            range: Range::new(
                position(finding.line, finding.column)?,
                position(finding.end_line, finding.end_column)?,
            ),
            severity: Some(match finding.severity.as_str() {
                "error" => DiagnosticSeverity::ERROR,
                "warning" => DiagnosticSeverity::WARNING,
                _ => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(finding.code)),
            source: Some("cuf-run".into()),
            message: finding.message,
            ..Diagnostic::default()
        };
        Some((file, diagnostic))
    }
}

/// Ends a child and all that it has started. A launcher gets the chance to cancel its job.
struct Group(Option<u32>);

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(leader) = self.0.and_then(|id| rustix::process::Pid::from_raw(id as i32)) {
            _ = rustix::process::kill_process_group(leader, rustix::process::Signal::TERM);
        }
    }
}

/// A launcher or a driver may print lines of its own around the report.
fn report_in(output: &str) -> Option<Value> {
    let starts = output
        .match_indices('{')
        .map(|(at, _)| at)
        .filter(|&at| at == 0 || output[..at].ends_with('\n'));
    let mut values = starts.filter_map(|at| {
        serde_json::Deserializer::from_str(&output[at..]).into_iter::<Value>().next()?.ok()
    });
    values.find(|value| value["findings"].is_array())
}
