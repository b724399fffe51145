//! Watching and stopping long work from another thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::{Error, ErrorKind, Result};

/// A handle on running work. Its clones share one state, so one thread can work while another
/// polls [`stage`](Self::stage) or calls [`cancel`](Self::cancel).
#[derive(Clone, Debug, Default)]
pub struct Progress {
    cancelled: Arc<AtomicBool>,
    stage: Arc<Mutex<Option<Stage>>>,
}

/// How far the work has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stage {
    /// What is being counted, such as "trees".
    pub name: &'static str,
    /// How many are finished.
    pub done: usize,
    /// How many there will be, if that is known.
    pub total: Option<usize>,
    /// Whether it is the download or the run of an encoder, which may take minutes.
    #[doc(hidden)]
    pub of_encoder: bool,
}

impl Progress {
    /// Asks the work to stop soon, with an error of kind [`ErrorKind::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// The latest report, once there is one.
    pub fn stage(&self) -> Option<Stage> {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts counting something new.
    #[doc(hidden)]
    pub fn begin(&self, name: &'static str, total: Option<usize>) {
        self.enter(Stage { name, done: 0, total, of_encoder: false });
    }

    /// Starts counting an encoder's work.
    #[doc(hidden)]
    pub fn begin_encoder(&self, name: &'static str, total: usize) {
        self.enter(Stage { name, done: 0, total: Some(total), of_encoder: true });
    }

    fn enter(&self, stage: Stage) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = Some(stage);
    }

    /// Counts finished steps, and fails if the work was cancelled.
    #[doc(hidden)]
    pub fn advance(&self, steps: usize) -> Result<()> {
        if let Some(stage) = self.stage.lock().unwrap_or_else(PoisonError::into_inner).as_mut() {
            stage.done += steps;
        }
        self.check()
    }

    /// Fails if the work was cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::new(ErrorKind::Cancelled, "the work was cancelled"));
        }
        Ok(())
    }

    /// A handle for work inside this work: it is cancelled with it, but reports to nobody.
    pub(crate) fn nested(&self) -> Self {
        Self { cancelled: Arc::clone(&self.cancelled), stage: Arc::default() }
    }
}
