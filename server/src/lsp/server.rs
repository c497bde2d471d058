//! Routes each message. A handler must queue its work before it first waits, to keep its turn.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use cuf_base::workspace::File;
use lsp_types::*;
use serde_json::Value;
use tower_lsp::jsonrpc::{Error, Result};
use tower_lsp::{Client, LanguageServer};

use super::capabilities::{self, ClientSupport};
use super::commands::Commands;
use super::disk::{self, Disk};
use super::documents::path_of;
use super::session::Session;
use super::settings::{self, UserSettings};
use super::snapshot::Snapshot;
use super::state::State;
use super::{Flags, diagnostics, formatting, indexing, requests, to_proto};
use crate::ide::{self, Cursor, navigation};

pub(super) struct Server {
    client: Client,
    session: Session,
    commands: Commands,
    support: OnceLock<ClientSupport>,
    initial_settings: OnceLock<Value>,
    disk: OnceLock<Arc<Mutex<Disk>>>,
}

impl Server {
    pub(super) fn new(client: Client, flags: Flags, scratch: &Path) -> Server {
        let session = Session::start(State::new(flags, scratch));
        let commands = Commands::new(client.clone(), session.clone());
        Server {
            client,
            session,
            commands,
            support: OnceLock::new(),
            initial_settings: OnceLock::new(),
            disk: OnceLock::new(),
        }
    }

    pub(super) async fn status(&self, document: TextDocumentIdentifier) -> Result<Option<Value>> {
        self.session
            .read(move |s| {
                Some(requests::status(s, s.file(&document.uri).filter(|&it| !s.is_foreign(it))?))
            })
            .await
    }

    pub(super) async fn language(
        &self,
        document: TextDocumentIdentifier,
    ) -> Result<Option<&'static str>> {
        self.session.read(move |s| requests::language(s, s.file(&document.uri)?)).await
    }

    pub(super) async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        self.commands.cancel(&params.token);
    }

    fn support(&self) -> ClientSupport {
        self.support.get().copied().unwrap_or_default()
    }

    fn disk(&self) -> Arc<Mutex<Disk>> {
        self.disk.get_or_init(|| Arc::new(Mutex::new(Disk::new()))).clone()
    }

    /// Asks for the user's settings. Those in `stronger` stay as they are.
    fn pull_settings(&self, stronger: Value) {
        let (client, session) = (self.client.clone(), self.session.clone());
        tokio::spawn(async move {
            let section = ConfigurationItem { scope_uri: None, section: Some("cuf".into()) };
            for pulled in client.configuration(vec![section]).await.unwrap_or_default() {
                configure(&client, &session, &settings::merge(pulled, &stronger));
            }
        });
    }

    /// Answers about a document as it was when the request came, or fails if it changes meanwhile.
    async fn in_file<T: Send + 'static>(
        &self,
        uri: Url,
        answer: impl Fn(&Snapshot, File) -> T + Send + Sync + 'static,
    ) -> Result<Option<T>> {
        let asked_version = OnceLock::new();
        let answered = self.session.read(move |snapshot| {
            let Some(file) = snapshot.file(&uri) else { return Ok(None) };
            let version = snapshot.version(file);
            if *asked_version.get_or_init(|| version) != version {
                return Err(Error::content_modified());
            }
            Ok(Some(answer(snapshot, file)))
        });
        answered.await?
    }

    async fn at<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        answer: impl Fn(&Snapshot, Cursor) -> Option<T> + Send + Sync + 'static,
    ) -> Result<Option<T>> {
        let answered = self.in_file(place.text_document.uri, move |s, file| {
            answer(s, s.ours(s.cursor(file, place.position))?)
        });
        answered.await.map(Option::flatten)
    }

    /// A refusal is a message and no error, so that formatting on save never stands in the way.
    async fn format(&self, uri: Url, range: Option<Range>) -> Result<Option<Vec<TextEdit>>> {
        let planned = self.in_file(uri, move |s, file| {
            (!s.is_guest(file)).then(|| formatting::plan(s, file, range))
        });
        let Some(plan) = planned.await?.flatten() else { return Ok(None) };
        match plan.carry_out().await {
            Ok(edits) => Ok(Some(edits)),
            Err(reason) => {
                self.client
                    .show_message(MessageType::INFO, format!("Not formatted: {reason}"))
                    .await;
                Ok(None)
            }
        }
    }

    /// As [`Server::at`], for an answer that searches the workspace for the name there. It goes
    /// in steps, since the database can free nothing while one query runs.
    async fn search_at<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        answer: impl Fn(&Snapshot, Cursor) -> Option<T> + Send + Sync + 'static,
    ) -> Result<Option<T>> {
        let answer = Arc::new(answer);
        let at_once = answer.clone();
        let planned =
            self.at(place.clone(), move |s, at| match ide::references::steps(&s.db, at) {
                steps if steps.is_empty() => at_once(s, at).map(ControlFlow::Break),
                steps => Some(ControlFlow::Continue((s.version(at.file), steps))),
            });
        let (version, steps) = match planned.await? {
            Some(ControlFlow::Continue(plan)) => plan,
            done => return Ok(done.and_then(ControlFlow::break_value)),
        };
        for step in steps {
            self.session.read(move |s| step.take(&s.db)).await?;
            self.session.evict();
        }
        let answered = self.at(place, move |s, at| match s.version(at.file) == version {
            true => answer(s, at).map(Ok),
            false => Some(Err(Error::content_modified())),
        });
        answered.await?.transpose()
    }
}

