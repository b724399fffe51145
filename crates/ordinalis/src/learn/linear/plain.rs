//! Proportional odds on the tuned path, without the terms that add nothing.

use super::Penalty;
use super::fit::Fitter;
use super::solve::{Obstacle, Solution, Solver};
use crate::base::{Notice, Result, listed};
use crate::features::Encoding;
use crate::num::newton::Stop;
use crate::solve::Task;

const MANY_ROWS: usize = 30_000;

/// The fit or, if the likelihood has no maximum, the cause. Collinear terms leave the encoding.
pub(super) fn fit(
    fitter: &Fitter,
    encoding: &mut Encoding,
    notices: &mut Vec<Notice>,
) -> Result<Result<Solution, String>> {
    let Fitter { settings, terms: task, source, .. } = fitter;
    let (Task { evidence, progress, .. }, penalty, rows) =
        (*task, settings.penalty, fitter.sample.rows);
    let mut dropped = Vec::new();
    loop {
        let solver = Solver {
            encoding,
            source: *source,
            evidence,
            votes: settings.votes(),
            stop: if rows > MANY_ROWS { Stop::CLOSE } else { Stop::EXACT },
            progress,
        };
        if penalty != Penalty::Fixed(0.0) {
            return solver.penalised(penalty).map(Ok);
        }
        if encoding.terms.len() > rows {
            return Ok(Err(format!(
                "there are more columns ({} terms) than rows ({rows})",
                encoding.terms.len()
            )));
        }
        let names = |terms: &[usize]| {
            terms.iter().map(|&term| encoding.terms[term].name(task.schema)).collect()
        };
        match solver.unpenalised()? {
            Ok(solution) => {
                if !dropped.is_empty() {
                    let why =
                        if evidence.has_grades() { "" } else { " or never differ within a pair" };
                    notices.push(Notice::note(format!(
                        "dropped terms that are collinear with earlier ones{why}: {}",
                        listed(dropped)
                    )));
                }
                return Ok(Ok(solution));
            }
            Err(Obstacle::Separated(terms)) => return Ok(Err(separation(names(&terms), task))),
            Err(Obstacle::Dependent(terms)) => {
                dropped.append(&mut names(&terms));
                for &term in terms.iter().rev() {
                    encoding.terms.remove(term);
                }
            }
        }
    }
}

pub(super) fn separation(names: Vec<String>, task: &Task) -> String {
    let what = if task.evidence.has_grades() { "grades" } else { "votes" };
    format!("there is separation: {} can predict some {what} perfectly", listed(names))
}
