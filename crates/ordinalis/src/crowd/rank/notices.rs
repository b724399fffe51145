//! What a reader of a board should know.

use super::design::Design;
use super::keys::Key;
use super::{Leaderboard, StandingFlag, graph};
use crate::base::{Notice, counted, listed, quoted};
use crate::data::{Dataset, MISSING};
use crate::evidence::Evidence;
use crate::model::RaterTable;

pub(super) fn no_maximum(
    (evidence, design): (&Evidence, &Design),
    names: &[String],
) -> Option<Notice> {
    let apart = graph::separated(evidence, design, &graph::connected(evidence, design));
    let mut apart: Vec<_> = apart.into_iter().map(|entry| design.entries[entry].name).collect();
    apart.sort_unstable();
    apart.dedup();
    let place = if design.has_categories() { " in some category" } else { "" };
    (!apart.is_empty()).then(|| {
        Notice::warning(format!(
            "the likelihood has no maximum, since these always won or always lost against the rest{place}: \
             {}. The penalty was fitted instead",
            listed(apart.iter().map(|&name| &names[name as usize]))
        ))
    })
}

/// What became of the judgements that have no value in a column.
pub(super) fn of_empty_cells(data: &Dataset, key: &Key, outcome: &str) -> Option<Notice> {
    let rows = (0..data.votes.pairs().len()).chain(data.rankings.answers.iter().map(|one| one.row));
    let empty = rows.filter(|&row| key.codes[0][row] == MISSING).count();
    (empty > 0).then(|| {
        let (column, rows) = (quoted(&key.column), counted(empty, "judgement"));
        Notice::note(format!("{column} is empty in {rows}; {outcome}"))
    })
}

pub(super) fn of_categories(data: &Dataset, by: &Key) -> Vec<Notice> {
    let mut notices =
        Vec::from_iter(of_empty_cells(data, by, "only the overall board shows those"));
    let column = quoted(&by.column);
    let judges = data.judges.iter().zip(&by.codes[1..]).filter(|(_, codes)| codes.is_empty());
    let alike = listed(judges.map(|((name, _), _)| name));
    notices.extend((!alike.is_empty()).then(|| {
        Notice::note(format!("these judges say the same in every category of {column}: {alike}"))
    }));
    notices
}

/// `known` is how many there could have been on the overall board.
pub(super) fn of_board(board: &Leaderboard, known: usize) -> Vec<Notice> {
    let (overall, mut notices) = (board.boards().next().unwrap_or_default(), Vec::new());
    let groups = overall.last().map_or(0, |last| last.group + 1);
    if groups > 1 {
        let others =
            board.settings.reference.as_ref().map_or("", |_| ", and only one has the reference");
        notices.push(Notice::warning(format!(
            "the judgements form {groups} groups that were never compared with each other{others}. Each is \
             ranked apart, and scores in different groups cannot be compared"
        )));
    }
    if known > overall.len() {
        let unjudged = known - overall.len();
        notices.push(Notice::note(format!(
            "{unjudged} of {known} were compared with no other, and are left out"
        )));
    }
    let flagged = |flag: StandingFlag| {
        listed(overall.iter().filter(|one| one.flag == Some(flag)).map(|one| &one.id))
    };
    let misfits = board.raters.iter().filter(|one| one.misfits && one.rater.flag.is_none());
    let lists = [
        (flagged(StandingFlag::WonAll), "won everything, so only the prior says by how much"),
        (flagged(StandingFlag::LostAll), "lost everything, so only the prior says by how much"),
        (
            listed(misfits.map(|one| &one.rater.name)),
            "raters misfit, with more surprising votes than the others",
        ),
    ];
    for (names, what) in lists.into_iter().filter(|(names, _)| !names.is_empty()) {
        notices.push(Notice::note(format!("these {what}: {names}")));
    }
    let raters: Vec<_> = board.raters.iter().map(|one| one.rater.clone()).collect();
    notices.extend(RaterTable(&raters).notices());
    notices
}
