//! All the layers of a project's settings, read and checked.

use std::path::Path;

use cuf_syntax::Language;

use super::compile_commands::{self, Compilation, Compilations};
use super::patterns::{Patterns, PatternsBuilder};
use super::settings::macro_name;
use super::settings_error::Invalid;
use super::{ProjectSpec, Selection, Settings, SettingsError, Target, decode, paths};
use crate::rules::Catalog;

pub const SETTINGS_FILE: &str = "cuf.toml";

/// Whether a change to this file or folder calls for loading its project again.
pub fn is_settings_file(path: &Path) -> bool {
    const FILES: [&str; 2] = [SETTINGS_FILE, compile_commands::FILE_NAME];
    // A folder that is created, moved or removed may be reported without its files.
    FILES.iter().any(|name| path.ends_with(name) || path.join(name).is_file())
        || [compile_commands::BUILD_FOLDER, ".gitignore", ".ignore"]
            .iter()
            .any(|it| path.ends_with(it))
        || path.extension().is_some_and(|it| it == "rsp")
}

#[derive(Debug, Default)]
pub struct Configuration {
    compilations: Compilations,
    /// The top level of `cuf.toml`, with its named configurations.
    stored: Settings,
    /// Which of those is in force.
    chosen: Option<usize>,
    overrides: Vec<Settings>,
    /// Gives indices into `overrides`.
    overridden: Patterns,
    flags: Settings,
    excluded: Vec<Patterns>,
    built: Patterns,
    sets_languages: bool,
    rules: Option<Catalog>,
}

impl Configuration {
    /// The flags alone.
    pub(super) fn of_flags(spec: &ProjectSpec) -> Result<Configuration, SettingsError> {
        let configuration = Configuration::unchecked(spec)?;
        validate(&configuration.flags, spec.rules).map_err(SettingsError::in_flags)?;
        configuration.find(&configuration.flags).map_err(SettingsError::in_flags)?;
        Ok(configuration)
    }

    /// The flags, over the settings files in the root.
    pub(super) fn load(spec: &ProjectSpec) -> Result<Configuration, SettingsError> {
        let path = spec.root.join(SETTINGS_FILE);
        let configuration = if path.is_file() {
            Configuration::with_stored(spec, &path)?
        } else {
            Configuration::of_flags(spec)?
        };
        Ok(Configuration { compilations: compile_commands::read(&spec.root)?, ..configuration })
    }

    fn unchecked(spec: &ProjectSpec) -> Result<Configuration, SettingsError> {
        let here = paths::normalize(Path::new("."));
        let mut flags = spec.flags.clone();
        flags.anchor(&here);
        let excluded = vec![exclusions(&here, &flags).map_err(SettingsError::in_flags)?];
        Ok(Configuration { flags, excluded, rules: spec.rules, ..Configuration::default() })
    }

    fn with_stored(spec: &ProjectSpec, path: &Path) -> Result<Configuration, SettingsError> {
        let mut this = Configuration::unchecked(spec)?;
        let bytes = std::fs::read(path).map_err(|error| SettingsError::in_file(path, error))?;
        let text = decode(&bytes);
        this.stored =
            toml::from_str(&text).map_err(|error| SettingsError::of_toml(path, &text, &error))?;
        this.stored.anchor(&spec.root);
        this.overrides = std::mem::take(&mut this.stored.overrides);
        let failed = |layer, invalid| match validate(&this.flags, spec.rules) {
            Err(of_flags) if of_flags == invalid => SettingsError::in_flags(invalid),
            _ => SettingsError::of_value(path, &text, layer, invalid),
        };
        let excluded = this.check_top(&spec.root).map_err(|it| failed(None, it))?;
        this.built =
            patterns(&spec.root, &this.stored.built, &["built"]).map_err(|it| failed(None, it))?;
        let by_flags = this.find(&this.flags).map_err(SettingsError::in_flags)?;
        let by_file = this.find(&this.stored).map_err(|it| failed(None, it))?;
        let preferred =
            this.names().position(|it| Some(it) == this.flags.preferred_configuration.as_deref());
        this.chosen = by_flags.or(preferred).or(by_file).or((!this
            .stored
            .configurations
            .is_empty())
        .then_some(0));
        for index in 0..this.stored.configurations.len() {
            let checked = this.check_configuration(&spec.root, index);
            let (excluded, built) =
                checked.map_err(|it| failed(Some(("configurations", index)), it))?;
            if this.chosen == Some(index) {
                this.excluded.push(excluded);
                this.built = built.unwrap_or(this.built);
            }
        }
        let mut overridden = PatternsBuilder::default();
        for index in 0..this.overrides.len() {
            this.check_override(&spec.root, index, &mut overridden)
                .map_err(|it| failed(Some(("overrides", index)), it))?;
        }
        this.overridden = overridden.build().map_err(|it| SettingsError::in_file(path, it))?;
        this.excluded.push(excluded);
        this.sets_languages = this.overrides.iter().any(|it| it.language.is_some());
        Ok(this)
    }

