//! One layer of settings: the flags, a `cuf.toml`, one of its overrides, or a compile command.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use cuf_syntax::{Language, SourceForm};
use serde::{Deserialize, Deserializer};

use super::{FormatSettings, paths};

/// As nvfortran defines them.
pub(super) const OPENACC: &str = "_OPENACC=201711";
pub(super) const OPENMP: &str = "_OPENMP=202011";

/// Each field is both a flag and the key of that name in `cuf.toml`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Args, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Source and target", about = None, long_about = None)]
pub struct Settings {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Undefine a macro
    #[arg(short = 'U', value_name = "NAME")]
    pub undefines: Vec<String>,
    /// Look for included files in this folder
    #[arg(short = 'I', value_name = "DIR")]
    pub include_dirs: Vec<PathBuf>,
    /// Read this file first, as a host does that glues OpenCL sources together
    #[arg(long, value_name = "FILE")]
    pub prelude: Vec<PathBuf>,
    /// Fortran source form, whatever the extension
    #[arg(long, value_name = "FORM")]
    pub source_form: Option<Form>,
    /// Make default reals 8 bytes, as nvfortran's -r8
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub default_real_8: Option<bool>,
    /// Make default integers 8 bytes, as nvfortran's -i8
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub default_integer_8: Option<bool>,
    /// Read OpenACC as nvfortran's -acc does: define _OPENACC, and take !@acc lines for code
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub acc: Option<bool>,
    /// Read OpenMP as nvfortran's -mp does: define _OPENMP, and take !$ lines for code
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub mp: Option<bool>,
    /// OpenCL C version [default: CL1.2]
    #[arg(long, value_name = "VERSION", ignore_case = true)]
    pub cl_std: Option<ClStd>,
    /// GPU target: sm_NN[a|f], ccNN, sm_custom or AMD's gfxNNN [default: sm_80]
    #[arg(long, value_name = "TARGET")]
    pub arch: Option<String>,
    /// The lanes of a warp or a sub-group in HIP and OpenCL [default: the target's]
    #[arg(long, value_name = "32|64")]
    pub warp_size: Option<u32>,
    /// CUDA release that picks the PTX version [default: the lowest that will do]
    #[arg(long, value_name = "X.Y")]
    #[serde(deserialize_with = "string_or_number")]
    pub cuda_version: Option<String>,
    /// Name of the GPU for --arch sm_custom
    #[arg(long, value_name = "sm_NNN[a|f]")]
    pub cuda_custom_sm: Option<String>,
    /// PTX version for --arch sm_custom, without its dot
    #[arg(long, value_name = "NN")]
    pub cuda_custom_ptx: Option<u32>,
    /// Where plain Fortran data lives, as nvfortran's -gpu=mem: [default: separate]
    #[arg(long, value_name = "MODE")]
    pub gpu_memory: Option<GpuMemory>,
    /// Leave a file, folder or glob out of the workspace
    #[arg(long, value_name = "PATH")]
    pub exclude: Vec<String>,
    /// Use only this one of cuf.toml's configurations
    #[arg(long, value_name = "NAME")]
    pub configuration: Option<String>,

    #[arg(skip)]
    pub select: Vec<String>,
    #[arg(skip)]
    pub ignore: Vec<String>,
    #[arg(skip)]
    pub format: FormatSettings,
    /// The output leaves out the hints that are not selected, so they need not be looked for.
    #[arg(skip)]
    #[serde(skip)]
    pub hides_hints: bool,
    /// In an override, the globs that it applies to.
    #[arg(skip)]
    pub files: Vec<String>,
    #[arg(skip)]
    pub overrides: Vec<Settings>,
    /// In an override, the language of its files, whatever their extensions.
    #[arg(skip)]
    pub language: Option<Dialect>,
    /// The files that the build compiles.
    #[arg(skip)]
    pub built: Vec<String>,
    /// Of a configuration.
    #[arg(skip)]
    pub name: Option<String>,
    #[arg(skip)]
    pub configurations: Vec<Settings>,
    /// The configuration to use in those projects that have one of this name.
    #[arg(skip)]
    #[serde(skip)]
    pub preferred_configuration: Option<String>,
}

