//! The tables of `rank`, `estimate` and `plan`.

use ordinalis::{Error, Estimates, Leaderboard, Plan, Result, quoted};

use super::{integers, numbers, texts};
use crate::{Field, Values};

/// `id`, the score and the rank with their ranges, `votes, group, infit, flag`.
pub fn board_fields(board: &Leaderboard) -> Result<Vec<Field<'_>>> {
    let rows = &board.standings;
    let fields = vec![
        texts("id", rows, |row| row.id.clone()),
        numbers("score", rows, |row| row.score),
        numbers("score_se", rows, |row| row.score_se),
        numbers("score_low", rows, |row| row.interval[0]),
        numbers("score_high", rows, |row| row.interval[1]),
        integers("rank", rows, |row| row.rank),
        integers("rank_low", rows, |row| row.ranks[0]),
        integers("rank_high", rows, |row| row.ranks[1]),
        numbers("votes", rows, |row| row.votes),
        integers("group", rows, |row| row.group + 1),
        numbers("infit", rows, |row| row.infit),
        texts("flag", rows, |row| row.flag.map(|flag| flag.to_string()).unwrap_or_default()),
    ];
    after_groups(
        board.settings.by.as_deref(),
        rows.iter().map(|row| row.category.as_deref()),
        fields,
    )
}

/// `name, votes, reliability, reliability_se, infit, flag`.
pub fn rater_fit_fields(board: &Leaderboard) -> Vec<Field<'static>> {
    let rows = &board.raters;
    vec![
        texts("name", rows, |row| row.rater.name.clone()),
        numbers("votes", rows, |row| row.rater.votes),
        numbers("reliability", rows, |row| row.rater.reliability.unwrap_or(f64::NAN)),
        numbers("reliability_se", rows, |row| row.rater.reliability_se.unwrap_or(f64::NAN)),
        numbers("infit", rows, |row| row.infit),
        texts("flag", rows, |row| row.verdict()),
    ]
}

/// `items, graded, estimate, low, high`, the same from the grades alone, and the evidence's worth.
pub fn estimate_fields(found: &Estimates) -> Result<Vec<Field<'_>>> {
    let rows = &found.rows;
    let fields = vec![
        integers("items", rows, |row| row.items),
        integers("graded", rows, |row| row.graded),
        numbers("estimate", rows, |row| row.estimate),
        numbers("low", rows, |row| row.interval[0]),
        numbers("high", rows, |row| row.interval[1]),
        numbers("alone", rows, |row| row.alone),
        numbers("alone_low", rows, |row| row.alone_interval[0]),
        numbers("alone_high", rows, |row| row.alone_interval[1]),
        numbers("worth", rows, |row| row.worth),
    ];
    after_groups(found.by.as_deref(), rows.iter().map(|row| row.group.as_deref()), fields)
}

/// `grades, votes, mae, reliability, cost`.
pub fn plan_fields(plan: &Plan) -> Vec<Field<'static>> {
    let rows = &plan.purchases;
    vec![
        integers("grades", rows, |row| row.grades),
        integers("votes", rows, |row| row.votes),
        numbers("mae", rows, |row| row.mae),
        numbers("reliability", rows, |row| row.reliability),
        numbers("cost", rows, |row| row.cost),
    ]
}

/// Puts the column `by`, if there is one, before the others. It is empty in the overall rows.
fn after_groups<'f>(
    by: Option<&str>,
    groups: impl Iterator<Item = Option<&'f str>>,
    mut fields: Vec<Field<'f>>,
) -> Result<Vec<Field<'f>>> {
    let Some(by) = by else { return Ok(fields) };
    if fields.iter().any(|field| field.clone().into_parts().0 == by) {
        return Err(Error::setting(format!("the result has a column {} of its own", quoted(by)))
            .with_hint("rename the column of groups"));
    }
    let groups = groups.map(|group| group.unwrap_or_default().into());
    fields.insert(0, Field::new(by, Values::Text(groups.collect())));
    Ok(fields)
}