    /// Gives what the top level excludes.
    fn check_top(&self, root: &Path) -> Result<Patterns, Invalid> {
        check_keys(&self.stored, Place::Top)?;
        validate(&merge([&self.stored, &self.flags]), self.rules)?;
        exclusions(root, &self.stored)
    }

    /// Gives what it excludes, and what it builds if it says.
    fn check_configuration(
        &self,
        root: &Path,
        index: usize,
    ) -> Result<(Patterns, Option<Patterns>), Invalid> {
        let layer = &self.stored.configurations[index];
        if layer.name.is_none()
            || self.stored.configurations[..index].iter().any(|it| it.name == layer.name)
        {
            let message = "each `[[configurations]]` table needs a `name` of its own";
            return Err(Invalid::new(&["name"], message));
        }
        check_keys(layer, Place::Configuration)?;
        validate(&merge([&self.stored, layer, &self.flags]), self.rules)?;
        let built = patterns(root, &layer.built, &["built"])?;
        Ok((exclusions(root, layer)?, (!layer.built.is_empty()).then_some(built)))
    }

    /// The configuration that a layer names.
    fn find(&self, layer: &Settings) -> Result<Option<usize>, Invalid> {
        let Some(name) = &layer.configuration else { return Ok(None) };
        self.names().position(|it| it == name).map(Some).ok_or_else(|| {
            let known = Vec::from_iter(self.names()).join(", ");
            let known = if known.is_empty() { "none" } else { &known };
            let message =
                format!("no configuration is named `{name}`; {SETTINGS_FILE} has {known}");
            Invalid::new(&["configuration"], message)
        })
    }

    fn check_override(
        &self,
        root: &Path,
        index: usize,
        files: &mut PatternsBuilder,
    ) -> Result<(), Invalid> {
        let layer = &self.overrides[index];
        if layer.files.is_empty() {
            let message = "each `[[overrides]]` table needs `files`, a list of globs";
            return Err(Invalid::new(&[], message));
        }
        check_keys(layer, Place::Override)?;
        self.find(layer)?;
        validate(&merge([&self.stored, layer, &self.flags]), self.rules)?;
        files.add(root, &layer.files, index).map_err(|it| Invalid::new(&["files"], it))
    }

    fn compilation(&self, path: &Path) -> Option<&Compilation> {
        if self.compilations.is_empty() {
            return None;
        }
        self.compilations.get(path).or_else(|| self.compilations.get(&paths::resolve(path)))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.stored.configurations.iter().filter_map(|it| it.name.as_deref())
    }

    fn chosen(&self) -> Option<&Settings> {
        self.stored.configurations.get(self.chosen?)
    }

    pub(super) fn chosen_name(&self) -> Option<&str> {
        self.chosen()?.name.as_deref()
    }

    /// Whether there are several configurations, and no setting keeps to one.
    pub(super) fn leaves_choice(&self) -> bool {
        self.names().nth(1).is_some()
            && self.flags.configuration.is_none()
            && self.stored.configuration.is_none()
    }

    /// The macros that the chosen configuration defines.
    pub(super) fn chosen_macros(&self) -> impl Iterator<Item = &str> {
        self.chosen().into_iter().flat_map(|it| &it.defines).map(|it| macro_name(it))
    }

    fn overrides_of(&self, path: &Path) -> impl Iterator<Item = &Settings> {
        let matching = self.overridden.matching(path).into_iter().map(|it| &self.overrides[it]);
        matching.filter(|it| {
            it.configuration.is_none() || it.configuration.as_deref() == self.chosen_name()
        })
    }

    pub(super) fn settings_of(&self, path: &Path) -> Settings {
        let built = self.compilation(path).map(|it| &it.settings);
        let general = built.into_iter().chain([&self.stored]).chain(self.chosen());
        merge(general.chain(self.overrides_of(path)).chain([&self.flags]))
    }

