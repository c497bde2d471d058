//! The preprocessor of both languages.
