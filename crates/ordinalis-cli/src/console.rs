//! Standard error: notices and progress.

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use ordinalis::{Notice, Progress, printable};

/// Work that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);
const REFRESH: Duration = Duration::from_millis(100);

pub(crate) struct Console {
    quiet: bool,
    /// Draws on a terminal only.
    bars: MultiProgress,
}

impl Console {
    pub(crate) fn new(quiet: bool) -> Self {
        Self { quiet, bars: MultiProgress::new() }
    }

    /// Prints notices; with `--quiet`, only the warnings among them.
    pub(crate) fn notify<'n>(&self, notices: impl IntoIterator<Item = &'n Notice>) {
        for notice in notices.into_iter().filter(|notice| notice.warning || !self.quiet) {
            self.line(&notice.to_string());
        }
    }

    /// Says what was done, unless `--quiet` is set.
    pub(crate) fn status(&self, text: &str) {
        if !self.quiet {
            self.line(&printable(text));
        }
    }

    /// Runs `work` and, if it takes long, shows `activity` with the progress that it reports.
    pub(crate) fn watch<T>(&self, activity: &str, work: impl FnOnce(&Progress) -> T) -> T {
        let progress = &Progress::default();
        if self.quiet || self.bars.is_hidden() {
            return work(progress);
        }
        std::thread::scope(|scope| {
            let (_running, ended) = mpsc::channel();
            scope.spawn(move || self.draw(activity, progress, &ended));
            work(progress)
        })
    }

    fn draw(&self, activity: &str, progress: &Progress, ended: &Receiver<()>) {
        let still_running_after = |wait| ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        if !still_running_after(PATIENCE) {
            return;
        }
        let bar = ProgressBar::no_length()
            .with_prefix(printable(activity).into_owned())
            .with_elapsed(PATIENCE);
        let bar = self.bars.add(bar);
        while still_running_after(REFRESH) {
            let stage = progress.stage();
            let template = match stage.map(|stage| stage.total) {
                None => "{spinner} {prefix} ({elapsed})",
                Some(None) => "{spinner} {prefix}: {human_pos} {msg} ({elapsed})",
                Some(Some(_)) => {
                    "{spinner} {prefix} [{bar:30}] {human_pos}/{human_len} {msg} ({elapsed})"
                }
            };
            bar.set_style(
                ProgressStyle::with_template(template)
                    .expect("the templates are valid")
                    .progress_chars("=> "),
            );
            if let Some(stage) = stage {
                bar.update(|state| {
                    state.set_pos(stage.done as u64);
                    state.set_len(stage.total.unwrap_or(0) as u64);
                });
                bar.set_message(stage.name);
            }
            bar.tick();
        }
        bar.finish_and_clear();
    }

    fn line(&self, text: &str) {
        // A closed standard error is no reason to give up the work.
        let _ = self.bars.suspend(|| writeln!(io::stderr(), "{text}"));
    }
}
