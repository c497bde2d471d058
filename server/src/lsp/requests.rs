//! The requests: each converts its places, asks a feature, and converts the answer back.

use cuf_base::workspace::{self, Db, File};
use cuf_syntax::{Language, SourceForm, Span, TextRange, TextSize};
use lsp_types::*;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;

use super::snapshot::Snapshot;
use super::to_proto::{self, refusal};
use super::{commands, semantic_tokens};
use crate::ide::actions::Purpose;
use crate::ide::calls::Calls;
use crate::ide::completion::CompletionKind;
use crate::ide::highlighting::Class;
use crate::ide::structure::FoldKind;
use crate::ide::{self, Cursor, Role};

pub(super) fn go_to(snapshot: &Snapshot, targets: Vec<Span>) -> Option<GotoDefinitionResponse> {
    (!targets.is_empty()).then(|| snapshot.locations(targets).into())
}

/// In code that is another server's, only a name that leads into OpenCL is ours.
pub(super) fn definition(snapshot: &Snapshot, cursor: Cursor) -> Option<GotoDefinitionResponse> {
    let (db, ours) = (&snapshot.db, snapshot.ours(cursor));
    if snapshot.is_foreign(cursor.file) {
        return None;
    }
    let mut targets = ide::navigation::definition(db, ours.unwrap_or(cursor));
    let is_opencl =
        |it: &Span| workspace::source_language(db, db.file(it.file)) == Some(Language::OpenCl);
    targets.retain(|it| ours.is_some() || is_opencl(it));
    go_to(snapshot, targets)
}

pub(super) fn highlights(snapshot: &Snapshot, cursor: Cursor) -> Vec<DocumentHighlight> {
    let lines = snapshot.lines(cursor.file);
    let highlight = |(range, role)| DocumentHighlight {
        range: lines.range(range),
        kind: Some(match role {
            Role::Write => DocumentHighlightKind::WRITE,
            Role::Read | Role::Call => DocumentHighlightKind::READ,
            Role::Declaration | Role::Definition | Role::Mention => DocumentHighlightKind::TEXT,
        }),
    };
    ide::references::highlights(&snapshot.db, cursor).into_iter().map(highlight).collect()
}

pub(super) fn prepare_rename(snapshot: &Snapshot, cursor: Cursor) -> Result<PrepareRenameResponse> {
    let range = ide::rename::prepare(&snapshot.db, cursor).map_err(refusal)?;
    Ok(PrepareRenameResponse::Range(snapshot.lines(cursor.file).range(range)))
}

pub(super) fn rename(snapshot: &Snapshot, cursor: Cursor, name: &str) -> Result<WorkspaceEdit> {
    let edits = ide::rename::rename(&snapshot.db, cursor, name).map_err(refusal)?;
    Ok(to_proto::workspace_edit(snapshot, &edits))
}

pub(super) fn outline(snapshot: &Snapshot, file: File) -> DocumentSymbolResponse {
    let parts = || snapshot.parts(file).map(|it| ide::outline::outline(&snapshot.db, it));
    if !snapshot.support.wants_flat_outline {
        return DocumentSymbolResponse::Nested(
            parts().flatten().map(|it| to_proto::document_symbol(snapshot, it)).collect(),
        );
    }
    let flat = parts().flat_map(|it| ide::outline::flatten(it)).filter_map(|(item, container)| {
        Some(to_proto::symbol_information(
            snapshot.support.outline_kinds,
            item,
            container,
            snapshot.location(item.extent)?,
        ))
    });
    DocumentSymbolResponse::Flat(flat.collect())
}

pub(super) fn workspace_symbols(snapshot: &Snapshot, query: &str) -> Vec<SymbolInformation> {
    let found = ide::outline::search(&snapshot.db, query).into_iter();
    found
        .filter_map(|(item, container)| {
            Some(to_proto::symbol_information(
                snapshot.support.search_kinds,
                item,
                container,
                snapshot.location(item.span)?,
            ))
        })
        .collect()
}

pub(super) fn prepare_calls(snapshot: &Snapshot, cursor: Cursor) -> Option<Vec<CallHierarchyItem>> {
    let items = ide::calls::prepare(&snapshot.db, cursor);
    (!items.is_empty()).then(|| {
        items.iter().filter_map(|it| to_proto::call_hierarchy_item(snapshot, it)).collect()
    })
}

