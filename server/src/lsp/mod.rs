//! The language server: the protocol on one side, [`crate::ide`] on the other.
//!
//! One thread owns the database and applies changes in arrival order. Requests pass through the
//! same queue to get a snapshot, then run on other threads until they finish or an edit cancels them.

mod annotations;
mod capabilities;
mod commands;
mod diagnostics;
mod disk;
mod documents;
mod formatting;
mod hosts;
mod indexing;
mod kinds;
mod launch;
mod positions;
mod programs;
mod progress;
mod requests;
mod semantic_tokens;
mod server;
mod session;
mod settings;
mod snapshot;
mod state;
mod to_proto;
mod transport;

use cuf_base::workspace::Settings;
use tower_lsp::LspService;

use self::server::Server;

/// What the command line says about every project.
#[derive(Debug, Clone, Default)]
pub struct Flags {
    pub settings: Settings,
    pub isolated: bool,
    /// The same, as words to hand on to `cuf-run`.
    pub words: Vec<std::ffi::OsString>,
}

/// Serves standard input and output until the client leaves. True if it asked for a shutdown first.
pub fn serve(flags: Flags) -> anyhow::Result<bool> {
    let scratch = tempfile::Builder::new().prefix("cuf-ls-").tempdir()?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(crate::threads::stack_size())
        .max_blocking_threads(8)
        .build()?;
    let was_shut_down = runtime.block_on(async {
        let (service, socket) =
            LspService::build(|client| Server::new(client, flags, scratch.path()))
                .custom_method("cuf/status", Server::status)
                .custom_method("cuf/language", Server::language)
                .custom_method("window/workDoneProgress/cancel", Server::cancel_progress)
                .finish();
        transport::serve(service, socket).await
    });
    runtime.shutdown_background();
    Ok(was_shut_down)
}
