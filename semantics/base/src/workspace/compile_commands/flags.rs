//! What the options of nvfortran, nvcc, hipcc, gfortran and clang mean to us.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use cuf_syntax::Language;

use super::Compilation;
use super::words::Command;
use crate::workspace::settings::{Form, OPENACC, OPENMP, macro_name};
use crate::workspace::{ClStd, GpuMemory, Target, language_when_named};

#[derive(Clone, Copy)]
enum Valued {
    Define,
    Undefine,
    /// With its place in the search order.
    Folder(u8),
    Prelude,
    Standard,
    Architectures,
    GenerateCode,
    Gpu,
    Accelerator,
    Language,
}

/// The value is the next word, or follows with or without `=`.
const VALUED: &[(&[&str], Valued)] = &[
    (&["-D", "--define-macro"], Valued::Define),
    (&["-U", "--undefine-macro"], Valued::Undefine),
    (&["-iquote"], Valued::Folder(0)),
    (&["-I", "--include-path", "--include-directory"], Valued::Folder(1)),
    (&["-isystem", "--system-include"], Valued::Folder(2)),
    (&["-idirafter"], Valued::Folder(3)),
    (&["-include", "--include", "--pre-include", "-imacros"], Valued::Prelude),
    (&["-cl-std", "-std="], Valued::Standard),
    (
        &["-arch", "--gpu-architecture", "--cuda-gpu-arch", "--offload-arch=", "--amdgpu-target="],
        Valued::Architectures,
    ),
    (&["-gencode", "--generate-code"], Valued::GenerateCode),
    (&["-gpu=", "-Mcuda="], Valued::Gpu),
    (&["-ta="], Valued::Accelerator),
    (&["-x", "--x", "--language"], Valued::Language),
];

pub(super) fn takes_next_word(option: &str) -> bool {
    VALUED.iter().any(|(names, _)| names.contains(&option))
}

#[derive(Default)]
struct Reader {
    result: Compilation,
    folders: Vec<(u8, PathBuf)>,
    targets: Vec<Target>,
    has_openacc: bool,
    has_openmp: bool,
    offloads_standard_loops: bool,
}

pub(super) fn read(command: &Command, source: &Path) -> Compilation {
    let mut reader = Reader::default();
    let by_name = language_when_named(source);
    let is_cpp = matches!(by_name, Some(Language::Hip | Language::Cuda))
        && source.extension().is_some_and(|it| it != "c");
    reader.result.language = (is_cpp && command.runs("hipcc")).then_some(Language::Hip);
    reader.result.is_for_gpu = command.runs("nvcc") || command.runs("hipcc");
    let mut words = command.words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let mut names =
            VALUED.iter().flat_map(|(names, it)| names.iter().map(move |name| (name, it)));
        match names.find_map(|(name, &option)| Some((option, word.strip_prefix(name)?))) {
            Some((option, "")) => reader.valued(command, option, words.next().unwrap_or_default()),
            Some((option, joined)) => {
                reader.valued(command, option, joined.trim_start_matches('='))
            }
            None => reader.switch(word),
        }
    }
    reader.finish()
}

impl Reader {
    fn valued(&mut self, command: &Command, option: Valued, value: &str) {
        let settings = &mut self.result.settings;
        let values = command.values(value).into_iter().filter(|it| !it.is_empty());
        match option {
            Valued::Define => {
                for define in values {
                    settings.undefines.retain(|name| name != macro_name(&define));
                    settings.defines.retain(|it| macro_name(it) != macro_name(&define));
                    settings.defines.push(define);
                }
            }
            Valued::Undefine => settings.undefines.extend(values),
            Valued::Folder(order) => self.folders.extend(values.map(|it| (order, it.into()))),
            // It warns, and reads no such file.
            Valued::Prelude if command.runs("gfortran") => {}
            Valued::Prelude => settings.prelude.extend(values.map(PathBuf::from)),
            Valued::Standard => settings.cl_std = ClStd::from_str(value, true).ok(),
            Valued::Architectures => value.split(',').for_each(|it| self.architecture(it)),
            // The virtual architecture is the one that the source sees.
            Valued::GenerateCode => {
                let names = value.split(',').filter_map(|it| it.strip_prefix("arch="));
                names.for_each(|it| self.architecture(it));
            }
            Valued::Gpu => self.gpu_options(value),
            Valued::Accelerator => {
                self.has_openacc = true;
                self.gpu_options(value);
            }
            Valued::Language => match value {
                "hip" => self.result.language = Some(Language::Hip),
                "cu" | "cuda" => self.result.language = Some(Language::Cuda),
                "cl" => self.result.language = Some(Language::OpenCl),
                "c" | "c++" | "c-header" | "c++-header" => self.result.language = None,
                _ => {}
            },
        }
    }

