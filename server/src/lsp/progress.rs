//! A progress indicator in the client, which ends when it is dropped.

use std::sync::atomic::{AtomicU64, Ordering};

use lsp_types::notification;
use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::*;
use tokio::sync::mpsc;
use tower_lsp::Client;

pub(super) struct Progress {
    pub token: ProgressToken,
    steps: mpsc::UnboundedSender<WorkDoneProgress>,
}

impl Progress {
    /// Uses the client's token if it gave one. Nobody waits for the client to make another.
    pub(super) fn begin(
        client: &Client,
        given: Option<ProgressToken>,
        begin: WorkDoneProgressBegin,
    ) -> Progress {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let is_given = given.is_some();
        let token = given.unwrap_or_else(|| {
            ProgressToken::String(format!("cuf/{}", COUNT.fetch_add(1, Ordering::Relaxed)))
        });
        let (steps, mut queue) = mpsc::unbounded_channel();
        _ = steps.send(WorkDoneProgress::Begin(begin));
        let (client, progress) = (client.clone(), Progress { token: token.clone(), steps });
        tokio::spawn(async move {
            let create = WorkDoneProgressCreateParams { token: token.clone() };
            if !is_given && client.send_request::<WorkDoneProgressCreate>(create).await.is_err() {
                return;
            }
            while let Some(step) = queue.recv().await {
                let params = ProgressParams {
                    token: token.clone(),
                    value: ProgressParamsValue::WorkDone(step),
                };
                client.send_notification::<notification::Progress>(params).await;
            }
        });
        progress
    }

    pub(super) fn report(&self, done: usize, total: usize) {
        _ = self.steps.send(WorkDoneProgress::Report(WorkDoneProgressReport {
            cancellable: None,
            message: Some(format!("{done}/{total} files")),
            percentage: Some((done * 100 / total.max(1)) as u32),
        }));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        _ = self.steps.send(WorkDoneProgress::End(WorkDoneProgressEnd::default()));
    }
}
