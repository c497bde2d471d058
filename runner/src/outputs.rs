//! The files that a run writes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cuf_base::workspace::{Db, Inputs, paths};

use crate::data::source::Source;
use crate::data::{npy, png};
use crate::plan::{Input, Plan, Role};
use crate::run::Request;

/// Makes the folders and saves the inputs, unless any file of this run would replace one that it
/// reads or writes, or would land outside its folder.
pub fn prepare(db: &dyn Db, plan: &Plan, request: &Request) -> Result<()> {
    let (out, saved) = (request.out.as_deref(), request.save_inputs.as_deref());
    if out.is_none() && saved.is_none() {
        return Ok(());
    }
    let mut read = Inputs::of(db);
    for input in &plan.inputs {
        if let Some(path) = input.source.as_ref().and_then(Source::path) {
            read.add(path);
        }
    }
    if let Some(path) = &request.foreign_ptx {
        read.add(path);
    }
    let stored = || plan.inputs.iter().enumerate().filter(|(_, it)| it.role != Role::Shared);
    for (index, input) in stored() {
        let out = out.filter(|_| input.may_write);
        let paths =
            [("--out", out), ("--save-inputs", saved)].into_iter().flat_map(|(option, folder)| {
                let path = folder.map(|folder| path_in(folder, plan, index));
                let picture = path.as_deref().and_then(|path| picture_beside(path, input));
                path.into_iter().chain(picture).map(move |path| (option, path))
            });
        for (option, path) in paths {
            if let Some(input) = read.replaced_by(&path) {
                bail!(
                    "{option} would replace the input {}; choose another folder",
                    input.display()
                );
            }
            ensure!(
                !path.is_symlink(),
                "{option} would write through the link {}; remove it, or choose another folder",
                path.display()
            );
        }
        if let Some((out, saved)) = out.zip(saved) {
            let [result, input] = [out, saved].map(|folder| path_in(folder, plan, index));
            ensure!(
                !paths::are_same(&result, &input),
                "--out and --save-inputs would overwrite each other's {}; give each its own folder",
                result.display()
            );
        }
    }
    for folder in out.into_iter().chain(saved) {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
    }
    saved.map_or(Ok(()), |folder| {
        stored().try_for_each(|(index, _)| save(plan, index, &plan.bytes(index)?, folder))
    })
}

pub fn save(plan: &Plan, input: usize, bytes: &[u8], folder: &Path) -> Result<()> {
    let path = path_in(folder, plan, input);
    let form = plan.inputs[input].form.as_ref().context("an input has no shape")?;
    npy::write(&path, form, bytes).with_context(|| format!("cannot write {}", path.display()))?;
    let Some(path) = picture_beside(&path, &plan.inputs[input]) else { return Ok(()) };
    png::write(&path, form, bytes).with_context(|| format!("cannot write {}", path.display()))
}

/// Where an image of two dimensions also goes.
fn picture_beside(path: &Path, input: &Input) -> Option<PathBuf> {
    matches!(input.role, Role::Image(ty) if ty.axes == 2 && !ty.is_layered)
        .then(|| path.with_extension("png"))
}

fn path_in(folder: &Path, plan: &Plan, input: usize) -> PathBuf {
    folder.join(format!("{}.npy", plan.unique_name(input)))
}
