//! C, C++ and Python documents, which have a server of their own. In them we keep to the kernels.

use cuf_base::workspace::{self, Db, File};
use cuf_syntax::Language;
use lsp_types::Registration;
use serde_json::json;

use super::snapshot::Snapshot;
use crate::ide::{Cursor, sources};

/// As clients name them.
pub(super) const LANGUAGES: [&str; 3] = ["c", "cpp", "python"];

/// What a client can have from two servers at once. It takes colours and formatting from one alone.
pub(super) fn registrations() -> Vec<Registration> {
    let selector = LANGUAGES.map(|it| json!({"language": it, "scheme": "file"}));
    let methods = [
        ("didOpen", json!({})),
        ("didChange", json!({"syncKind": 2})),
        ("didSave", json!({})),
        ("didClose", json!({})),
        ("hover", json!({})),
        ("completion", json!({"triggerCharacters": [".", ">"]})),
        ("signatureHelp", json!({"triggerCharacters": ["(", ","]})),
        ("definition", json!({})),
        ("references", json!({})),
        ("documentHighlight", json!({})),
        ("rename", json!({"prepareProvider": true})),
        ("codeAction", json!({})),
        ("codeLens", json!({})),
        ("inlayHint", json!({})),
    ];
    let register = |(name, mut options): (&str, serde_json::Value)| {
        options["documentSelector"] = json!(selector);
        let (id, method) = (format!("hosts/{name}"), format!("textDocument/{name}"));
        Registration { id, method, register_options: Some(options) }
    };
    methods.into_iter().map(register).collect()
}

impl Snapshot {
    /// Whether the client sends a document for no better reason than its language.
    pub(super) fn is_shared(&self, file: File) -> bool {
        self.documents.open.get(&file).is_some_and(|it| it.is_shared)
    }

    /// Whether a document has nothing to do with GPUs.
    pub(super) fn is_foreign(&self, file: File) -> bool {
        self.is_shared(file)
            && workspace::host_kind(&self.db, file).is_none()
            && !self.is_device_source(file)
    }

    fn is_device_source(&self, file: File) -> bool {
        let db = &self.db;
        workspace::source_language(db, file).is_some()
            || workspace::host_kind(db, file).is_some_and(workspace::Host::is_device_source)
            || workspace::units_of(db, file) != [file]
    }

    /// Whether a file's own code, beside its kernels, is another server's business.
    pub(super) fn is_guest(&self, file: File) -> bool {
        let is_opencl = || workspace::options(&self.db, file).language == Language::OpenCl;
        match self.is_shared(file) {
            true => self.support.has_cpp_server || !self.is_device_source(file),
            false => is_opencl() && workspace::is_only_host(&self.db, file),
        }
    }

    /// The file unless we are a guest in it, and the programs in its strings.
    pub(super) fn parts(&self, file: File) -> impl Iterator<Item = File> {
        let own = (!self.is_guest(file)).then_some(file);
        own.into_iter().chain(self.programs(file).iter().copied())
    }

    /// Those that may have kernels.
    pub(super) fn kernel_files(&self, file: File) -> impl Iterator<Item = File> {
        let own = (!self.is_shared(file) || self.is_device_source(file)).then_some(file);
        own.into_iter().chain(self.programs(file).iter().copied())
    }

    fn programs(&self, file: File) -> &[File] {
        workspace::embedded(&self.db, file)
    }

    /// A place as features take it, unless it is left to another server.
    pub(super) fn ours(&self, cursor: Cursor) -> Option<Cursor> {
        let db: &dyn Db = &self.db;
        if let Some(file) = workspace::embedded_at(db, cursor.file, cursor.offset) {
            return Some(Cursor { file, ..cursor });
        }
        let is_in_kernel =
            || self.is_device_source(cursor.file) && sources::is_in_device_code(db, cursor);
        (!self.is_guest(cursor.file) || is_in_kernel()).then_some(cursor)
    }
}
