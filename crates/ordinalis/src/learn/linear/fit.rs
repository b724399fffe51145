//! Choosing the terms, and saying so when the data does not allow the fit that was asked for.

use super::model::DenseModel;
use super::solve::{Obstacle, Solution, Solver};
use super::{LinearSettings, Penalty};
use crate::error::Result;
use crate::learn::Task;
use crate::learn::encoding::{Encoding, Levels, Part};
use crate::message::{Notice, listed};
use crate::num::newton::Stop;

pub(super) fn fit(
    settings: &LinearSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<DenseModel> {
    task.progress.begin("Newton steps", None);
    let unpenalised = settings.penalty == Penalty::Fixed(0.0);
    let exact = if unpenalised { maximum_likelihood(settings, task, notices)? } else { None };
    let (encoding, solution) = match exact {
        Some(fitted) => fitted,
        None => {
            let encoding = encode(task, Levels::All, notices)?;
            let penalty = if unpenalised { Penalty::Auto } else { settings.penalty };
            let solution = solver(settings, task, &encoding).penalised(penalty)?;
            (encoding, solution)
        }
    };
    let model = DenseModel::new(encoding, solution, task);
    notices.extend(model.ending.notice());
    if task.evidence.has_grades() && task.evidence.has_votes() {
        notices.extend(task.evidence.reversal(&model.scores(task.features)));
    }
    Ok(model)
}

/// The exact fit without the terms that add nothing or, with a warning, `None` if there is no maximum.
fn maximum_likelihood(
    settings: &LinearSettings,
    task: &Task,
    notices: &mut Vec<Notice>,
) -> Result<Option<(Encoding, Solution)>> {
    let mut encoding = encode(task, Levels::AllButFirst, notices)?;
    let rows = task.evidence.item_weights().into_iter().filter(|&weight| weight > 0.0).count();
    let mut dropped = Vec::new();
    let cause = loop {
        let names = |terms: &[usize]| {
            terms.iter().map(|&term| encoding.terms[term].name(task.schema)).collect::<Vec<_>>()
        };
        if encoding.terms.len() > rows {
            break format!(
                "there are more columns ({} terms) than rows ({rows})",
                encoding.terms.len()
            );
        }
        match solver(settings, task, &encoding).unpenalised()? {
            Ok(solution) => {
                if !dropped.is_empty() {
                    let why = if task.evidence.has_grades() {
                        ""
                    } else {
                        " or never differ within a pair"
                    };
                    notices.push(Notice::note(format!(
                        "dropped terms that are collinear with earlier ones{why}: {}",
                        listed(dropped)
                    )));
                }
                return Ok(Some((encoding, solution)));
            }
            Err(Obstacle::Separated(terms)) => {
                let what = if task.evidence.has_grades() { "grades" } else { "votes" };
                break format!(
                    "there is separation: {} can predict some {what} perfectly",
                    listed(names(&terms))
                );
            }
            Err(Obstacle::Dependent(terms)) => {
                dropped.extend(names(&terms));
                for &term in terms.iter().rev() {
                    encoding.terms.remove(term);
                }
            }
        }
    };
    notices.push(Notice::warning(format!(
        "{cause}, so the likelihood has no maximum. The fit used penalty=\"auto\" instead, and has no p-values"
    )));
    Ok(None)
}

/// The terms of the features, with notices on those that are constant or have missing cells.
fn encode(task: &Task, levels: Levels, notices: &mut Vec<Notice>) -> Result<Encoding> {
    let encoding =
        Encoding::new(task.features, task.schema, &task.evidence.item_weights(), levels)?;
    let mut varies = vec![false; task.schema.fields.len()];
    encoding.terms.iter().for_each(|term| varies[term.feature] = true);
    let name = |feature: usize| &task.schema.fields[feature].name;
    let constant: Vec<_> =
        (0..varies.len()).filter(|&feature| !varies[feature]).map(name).collect();
    if !constant.is_empty() {
        notices.push(Notice::note(format!("dropped constant columns: {}", listed(constant))));
    }
    let gaps = encoding.terms.iter().filter(|term| term.part == Part::Missing);
    let incomplete: Vec<_> = gaps.map(|term| name(term.feature)).collect();
    if !incomplete.is_empty() {
        notices.push(Notice::note(format!(
            "missing cells take their column's mean and get a term of their own: {}",
            listed(incomplete)
        )));
    }
    Ok(encoding)
}

fn solver<'a>(settings: &LinearSettings, task: &Task<'a>, encoding: &'a Encoding) -> Solver<'a> {
    let Task { features, evidence, progress, .. } = *task;
    Solver { encoding, features, evidence, votes: settings.votes(), stop: Stop::EXACT, progress }
}
