//! Templates and their instances.

pub(super) mod class_templates;
pub(super) mod deduction;
pub(super) mod instances;
pub(super) mod packs;
pub(super) mod templates;
