//! The inputs of every query: files, their texts, projects and their settings.
//!
//! Files are read on first use, so opening a project costs one walk of its folders.

mod builds;
mod compile_commands;
mod configuration;
mod database;
mod excerpts;
mod file_options;
mod files;
mod format_settings;
mod host_files;
mod includes;
mod landmarks;
mod learned;
mod members;
mod outputs;
pub mod paths;
mod patterns;
mod projects;
mod registry;
mod settings;
mod settings_error;
mod skim;
mod source_form;
mod strings;
mod target;
mod walk;

pub use builds::{
    HostBuild, host_build, is_declared_beside, is_numbered_by_host, is_passed, is_supplied,
    makes_device_the_default,
};
pub use configuration::{SETTINGS_FILE, is_settings_file};
pub use database::{Database, Db, STACK_SIZE};
pub use excerpts::{Excerpt, absolute, source, text_of, whole_lines};
pub use file_options::{
    Options, Selection, is_only_host, language_of, language_when_named, options, source_language,
};
pub use files::{
    File, MAX_FILE_BYTES, ReadError, bundled_file, decode, line_index, read, read_error, text,
};
pub use format_settings::FormatSettings;
pub use host_files::{Host, all_sources, has_unread_kernels, host_kind, hosts, opencl_sources};
pub use includes::{
    included_bytes, included_files, note_kept, take_kept, take_parsed, units_of, with_source,
};
pub use landmarks::landmarks_of;
pub use learned::{Learned, learn_settings};
pub use members::{distance, is_built, untitled_path};
pub use outputs::Inputs;
pub use projects::{Project, ProjectSpec, find_root, project};
pub use settings::{ClStd, GpuMemory, Settings};
pub use settings_error::{SettingsError, SettingsPlace};
pub use skim::{scan, skim};
pub use strings::{
    embedded, embedded_at, extent_in_host, has_holes, in_host, is_incomplete, suits_host,
};
pub use target::{Limits, PtxVersion, Target};
