//! "Show PTX" and "Run kernel".

use std::fs;
use std::sync::Arc;

use cuf_base::workspace::File;
use dashmap::DashMap;
use lsp_types::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tower_lsp::Client;
use tower_lsp::jsonrpc::{Error, Result};

use super::capabilities::ClientSupport;
use super::launch::Launch;
use super::programs::{PROGRAM_ENDED, ProgramRun, RUN_PROGRAM};
use super::progress::Progress;
use super::session::Session;
use super::snapshot::Snapshot;
use super::to_proto::refusal;
use crate::ide::kernels::{self, Kernel, Ordinal};

pub(super) const RUN_KERNEL: &str = "cuf.runKernel";
pub(super) const SHOW_PTX: &str = "cuf.showPtx";
/// Stands for a code action in a client that takes only commands.
pub(super) const APPLY_EDIT: &str = "cuf.applyEdit";

/// The one argument of both commands. The name finds a kernel that edits have moved.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Target {
    uri: Url,
    line: Option<u32>,
    kernel: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ordinal: Option<Ordinal>,
    /// A thread, as `--trace` names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    trace: Option<String>,
}

/// The commands that lenses and code actions offer on a kernel.
pub(super) fn for_kernel(snapshot: &Snapshot, file: File, kernel: &Kernel) -> Vec<Command> {
    let Some(uri) = snapshot.uri(file) else { return Vec::new() };
    let line = snapshot.lines(file).position(kernel.head.start()).line;
    let target = json!(Target {
        uri,
        line: Some(line),
        kernel: Some(kernel.name.clone()),
        ordinal: kernel.ordinal,
        trace: None,
    });
    let command = |title: &str, name: &str| {
        Command::new(title.into(), name.into(), Some(vec![target.clone()]))
    };
    let run = snapshot.settings.run.is_enabled().then(|| command("Run kernel", RUN_KERNEL));
    run.into_iter().chain([command("Show PTX", SHOW_PTX)]).collect()
}

pub(super) struct Commands {
    client: Client,
    pub(super) session: Session,
    /// The programs that run in a terminal.
    pub(super) programs: DashMap<Url, (File, ProgramRun)>,
    /// Each run that shows progress, by its token.
    cancellers: DashMap<ProgressToken, oneshot::Sender<()>>,
}

impl Commands {
    pub(super) fn new(client: Client, session: Session) -> Commands {
        Commands { client, session, programs: DashMap::new(), cancellers: DashMap::new() }
    }

    pub(super) async fn execute(
        &self,
        params: ExecuteCommandParams,
        support: ClientSupport,
    ) -> Result<Value> {
        let target = Target::deserialize(params.arguments.first().unwrap_or(&Value::Null)).map_err(
            |error| {
                Error::invalid_params(format!(
                    "the argument must be {{uri, line, kernel}}: {error}"
                ))
            },
        );
        match params.command.as_str() {
            SHOW_PTX => self.show_ptx(target?, support).await,
            RUN_KERNEL => {
                self.run(target?, params.work_done_progress_params.work_done_token, support).await
            }
            RUN_PROGRAM => self.run_program(params.arguments.first(), support).await,
            PROGRAM_ENDED => self.program_ended(params.arguments.first()).await,
            APPLY_EDIT => self.apply(params.arguments.first()).await,
            other => Err(Error::invalid_params(format!("there is no command `{other}`"))),
        }
    }

    pub(super) fn cancel(&self, token: &ProgressToken) {
        if let Some((_, canceller)) = self.cancellers.remove(token) {
            _ = canceller.send(());
        }
    }

    async fn apply(&self, edit: Option<&Value>) -> Result<Value> {
        let edit = WorkspaceEdit::deserialize(edit.unwrap_or(&Value::Null)).map_err(|error| {
            Error::invalid_params(format!("the argument must be an edit: {error}"))
        })?;
        // The client's answer must find us waiting, even if this request is cancelled.
        let client = self.client.clone();
        _ = tokio::spawn(async move { client.apply_edit(edit).await }).await;
        Ok(Value::Null)
    }