/// Takes in the user's settings, and says whether `sent` had any.
fn configure(client: &Client, session: &Session, sent: &Value) -> bool {
    match UserSettings::parse(sent) {
        Some(Ok(settings)) => session.write(|state| state.configure(settings)),
        Some(Err(message)) => {
            let client = client.clone();
            tokio::spawn(async move { client.show_message(MessageType::ERROR, message).await });
        }
        None => return false,
    }
    true
}

fn uris(folders: Vec<WorkspaceFolder>) -> Vec<Url> {
    folders.into_iter().map(|folder| folder.uri).collect()
}

fn place_of(item: CallHierarchyItem) -> TextDocumentPositionParams {
    TextDocumentPositionParams::new(
        TextDocumentIdentifier::new(item.uri),
        item.selection_range.start,
    )
}

#[tower_lsp::async_trait]
impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let support = *self.support.get_or_init(|| ClientSupport::of(&params));
        let options = params.initialization_options.unwrap_or_default();
        configure(&self.client, &self.session, self.initial_settings.get_or_init(|| options));
        self.disk();
        let folders = params
            .workspace_folders
            .filter(|it| !it.is_empty())
            .map_or_else(|| Vec::from_iter(params.root_uri), uris);
        self.session.write(move |state| {
            state.support = support;
            state.change_folders(&folders, &[]);
        });
        let info =
            ServerInfo { name: "cuf-ls".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        Ok(InitializeResult {
            capabilities: capabilities::offered(support),
            server_info: Some(info),
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        let (client, support) = (self.client.clone(), self.support());
        tokio::spawn(diagnostics::keep_current(client.clone(), self.session.clone(), support));
        tokio::spawn(indexing::keep_indexed(client.clone(), self.session.clone(), support));
        if support.registers_hosts {
            let client = client.clone();
            tokio::spawn(
                async move { client.register_capability(super::hosts::registrations()).await },
            );
        }
        if support.watches_files {
            tokio::spawn(async move {
                client.register_capability(vec![capabilities::file_watcher()]).await
            });
        } else {
            tokio::spawn(disk::keep_looking(self.session.clone(), self.disk()));
        }
        if support.answers_configuration {
            self.pull_settings(self.initial_settings.get().cloned().unwrap_or_default());
        }
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.session.write(|state| state.open(params.text_document));
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.session.write(|state| state.change(params));
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        self.session.write(move |state| state.changed_on_disk(path_of(&params.text_document.uri)));
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.session.write(move |state| state.close(&params.text_document.uri));
    }

    async fn did_change_watched_files(&self, params: DidChangeWatchedFilesParams) {
        self.session.write(move |state| {
            state.changed_on_disk(params.changes.iter().filter_map(|it| path_of(&it.uri)))
        });
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.session.write(|state| {
            state.change_folders(&uris(params.event.added), &uris(params.event.removed))
        });
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        if !configure(&self.client, &self.session, &params.settings)
            && self.support().answers_configuration
        {
            self.pull_settings(Value::Null);
        }
    }

    async fn diagnostic(
        &self,
        params: DocumentDiagnosticParams,
    ) -> Result<DocumentDiagnosticReportResult> {
        let items = self.session.read(move |s| {
            let file = s.file(&params.text_document.uri).filter(|&it| !s.is_shared(it));
            file.map(|file| diagnostics::of_file(s, file))
        });
        let report = FullDocumentDiagnosticReport {
            result_id: None,
            items: items.await?.unwrap_or_default(),
        };
        let report = RelatedFullDocumentDiagnosticReport {
            related_documents: None,
            full_document_diagnostic_report: report,
        };
        Ok(DocumentDiagnosticReport::Full(report).into())
    }

    async fn goto_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        let place = params.text_document_position_params;
        let answer =
            move |s: &Snapshot, file| requests::definition(s, s.cursor(file, place.position));
        self.in_file(place.text_document.uri, answer).await.map(Option::flatten)
    }

    async fn goto_declaration(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, |s, at| {
            requests::go_to(s, navigation::declaration(&s.db, at))
        })
        .await
    }

    async fn goto_type_definition(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, |s, at| {
            requests::go_to(s, navigation::type_definition(&s.db, at))
        })
        .await
    }

    async fn goto_implementation(
        &self,
        params: GotoDefinitionParams,
    ) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, |s, at| {
            requests::go_to(s, navigation::implementation(&s.db, at))
        })
        .await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let with_declarations = params.context.include_declaration;
        let answer = move |s: &Snapshot, at| {
            Some(s.locations(ide::references::references(&s.db, at, with_declarations)))
        };
        self.search_at(params.text_document_position, answer).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        self.at(params.text_document_position_params, |s, at| Some(requests::highlights(s, at)))
            .await
    }

    async fn prepare_rename(
        &self,
        place: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResponse>> {
        self.at(place, |s, at| Some(requests::prepare_rename(s, at))).await?.transpose()
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        // An edit of a file's old text would garble it, and a client's watcher may miss a change.
        let disk = self.disk();
        self.session.write(move |state| {
            let changed = disk.lock().map(|mut disk| disk.changes(disk::watched(&state.db)));
            state.changed_on_disk(changed.unwrap_or_default());
        });
        self.at(params.text_document_position, move |s, at| {
            Some(requests::rename(s, at, &params.new_name))
        })
        .await?
        .transpose()
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        self.in_file(params.text_document.uri, requests::outline).await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        self.session.read(move |s| Some(requests::workspace_symbols(s, &params.query))).await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.at(params.text_document_position_params, requests::prepare_calls).await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        let make = |from, from_ranges| CallHierarchyIncomingCall { from, from_ranges };
        self.search_at(place_of(params.item), move |s, at| {
            Some(requests::calls(s, ide::calls::incoming(&s.db, at), make))
        })
        .await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        let make = |to, from_ranges| CallHierarchyOutgoingCall { to, from_ranges };
        self.at(place_of(params.item), move |s, at| {
            Some(requests::calls(s, ide::calls::outgoing(&s.db, at), make))
        })
        .await
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.at(params.text_document_position_params, requests::hover).await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let trigger = params.context.and_then(|it| it.trigger_character);
        self.at(params.text_document_position, move |s, at| {
            Some(requests::completion(s, at, trigger.as_deref()))
        })
        .await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        let answer =
            |s: &Snapshot, at| Some(to_proto::signature_help(s, ide::signature::help(&s.db, at)?));
        self.at(params.text_document_position_params, answer).await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokensResult>> {
        self.in_file(params.text_document.uri, |s, file| requests::tokens(s, file, None).into())
            .await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokensRangeResult>> {
        self.in_file(params.text_document.uri, move |s, file| {
            requests::tokens(s, file, Some(params.range)).into()
        })
        .await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.in_file(params.text_document.uri, move |s, file| {
            requests::inlay_hints(s, file, params.range)
        })
        .await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.format(params.text_document.uri, None).await
    }

    async fn range_formatting(
        &self,
        params: DocumentRangeFormattingParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        self.format(params.text_document.uri, Some(params.range)).await
    }

    async fn on_type_formatting(
        &self,
        params: DocumentOnTypeFormattingParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        self.at(params.text_document_position, |s, at| {
            Some(formatting::text_edits(s, ide::formatting::line_above(&s.db, at)))
        })
        .await
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        self.in_file(params.text_document.uri, requests::folds).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        let answer = move |s: &Snapshot, file| {
            let cursors = params.positions.iter().map(|&it| s.cursor(file, it));
            cursors.map(|it| requests::selection(s, s.ours(it).unwrap_or(it))).collect()
        };
        self.in_file(params.text_document.uri, answer).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Result<Option<Vec<DocumentLink>>> {
        self.in_file(params.text_document.uri, requests::links).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.in_file(params.text_document.uri, requests::lenses).await
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        self.in_file(params.text_document.uri.clone(), move |s, file| {
            requests::actions(s, file, &params)
        })
        .await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        self.commands.execute(params, self.support()).await.map(Some)
    }
}
