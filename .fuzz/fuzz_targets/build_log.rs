#![no_main]

use std::path::Path;

use cuf_base::workspace::{Database, ProjectSpec, learn_settings, paths};

libfuzzer_sys::fuzz_target!(|log: &str| {
    let root = paths::normalize(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples"));
    let mut db = Database::default();
    let project = db.load_project(ProjectSpec::new(root, Default::default())).unwrap();
    let settings = learn_settings(&db, project, log).settings;
    assert!(settings.parse::<toml::Table>().is_ok(), "{settings}");
});
