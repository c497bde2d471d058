//! "Run program". Our own clients run it in a terminal, and the server does for any other.

use std::path::PathBuf;
use std::sync::Arc;

use cuf_base::workspace::{self, File};
use cuf_fortran::hir::UnitKind;
use lsp_types::{CodeLens, Command, Url};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{Error, Result};

use super::capabilities::ClientSupport;
use super::commands::Commands;
use super::launch::Launch;
use super::snapshot::Snapshot;
use super::to_proto::refusal;

pub(super) const RUN_PROGRAM: &str = "cuf.runProgram";
pub(super) const PROGRAM_ENDED: &str = "cuf.programEnded";

/// The one argument of both commands.
#[derive(Deserialize)]
struct Target {
    uri: Url,
    /// The client runs the command that it gets, and then sends [`PROGRAM_ENDED`].
    #[serde(default)]
    terminal: bool,
}

pub(super) struct ProgramRun {
    launch: Launch,
    report: PathBuf,
}

pub(super) fn lens(snapshot: &Snapshot, file: File) -> Option<CodeLens> {
    let db = &snapshot.db;
    let is_fortran = workspace::source_language(db, file).is_some_and(|it| it.is_fortran());
    (cfg!(unix) && is_fortran && snapshot.settings.run.is_enabled()).then_some(())?;
    let hir = cuf_fortran::file_hir(db, file);
    let (main, _) =
        hir.units.iter().find(|it| it.1.kind == UnitKind::Program && it.1.name.is_some())?;
    let header = Some(hir.spans(main).header).filter(|it| it.file == file.id(db))?;
    let arguments = Some(vec![json!({"uri": snapshot.uri(file)?})]);
    let command = Some(Command::new("Run program".into(), RUN_PROGRAM.into(), arguments));
    Some(CodeLens { range: snapshot.range(header), command, data: None })
}

impl Commands {
    pub(super) async fn run_program(
        &self,
        argument: Option<&Value>,
        support: ClientSupport,
    ) -> Result<Value> {
        let Target { uri, terminal } = target(argument)?;
        let asked = uri.clone();
        let (file, run) = self.session.read(move |it| prepare(it, &asked, terminal)).await??;
        if terminal {
            let command = run.launch.for_terminal();
            self.programs.insert(uri, (file, run));
            return Ok(command);
        }
        let output = run.launch.output().await.map_err(refusal)?;
        let mut report = self.take_findings(file, run).await?;
        let text =
            String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
        if !support.renders_results {
            self.show("program", "txt", &text, support).await?;
        }
        (report["text"], report["status"]) = (text.into(), output.status.code().into());
        Ok(report)
    }

    pub(super) async fn program_ended(&self, argument: Option<&Value>) -> Result<Value> {
        let started = self.programs.remove(&target(argument)?.uri);
        let (_, (file, run)) = started.ok_or_else(|| refusal("this program was not started"))?;
        self.take_findings(file, run).await
    }

    /// Returns the report.
    async fn take_findings(&self, file: File, run: ProgramRun) -> Result<Value> {
        let written =
            std::fs::read(&run.report).ok().and_then(|it| serde_json::from_slice(&it).ok());
        let report = written.filter(Value::is_object).unwrap_or_else(|| json!({"findings": []}));
        _ = std::fs::remove_file(&run.report);
        let reported = report["findings"].clone();
        let findings = self.session.read(move |it| run.launch.findings(it, &reported)).await?;
        self.session
            .write(move |state| _ = Arc::make_mut(&mut state.findings).insert(file, findings));
        Ok(report)
    }
}

fn target(argument: Option<&Value>) -> Result<Target> {
    Target::deserialize(argument.unwrap_or(&Value::Null))
        .map_err(|error| Error::invalid_params(format!("the argument must be {{uri}}: {error}")))
}

fn prepare(snapshot: &Snapshot, uri: &Url, is_in_terminal: bool) -> Result<(File, ProgramRun)> {
    let (db, settings) = (&snapshot.db, &snapshot.settings.run);
    if !settings.is_enabled() {
        return Err(refusal("running programs is switched off by the setting `cuf.run.enabled`"));
    }
    let file = snapshot.file(uri).ok_or_else(|| refusal(format!("{uri} is not open")))?;
    let is_unsaved = |&it: &File| {
        !std::fs::read(it.path(db)).is_ok_and(|saved| {
            workspace::decode(&saved).lines().eq(workspace::text(db, it).lines())
        })
    };
    let sources = crate::ide::sources::read_for(db, file).into_iter().chain([file]);
    if let Some(unsaved) =
        sources.filter(|it| snapshot.documents.open.contains_key(it)).find(is_unsaved)
    {
        let name = unsaved.path(db).file_name().unwrap_or_default().display();
        return Err(refusal(format!(
            "save {name} first: a program is built from the files on disk"
        )));
    }
    static RUNS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let number = RUNS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    let report = snapshot.documents.scratch.join(format!("program-{number}.json"));
    let mut words =
        vec!["--program".into(), file.path(db).into(), "--report".into(), report.clone().into()];
    // In a terminal, the user can stop it.
    words.extend(
        (!is_in_terminal).then(|| format!("--timeout={}", settings.timeout().as_secs_f64()).into()),
    );
    let launch = Launch::of_program(snapshot, file, words).map_err(refusal)?;
    Ok((file, ProgramRun { launch, report }))
}
