//! The user's own settings, which come from the editor and never from a project's files.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct UserSettings {
    arch: Option<String>,
    pub configuration: Option<String>,
    pub run: RunSettings,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct RunSettings {
    enabled: Option<bool>,
    launcher: Option<Vec<String>>,
    /// In seconds.
    timeout: Option<f64>,
    device: Option<String>,
}

impl UserSettings {
    /// Reads the `cuf` entry of what the client sent, or `None` if it sent no settings of ours.
    pub(super) fn parse(sent: &Value) -> Option<Result<UserSettings, String>> {
        Some(
            UserSettings::deserialize(ours(sent)?)
                .map_err(|error| format!("the editor's settings for cuf: {error}")),
        )
    }

    pub(super) fn arch(&self) -> Option<&str> {
        self.arch.as_deref().filter(|arch| !arch.is_empty())
    }
}

fn ours(sent: &Value) -> Option<&Value> {
    let is_bare = sent.get("run").or(sent.get("arch")).or(sent.get("configuration")).is_some();
    sent.get("cuf").filter(|it| it.is_object()).or(is_bare.then_some(sent))
}

/// The section `cuf` that the client was asked for, under the settings in `stronger`.
pub(super) fn merge(mut section: Value, stronger: &Value) -> Value {
    fn overlay(weaker: &mut Value, stronger: &Value) {
        match (weaker, stronger) {
            (Value::Object(weaker), Value::Object(entries)) => {
                entries
                    .iter()
                    .for_each(|(key, it)| overlay(weaker.entry(key).or_insert(Value::Null), it));
            }
            (_, Value::Null) => {}
            (weaker, _) => weaker.clone_from(stronger),
        }
    }
    if section.is_object() {
        overlay(&mut section, ours(stronger).unwrap_or(&Value::Null));
    }
    serde_json::json!({"cuf": section})
}

impl RunSettings {
    pub(super) fn is_enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }

    /// The words that go before `cuf-run`.
    pub(super) fn launcher(&self) -> &[String] {
        self.launcher.as_deref().unwrap_or_default()
    }

    pub(super) fn timeout(&self) -> Duration {
        Duration::from_secs_f64(
            self.timeout.filter(|&seconds| seconds > 0.0).map_or(30.0, |it| it.min(1e6)),
        )
    }

    pub(super) fn device(&self) -> &str {
        self.device.as_deref().filter(|device| !device.is_empty()).unwrap_or("auto")
    }
}
