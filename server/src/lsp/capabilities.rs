//! What the client can do, and what we offer it.

use lsp_types::*;

use super::kinds::KindSet;
use super::positions::Encoding;
use super::{commands, semantic_tokens};

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ClientSupport {
    pub encoding: Encoding,
    pub pulls_diagnostics: bool,
    pub refreshes_diagnostics: bool,
    pub refreshes_tokens: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    pub watches_files: bool,
    pub answers_configuration: bool,
    pub shows_progress: bool,
    pub shows_documents: bool,
    pub takes_snippets: bool,
    pub takes_label_offsets: bool,
    pub takes_action_literals: bool,
    pub takes_tags: bool,
    pub applies_edits: bool,
    pub prepares_renames: bool,
    pub wants_plain_hover: bool,
    pub outline_kinds: KindSet,
    pub search_kinds: KindSet,
    pub completion_kinds: KindSet,
    /// The client fades what a hint marks as unnecessary, and does not list such hints.
    pub dims_with_tags: bool,
    /// The client says that it cannot nest the outline.
    pub wants_flat_outline: bool,
    /// The client shows a command's result itself.
    pub renders_results: bool,
    /// The client sends C, C++ and Python documents whether or not they have to do with GPUs.
    pub shares_hosts: bool,
    /// It does so once we register for them.
    pub registers_hosts: bool,
    /// Another server answers for the host code in a `.cpp` file of HIP.
    pub has_cpp_server: bool,
}

impl ClientSupport {
    pub(super) fn of(params: &InitializeParams) -> ClientSupport {
        let sent = serde_json::to_value(&params.capabilities).unwrap_or_default();
        let has = |path: &str| sent.pointer(path).is_some_and(|it| *it == true || it.is_object());
        let encodings =
            params.capabilities.general.iter().flat_map(|it| &it.position_encodings).flatten();
        let takes_utf8 = encodings.into_iter().any(|it| *it == PositionEncodingKind::UTF8);
        let outline = "/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport";
        let option =
            |name: &str| params.initialization_options.as_ref().is_some_and(|it| it[name] == true);
        let kinds = |path: &str| KindSet::of(sent.pointer(path));
        ClientSupport {
            encoding: if takes_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            pulls_diagnostics: has("/textDocument/diagnostic"),
            refreshes_diagnostics: has("/workspace/diagnostic/refreshSupport"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            watches_files: has("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            answers_configuration: has("/workspace/configuration"),
            shows_progress: has("/window/workDoneProgress"),
            shows_documents: has("/window/showDocument/support"),
            takes_snippets: has("/textDocument/completion/completionItem/snippetSupport"),
            takes_label_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            wants_flat_outline: !has(outline),
            takes_action_literals: has("/textDocument/codeAction/codeActionLiteralSupport"),
            takes_tags: has("/textDocument/publishDiagnostics/tagSupport")
                || option("dimsWithTags"),
            applies_edits: has("/workspace/applyEdit"),
            prepares_renames: has("/textDocument/rename/prepareSupport"),
            wants_plain_hover: sent
                .pointer("/textDocument/hover/contentFormat/0")
                .is_some_and(|preferred| preferred == "plaintext"),
            outline_kinds: kinds("/textDocument/documentSymbol/symbolKind/valueSet"),
            search_kinds: kinds("/workspace/symbol/symbolKind/valueSet"),
            completion_kinds: kinds("/textDocument/completion/completionItemKind/valueSet"),
            dims_with_tags: option("dimsWithTags"),
            renders_results: option("rendersResults"),
            shares_hosts: option("sharesHosts"),
            registers_hosts: option("registersHosts"),
            has_cpp_server: option("hasCppServer"),
        }
    }
}

pub(super) fn offered(support: ClientSupport) -> ServerCapabilities {
    let words = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    let tokens = SemanticTokensOptions {
        legend: semantic_tokens::legend(),
        range: Some(true),
        full: Some(SemanticTokensFullOptions::Bool(true)),
        ..Default::default()
    };
    let folders = WorkspaceFoldersServerCapabilities {
        supported: Some(true),
        change_notifications: Some(OneOf::Left(true)),
    };
    ServerCapabilities {
        position_encoding: Some(match support.encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }),
        text_document_sync: Some(sync.into()),
        diagnostic_provider: support.pulls_diagnostics.then(|| {
            let options = DiagnosticOptions {
                identifier: Some("cuf".into()),
                inter_file_dependencies: true,
                ..Default::default()
            };
            DiagnosticServerCapabilities::Options(options)
        }),
        definition_provider: Some(OneOf::Left(true)),
        declaration_provider: Some(DeclarationCapability::Simple(true)),
        type_definition_provider: Some(true.into()),
        implementation_provider: Some(true.into()),
        references_provider: Some(OneOf::Left(true)),
        document_highlight_provider: Some(OneOf::Left(true)),
        rename_provider: Some(if support.prepares_renames {
            let work_done_progress_options = Default::default();
            OneOf::Right(RenameOptions { prepare_provider: Some(true), work_done_progress_options })
        } else {
            OneOf::Left(true)
        }),
        document_symbol_provider: Some(OneOf::Left(true)),
        workspace_symbol_provider: Some(OneOf::Left(true)),
        call_hierarchy_provider: Some(true.into()),
        hover_provider: Some(true.into()),
        completion_provider: Some(CompletionOptions {
            trigger_characters: Some(words(&["%", ".", ">"])),
            ..Default::default()
        }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: Some(words(&["(", ",", "<"])),
            retrigger_characters: Some(words(&["=", ")", ">"])),
            ..Default::default()
        }),
        semantic_tokens_provider: Some(tokens.into()),
        inlay_hint_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        document_range_formatting_provider: Some(OneOf::Left(true)),
        document_on_type_formatting_provider: Some(DocumentOnTypeFormattingOptions {
            first_trigger_character: "\n".into(),
            more_trigger_character: None,
        }),
        folding_range_provider: Some(true.into()),
        selection_range_provider: Some(true.into()),
        document_link_provider: Some(DocumentLinkOptions {
            resolve_provider: None,
            work_done_progress_options: Default::default(),
        }),
        code_action_provider: Some(true.into()),
        code_lens_provider: Some(CodeLensOptions { resolve_provider: None }),
        execute_command_provider: Some(ExecuteCommandOptions {
            commands: words(&[
                commands::RUN_KERNEL,
                commands::SHOW_PTX,
                commands::APPLY_EDIT,
                super::programs::RUN_PROGRAM,
                super::programs::PROGRAM_ENDED,
            ]),
            work_done_progress_options: WorkDoneProgressOptions { work_done_progress: Some(true) },
        }),
        workspace: Some(WorkspaceServerCapabilities {
            workspace_folders: Some(folders),
            file_operations: None,
        }),
        ..Default::default()
    }
}

/// A source may include a file of any name, and a folder may be moved as a whole.
pub(super) fn file_watcher() -> Registration {
    Registration {
        id: "files".into(),
        method: "workspace/didChangeWatchedFiles".into(),
        register_options: Some(serde_json::json!({"watchers": [{"globPattern": "**/*"}]})),
    }
}