pub(super) fn calls<T>(
    snapshot: &Snapshot,
    calls: Vec<Calls>,
    make: fn(CallHierarchyItem, Vec<Range>) -> T,
) -> Vec<T> {
    let convert = |it: Calls| {
        let ranges = it.sites.iter().map(|&site| snapshot.range(site)).collect();
        Some(make(to_proto::call_hierarchy_item(snapshot, &it.item)?, ranges))
    };
    calls.into_iter().filter_map(convert).collect()
}

pub(super) fn hover(snapshot: &Snapshot, cursor: Cursor) -> Option<Hover> {
    let (range, markdown) = ide::hover::hover(&snapshot.db, cursor)?;
    let range = Some(snapshot.lines(cursor.file).range(range));
    Some(Hover { contents: HoverContents::Markup(to_proto::hover_text(snapshot, markdown)), range })
}

pub(super) fn completion(
    snapshot: &Snapshot,
    cursor: Cursor,
    trigger: Option<&str>,
) -> CompletionResponse {
    let (range, mut items) = ide::completion::complete(&snapshot.db, cursor);
    // `%`, `.` and `>` are operators too, and then the user has asked for nothing.
    if matches!(trigger, Some("%" | "." | ">")) {
        let before = &snapshot.lines(cursor.file).text[..range.start().into()];
        let is_selector = trigger != Some(">") || before.ends_with("->");
        items.retain(|it| {
            is_selector
                && matches!(it.kind, CompletionKind::Name(ide::Kind::Field | ide::Kind::Method))
        });
    }
    // A snippet's line ends would break a host's string.
    let takes_snippets =
        snapshot.support.takes_snippets && cursor.file.host(&snapshot.db).is_none();
    items.retain(|it| takes_snippets || it.kind != CompletionKind::Snippet);
    let range = snapshot.lines(cursor.file).range(range);
    CompletionResponse::Array(
        items
            .into_iter()
            .map(|it| to_proto::completion_item(snapshot.support.completion_kinds, it, range))
            .collect(),
    )
}

pub(super) fn tokens(snapshot: &Snapshot, file: File, range: Option<Range>) -> SemanticTokens {
    let lines = snapshot.lines(file);
    let range = range.map_or(TextRange::up_to(TextSize::of(lines.text)), |it| lines.text_range(it));
    let parts = snapshot.parts(file);
    let mut tokens =
        Vec::from_iter(parts.flat_map(|it| ide::highlighting::tokens(&snapshot.db, it, range)));
    tokens.sort_by_key(|it| it.range.start());
    tokens.retain(|it| !snapshot.support.dims_with_tags || it.class != Class::Inactive);
    semantic_tokens::encode(&lines, &tokens)
}

pub(super) fn inlay_hints(snapshot: &Snapshot, file: File, range: Range) -> Vec<InlayHint> {
    let lines = snapshot.lines(file);
    let convert = |hint: ide::inlay::Hint| InlayHint {
        position: lines.position(hint.offset),
        label: hint.label.into(),
        kind: hint.is_parameter.then_some(InlayHintKind::PARAMETER),
        text_edits: None,
        tooltip: None,
        padding_left: Some(!hint.is_parameter),
        padding_right: Some(hint.is_parameter),
        data: None,
    };
    let hints = |it| ide::inlay::hints(&snapshot.db, it, lines.text_range(range));
    snapshot.parts(file).flat_map(hints).map(convert).collect()
}

pub(super) fn folds(snapshot: &Snapshot, file: File) -> Vec<FoldingRange> {
    let convert = |fold: ide::structure::Fold| FoldingRange {
        start_line: fold.first_line,
        end_line: fold.last_line,
        kind: match fold.kind {
            FoldKind::Code => None,
            FoldKind::Comment => Some(FoldingRangeKind::Comment),
            FoldKind::Imports => Some(FoldingRangeKind::Imports),
            FoldKind::Conditional => Some(FoldingRangeKind::Region),
        },
        ..FoldingRange::default()
    };
    snapshot
        .parts(file)
        .flat_map(|it| ide::structure::folds(&snapshot.db, it))
        .map(convert)
        .collect()
}

pub(super) fn selection(snapshot: &Snapshot, cursor: Cursor) -> SelectionRange {
    let lines = snapshot.lines(cursor.file);
    let outermost_first = ide::structure::selections(&snapshot.db, cursor).into_iter().rev();
    let nested = outermost_first.fold(None, |parent: Option<SelectionRange>, range| {
        Some(SelectionRange { range: lines.range(range), parent: parent.map(Box::new) })
    });
    nested.unwrap_or_else(|| SelectionRange {
        range: lines.range(TextRange::empty(cursor.offset)),
        parent: None,
    })
}