    async fn show_ptx(&self, target: Target, support: ClientSupport) -> Result<Value> {
        let compiled = self.session.read(move |snapshot| {
            let (file, kernel) = find(snapshot, &target)?;
            let ptx = kernels::ptx(&snapshot.db, file, &kernel).map_err(refusal)?;
            Ok((kernel.name, ptx))
        });
        let (name, ptx) = compiled.await??;
        if !support.renders_results {
            self.show(&name, "ptx", &ptx, support).await?;
        }
        Ok(json!({"ptx": ptx}))
    }

    async fn run(
        &self,
        target: Target,
        token: Option<ProgressToken>,
        support: ClientSupport,
    ) -> Result<Value> {
        let prepared = self.session.read(move |snapshot| {
            if !snapshot.settings.run.is_enabled() {
                return Err(refusal(
                    "running kernels is switched off by the setting `cuf.run.enabled`",
                ));
            }
            let (file, kernel) = find(snapshot, &target)?;
            let launch =
                Launch::new(snapshot, file, &kernel, target.trace.as_deref()).map_err(refusal)?;
            Ok((file, kernel.name, Arc::new(launch)))
        });
        let (file, name, launch) = prepared.await??;

        let begin = WorkDoneProgressBegin {
            title: format!("Running {name}"),
            cancellable: Some(true),
            ..Default::default()
        };
        let progress = (token.is_some() || support.shows_progress)
            .then(|| Progress::begin(&self.client, token, begin));
        let (canceller, cancelled) = oneshot::channel();
        self.cancellers.retain(|_, earlier| !earlier.is_closed());
        if let Some(progress) = &progress {
            self.cancellers.insert(progress.token.clone(), canceller);
        }
        let mut report = tokio::select! {
            report = launch.run() => report.map_err(refusal)?,
            Ok(()) = cancelled => return Err(Error::request_cancelled()),
        };
        drop(progress);

        report["sources"] = json!(launch.source_uris);
        let reported = report["findings"].clone();
        let traced: Vec<_> = super::annotations::of_trace(&report).collect();
        let placed = self.session.read(move |snapshot| {
            (launch.findings(snapshot, &reported), launch.annotations(snapshot, &traced))
        });
        let (findings, annotations) = placed.await?;
        report["annotations"] = annotations;
        self.session
            .write(move |state| _ = Arc::make_mut(&mut state.findings).insert(file, findings));
        if !support.renders_results {
            self.show(&name, "txt", report["text"].as_str().unwrap_or_default(), support).await?;
        }
        Ok(report)
    }

    /// Shows a result in a client that knows nothing of cuf.
    pub(super) async fn show(
        &self,
        kernel: &str,
        extension: &str,
        text: &str,
        support: ClientSupport,
    ) -> Result<()> {
        let scratch = self.session.read(|snapshot| snapshot.documents.scratch.clone()).await?;
        let stem: String = kernel
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
            .take(64)
            .collect();
        let path = scratch.join(format!("{stem}.{extension}"));
        fs::write(&path, text)
            .map_err(|error| refusal(format!("cannot write {}: {error}", path.display())))?;
        let client = self.client.clone();
        match Url::from_file_path(&path) {
            Ok(uri) if support.shows_documents => {
                let params = ShowDocumentParams {
                    uri,
                    external: None,
                    take_focus: Some(true),
                    selection: None,
                };
                tokio::spawn(async move { client.show_document(params).await });
            }
            _ => {
                let start: String = text.split_inclusive('\n').take(12).collect();
                client
                    .show_message(
                        MessageType::INFO,
                        format!("Written to {}\n{start}", path.display()),
                    )
                    .await;
            }
        }
        Ok(())
    }
}

fn find(snapshot: &Snapshot, target: &Target) -> Result<(File, Kernel)> {
    let file =
        snapshot.file(&target.uri).ok_or_else(|| refusal(format!("{} is not open", target.uri)))?;
    let kernel =
        kernels::find(&snapshot.db, file, target.kernel.as_deref(), target.line, target.ordinal)
            .map_err(refusal)?;
    Ok((file, kernel))
}
