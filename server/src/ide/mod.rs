//! Editor features in plain types, with no LSP.