    /// The language that an override or the build gives a file, whatever its extension.
    pub(super) fn language_of(&self, path: &Path) -> Option<Language> {
        self.set_language(path).or_else(|| self.compilation(path)?.language)
    }

    /// The same, for a path whose links are followed already.
    pub(super) fn language_of_target(&self, path: &Path, target: &Path) -> Option<Language> {
        self.set_language(path).or_else(|| self.compilations.get(target)?.language)
    }

    fn set_language(&self, path: &Path) -> Option<Language> {
        let overrides = self.sets_languages.then(|| self.overrides_of(path))?;
        overrides.filter_map(|it| it.language).last().map(Language::from)
    }

    pub(super) fn has_command(&self, path: &Path) -> bool {
        self.compilation(path).is_some()
    }

    pub(super) fn builds(&self, path: &Path) -> bool {
        self.compilation(path).is_some() || !self.built.matching(path).is_empty()
    }

    pub(super) fn builds_for_host_alone(&self, path: &Path) -> bool {
        self.compilation(path).is_some_and(|it| !it.is_for_gpu)
    }

    pub(super) fn excludes(&self, path: &Path) -> bool {
        self.excluded.iter().any(|patterns| !patterns.matching(path).is_empty())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Top,
    Configuration,
    Override,
}

/// Some keys have meaning only in some tables.
fn check_keys(layer: &Settings, place: Place) -> Result<(), Invalid> {
    use Place::*;
    let keys: [(&[&str], bool, &[Place]); 8] = [
        (&["files"], !layer.files.is_empty(), &[Override]),
        (&["language"], layer.language.is_some(), &[Override]),
        (&["name"], layer.name.is_some(), &[Configuration]),
        (&["configuration"], layer.configuration.is_some(), &[Top, Override]),
        (&["exclude"], !layer.exclude.is_empty(), &[Top, Configuration]),
        (&["built"], !layer.built.is_empty(), &[Top, Configuration]),
        (&["overrides"], !layer.overrides.is_empty(), &[Top]),
        (&["configurations"], !layer.configurations.is_empty(), &[Top]),
    ];
    let Some((key, _, places)) = keys.into_iter().find(|it| it.1 && !it.2.contains(&place)) else {
        return Ok(());
    };
    let home = match places[0] {
        Top => "at the top, above the first `[[overrides]]` or `[[configurations]]`",
        Configuration => "in a `[[configurations]]` table",
        Override => "in an `[[overrides]]` table",
    };
    Err(Invalid::new(key, format!("`{}` belongs {home}", key[0])))
}

fn exclusions(folder: &Path, settings: &Settings) -> Result<Patterns, Invalid> {
    patterns(folder, &settings.exclude, &["exclude"])
}

fn patterns(
    folder: &Path,
    list: &[String],
    key: &'static [&'static str],
) -> Result<Patterns, Invalid> {
    let mut patterns = PatternsBuilder::default();
    let built = patterns.add(folder, list, 0).and_then(|()| patterns.build());
    built.map_err(|it| Invalid::new(key, it))
}

/// Layers from the weakest to the strongest, as one.
fn merge<'a>(layers: impl IntoIterator<Item = &'a Settings>) -> Settings {
    let mut merged = Settings::default();
    layers.into_iter().for_each(|layer| merged.overlay(layer));
    merged
}

fn validate(settings: &Settings, rules: Option<Catalog>) -> Result<(), Invalid> {
    const TARGET_KEYS: &[&str] = &["arch", "cuda-version", "cuda-custom-sm", "cuda-custom-ptx"];
    Target::from_settings(settings).map_err(|it| Invalid::new(TARGET_KEYS, it))?;
    if let Some(size) = settings.warp_size.filter(|it| ![32, 64].contains(it)) {
        return Err(Invalid::new(&["warp-size"], format!("--warp-size is 32 or 64, not {size}")));
    }
    if let Some(rules) = rules {
        let mut entries = settings.select.iter().chain(&settings.ignore);
        let checked = entries.try_for_each(|entry| Selection::validate(entry, rules));
        checked.map_err(|it| Invalid::new(&["select", "ignore"], it))?;
    }
    match settings.prelude.iter().find(|path| !path.is_file()) {
        Some(missing) => Err(Invalid::new(
            &["prelude"],
            format!("the prelude {} is not a file", missing.display()),
        )),
        None => Ok(()),
    }
}