impl Settings {
    /// Makes the paths absolute, taking them from `folder`.
    pub(super) fn anchor(&mut self, folder: &Path) {
        for path in self.include_dirs.iter_mut().chain(&mut self.prelude) {
            *path = paths::normalize(&folder.join(&*path));
        }
        self.overrides.iter_mut().chain(&mut self.configurations).for_each(|it| it.anchor(folder));
    }

    /// Lays `stronger` over these settings.
    pub(super) fn overlay(&mut self, stronger: &Settings) {
        for (is_on, define) in [(stronger.acc, OPENACC), (stronger.mp, OPENMP)] {
            match is_on {
                Some(true) => {
                    self.undefines.retain(|name| name != macro_name(define));
                    self.defines.insert(0, define.to_owned());
                }
                Some(false) => self.undefines.push(macro_name(define).to_owned()),
                None => {}
            }
        }
        self.undefines
            .retain(|name| !stronger.defines.iter().any(|define| macro_name(define) == name));
        self.undefines.extend_from_slice(&stronger.undefines);
        self.defines.extend_from_slice(&stronger.defines);
        self.include_dirs.splice(..0, stronger.include_dirs.iter().cloned());
        self.prelude.extend_from_slice(&stronger.prelude);
        if !stronger.select.is_empty() {
            self.select.clone_from(&stronger.select);
            self.ignore.retain(|code| !stronger.select.contains(code));
        }
        self.ignore.extend_from_slice(&stronger.ignore);
        self.hides_hints |= stronger.hides_hints;
        self.format.overlay(&stronger.format);
        macro_rules! replace_if_set {
            ($($field:ident),*) => {$(
                if stronger.$field.is_some() {
                    self.$field.clone_from(&stronger.$field);
                }
            )*};
        }
        replace_if_set!(source_form, default_real_8, default_integer_8, cl_std, gpu_memory);
        replace_if_set!(arch, warp_size, cuda_version, cuda_custom_sm, cuda_custom_ptx);
    }
}

/// The name in `NAME`, `NAME=1` or `NAME(x)=x`.
pub(super) fn macro_name(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or(define)
}

/// Users write a version with or without quotes.
fn string_or_number<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(Some(match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    }))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Fixed,
    Free,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Dialect {
    Hip,
    Cuda,
    OpenCl,
}

impl From<Dialect> for Language {
    fn from(dialect: Dialect) -> Language {
        match dialect {
            Dialect::Hip => Language::Hip,
            Dialect::Cuda => Language::Cuda,
            Dialect::OpenCl => Language::OpenCl,
        }
    }
}

impl From<Form> for SourceForm {
    fn from(form: Form) -> SourceForm {
        match form {
            Form::Fixed => SourceForm::Fixed,
            Form::Free => SourceForm::Free,
        }
    }
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, ValueEnum, Deserialize,
)]
pub enum ClStd {
    #[value(name = "CL1.0")]
    #[serde(rename = "CL1.0")]
    Cl10 = 100,
    #[value(name = "CL1.1")]
    #[serde(rename = "CL1.1")]
    Cl11 = 110,
    #[default]
    #[value(name = "CL1.2")]
    #[serde(rename = "CL1.2")]
    Cl12 = 120,
    #[value(name = "CL2.0")]
    #[serde(rename = "CL2.0")]
    Cl20 = 200,
    #[value(name = "CL3.0")]
    #[serde(rename = "CL3.0")]
    Cl30 = 300,
}

impl ClStd {
    /// As `__OPENCL_C_VERSION__` has it: 120 for OpenCL C 1.2.
    pub fn number(self) -> u16 {
        self as u16
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GpuMemory {
    #[default]
    Separate,
    Managed,
    Unified,
}