pub(super) fn links(snapshot: &Snapshot, file: File) -> Vec<DocumentLink> {
    let lines = snapshot.lines(file);
    let convert = |(range, target)| DocumentLink {
        range: lines.range(range),
        target: snapshot.uri(target),
        tooltip: None,
        data: None,
    };
    snapshot
        .parts(file)
        .flat_map(|it| ide::navigation::includes(&snapshot.db, it))
        .map(convert)
        .collect()
}

pub(super) fn lenses(snapshot: &Snapshot, file: File) -> Vec<CodeLens> {
    let mut lenses = Vec::new();
    for kernel in snapshot.kernel_files(file).flat_map(|it| ide::kernels::kernels(&snapshot.db, it))
    {
        let range = snapshot.lines(file).range(kernel.head);
        let commands = commands::for_kernel(snapshot, file, &kernel).into_iter();
        lenses.extend(commands.map(|command| CodeLens {
            range,
            command: Some(command),
            data: None,
        }));
    }
    lenses.extend(super::programs::lens(snapshot, file));
    lenses
}

pub(super) fn actions(
    snapshot: &Snapshot,
    file: File,
    params: &CodeActionParams,
) -> CodeActionResponse {
    let range = snapshot.lines(file).text_range(params.range);
    let mut actions = Vec::new();
    if snapshot.is_foreign(file) {
        return Vec::new();
    }
    for action in ide::actions::actions(&snapshot.db, file, range) {
        let (kind, diagnostic) = match &action.purpose {
            Purpose::Fix(diagnostic) => {
                (CodeActionKind::QUICKFIX, Some(to_proto::diagnostic(snapshot, diagnostic)))
            }
            Purpose::FixAll => (CodeActionKind::new("source.fixAll.cuf"), None),
            Purpose::Assist => (CodeActionKind::REFACTOR_REWRITE, None),
        };
        actions.push(CodeAction {
            title: action.fix.title,
            kind: Some(kind),
            diagnostics: diagnostic.map(|it| vec![it]),
            edit: Some(to_proto::workspace_edit(snapshot, &action.fix.edits)),
            is_preferred: action.fix.is_safe.then_some(true),
            ..CodeAction::default()
        });
    }
    if let Some(kernel) =
        snapshot.kernel_files(file).find_map(|it| ide::kernels::at(&snapshot.db, it, range))
    {
        actions.extend(commands::for_kernel(snapshot, file, &kernel).into_iter().map(|command| {
            CodeAction {
                title: command.title.clone(),
                command: Some(command),
                ..CodeAction::default()
            }
        }));
    }
    let is_wanted = |action: &CodeAction| {
        let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
        match &params.context.only {
            Some(only) => only.iter().any(|wanted| kind.starts_with(wanted.as_str())),
            None => !kind.starts_with("source"),
        }
    };
    let convert = |action: CodeAction| match action.edit {
        _ if snapshot.support.takes_action_literals => Some(action.into()),
        Some(edit) => {
            let command =
                Command::new(action.title, commands::APPLY_EDIT.into(), Some(vec![json!(edit)]));
            snapshot.support.applies_edits.then(|| command.into())
        }
        None => action.command.map(Into::into),
    };
    actions.into_iter().filter(is_wanted).filter_map(convert).collect()
}

pub(super) fn language(snapshot: &Snapshot, file: File) -> Option<&'static str> {
    Some(match ide::sources::language(&snapshot.db, file)? {
        Language::Fortran(SourceForm::Free) => "fortran-free",
        Language::Fortran(SourceForm::Fixed) => "fortran-fixed",
        Language::OpenCl => "opencl",
        Language::Hip => "hip",
        Language::Cuda => "cuda",
    })
}

pub(super) fn status(snapshot: &Snapshot, file: File) -> Value {
    let db = &snapshot.db;
    let project = workspace::project(db, file);
    let mut unchecked = cuf_lint::check::unchecked_in_open_file(db, file);
    unchecked.keep_to(db, file);
    let describe = |it: cuf_lint::unchecked::Gap| json!({"kind": it.kind, "count": it.count, "message": it.message, "help": it.help});
    json!({
        "target": workspace::options(db, file).target.name,
        "root": project.root(db).to_string_lossy(),
        "configuration": project.configuration_name(db),
        "configurations": Vec::from_iter(project.configurations(db)),
        "unchecked": unchecked.gaps(db).into_iter().map(describe).collect::<Value>(),
    })
}
