//! What users touch: editor features, the language server and the command lines.

pub mod cli;
pub mod ide;
pub mod lsp;
mod threads;