    fn architecture(&mut self, name: &str) {
        self.targets.extend(Target::named(&name.replace("compute_", "sm_")));
    }

    fn gpu_options(&mut self, list: &str) {
        self.result.is_for_gpu = true;
        for option in list.split([',', ':']) {
            let memory = &mut self.result.settings.gpu_memory;
            match (option, *memory) {
                // The older `-gpu=unified,managed` is unified memory too.
                ("managed", Some(GpuMemory::Unified)) if !list.contains("mem:managed") => {}
                ("nomanaged", Some(GpuMemory::Unified)) => {}
                ("managed", _) => *memory = Some(GpuMemory::Managed),
                ("unified", _) => *memory = Some(GpuMemory::Unified),
                ("separate" | "nomanaged", _) => *memory = Some(GpuMemory::Separate),
                _ => self.architecture(option),
            }
        }
    }

    fn switch(&mut self, word: &str) {
        let settings = &mut self.result.settings;
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        match name {
            "-r8" | "-Mr8" | "-fdefault-real-8" | "-sreal64" | "-real-size64" => {
                settings.default_real_8 = Some(true)
            }
            "-qrealsize" => settings.default_real_8 = Some(value == "8"),
            "-r4" | "-Mnor8" => settings.default_real_8 = Some(false),
            "-i8" | "-Mi8" | "-fdefault-integer-8" | "-sinteger64" | "-integer-size64" => {
                settings.default_integer_8 = Some(true)
            }
            "-i4" => settings.default_integer_8 = Some(false),
            "-Mfixed" | "-Mnofree" | "-Mnofreeform" | "-ffixed-form" | "-ffixed" | "-fixed" => {
                settings.source_form = Some(Form::Fixed);
            }
            "-Mfree" | "-Mfreeform" | "-ffree-form" | "-ffree" | "-free" => {
                settings.source_form = Some(Form::Free);
            }
            "-acc" | "-fopenacc" | "-hacc" => self.has_openacc = true,
            "-noacc" | "-fno-openacc" => self.has_openacc = false,
            "-mp" | "-fopenmp" | "-qopenmp" | "-fiopenmp" | "-homp" => self.has_openmp = true,
            "-nomp" | "-fno-openmp" => self.has_openmp = false,
            "-stdpar" => self.offloads_standard_loops = value.is_empty() || value.contains("gpu"),
            "-nostdpar" => self.offloads_standard_loops = false,
            "-mwavefrontsize64" => settings.warp_size = Some(64),
            "-cuda" | "-Mcuda" => self.result.is_for_gpu = true,
            _ => {}
        }
    }

    fn finish(mut self) -> Compilation {
        self.result.is_for_gpu |= self.result.language.is_some() || !self.targets.is_empty();
        let settings = &mut self.result.settings;
        let implied = [(self.has_openacc, OPENACC), (self.has_openmp, OPENMP)];
        settings.defines.splice(..0, implied.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        self.folders.sort_by_key(|&(order, _)| order);
        settings.include_dirs = self.folders.into_iter().map(|(_, folder)| folder).collect();
        // Of several targets, the newest refuses the least; but the widest waves ask the most.
        let rank = |it: &Target| (it.warp_size, it.sm, it.limits.shared_bytes);
        settings.arch = self.targets.into_iter().max_by_key(rank).map(|it| it.name);
        if self.offloads_standard_loops {
            settings.gpu_memory.get_or_insert(GpuMemory::Managed);
        }
        self.result
    }
}
