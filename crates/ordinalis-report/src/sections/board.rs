//! The page of a leaderboard: its scores, and who beats whom.

use maud::{Markup, html};
use ordinalis::{Leaderboard, Standing, StandingFlag};

use super::panel;
use crate::figures::{count, counted, excerpt, fixed, percent};
use crate::page::{card, notices, page, tile, wide_card};
use crate::plot::{Axis, Panel, Strip, Strips};

/// A longer board is drawn as a curve and its best rows, and listed in a folded table.
const MOST_STRIPS: usize = 60;
const BEST_STRIPS: usize = 20;
const MOST_GROUPS: usize = 16;
const MOST_IN_MATRIX: usize = 10;
const MOST_CATEGORIES: usize = 48;
const MOST_LISTED: usize = 5000;

pub(crate) fn board_page(board: &Leaderboard) -> Markup {
    let overall = board.boards().next().unwrap_or_default();
    let groups: Vec<&[Standing]> = overall.chunk_by(|a, b| a.group == b.group).collect();
    let title = match &board.settings.of {
        Some(of) => format!("Leaderboard of {}", excerpt(of)),
        None => "Leaderboard".to_owned(),
    };
    let raters = Some(board.raters.len()).filter(|&raters| raters > 0);
    let header = html! {
        p {
            (count(overall.len() as f64)) " ranked from " (count(board.judgements.round())) " judgements"
            @if let Some(raters) = raters { " by " (counted(raters, "rater")) }
            @if !board.judges.is_empty() { ", with " (counted(board.judges.len(), "judge")) }
            ". " (board.legend())
        }
    };
    let (warnings, notes): (Vec<_>, Vec<_>) =
        board.notices.iter().partition(|notice| notice.warning);
    let body = html! {
        (notices(warnings))
        @if let [only] = groups[..] { (scores(board, only)) } @else { (apart(board, &groups)) }
        div.tiles { (tiles(board, overall)) }
        @if let [only] = groups[..] {
            @if only.len() > MOST_STRIPS { (curve(board, only)) }
            (matrix(board, only))
        }
        (panel::influences(&board.controls, board.position_bias.as_ref(), &board.judges))
        (panel::judges(&board.judges))
        (panel::raters(board))
        (categories(board))
        (notices(notes))
        (listing(board))
    };
    page(&title, header, body)
}

fn tiles(board: &Leaderboard, overall: &[Standing]) -> Markup {
    let misfits = overall.iter().filter(|one| one.flag == Some(StandingFlag::Misfit)).count();
    html! {
        (tile("Reliability", &fixed(board.reliability, if board.reliability > 0.99 { 3 } else { 2 }), "of the scores' variance is not error"))
        @if let Some(agreement) = board.split_half {
            (tile("Split-half agreement", &fixed(agreement, 2), "correlation of two halves' scores"))
        }
        @if let Some(bias) = &board.position_bias {
            @let share = 100.0 * Leaderboard::chance_at(bias.estimate, board.tie_margin);
            (tile("The left side wins", &format!("{share:.1}%"), "between equals"))
        }
        (tile("Misfits", &count(misfits as f64), &format!("of {} got erratic votes", count(overall.len() as f64))))
    }
}

fn axis<'s>(rows: impl IntoIterator<Item = &'s Standing>) -> Axis {
    Axis::around(rows.into_iter().flat_map(|one| one.interval))
}

/// `is_brief` leaves the counts out, for a plot that shares its row.
fn strips(board: &Leaderboard, rows: &[Standing], axis: Axis, is_brief: bool) -> Markup {
    let ((unit, decimals), plot) =
        (board.settings.unit.spelling(), Strips { axis, rules: vec![0.0] });
    let strip = |one: &Standing| Strip {
        name: format!("{}. {}", one.rank, one.id),
        marks: plot.dot(one.score, Some(one.interval), one.flag.is_some()),
        figure: html! {
            b { (fixed(one.score, decimals)) }
            @if !is_brief {
                small.ranks { "rank " (one.spelled_ranks('–')) }
                small.range.plain[one.flag.is_none()] {
                    @if let Some(flag) = one.flag { span.alarming { (flag) } ", " }
                    (count(one.votes.round())) " votes"
                }
            }
        },
    };
    html! { div.standings { (plot.draw(if is_brief { "" } else { unit }, rows.iter().map(strip))) } }
}

fn best(rows: &[Standing], most: usize) -> &[Standing] {
    &rows[..rows.len().min(most)]
}

fn scores(board: &Leaderboard, rows: &[Standing]) -> Markup {
    let shown = if rows.len() > MOST_STRIPS { best(rows, BEST_STRIPS) } else { rows };
    let title = match shown.len() < rows.len() {
        true => format!("The best {} of {}", shown.len(), count(rows.len() as f64)),
        false => "Scores".to_owned(),
    };
    let reading =
        "Each score with its interval, and the range of ranks that the judgements leave open.";
    wide_card(&title, reading, strips(board, shown, axis(shown), false))
}

/// Small plots on one axis, each of the best rows of a list.
fn multiples(board: &Leaderboard, lists: &[(String, &[Standing])]) -> Markup {
    const MOST_ROWS: usize = 12;
    let axis = axis(lists.iter().flat_map(|(_, rows)| best(rows, MOST_ROWS)));
    html! {
        div.multiples.roomy { @for (title, rows) in lists {
            figure {
                figcaption {
                    bdi { (excerpt(title)) }
                    @if rows.len() > MOST_ROWS { small { " the best " (MOST_ROWS) " of " (count(rows.len() as f64)) } }
                }
                (strips(board, best(rows, MOST_ROWS), axis.clone(), true))
            }
        } }
    }
}

fn apart(board: &Leaderboard, groups: &[&[Standing]]) -> Markup {
    let mut largest = groups.to_vec();
    largest.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    largest.truncate(MOST_GROUPS);
    // A few stray items must not take the main board's place.
    if 2 * largest[0].len() > groups.iter().map(|rows| rows.len()).sum() {
        let rest: Vec<_> = largest[1..]
            .iter()
            .map(|rows| (format!("Group {}", rows[0].group + 1), *rows))
            .collect();
        return html! {
            (scores(board, largest[0]))
            (wide_card("The other groups", "They never met the group above, or each other.", multiples(board, &rest)))
            (matrix(board, largest[0]))
        };
    }
    largest.sort_by_key(|rows| rows[0].group);
    let lists: Vec<_> =
        largest.iter().map(|rows| (format!("Group {}", rows[0].group + 1), *rows)).collect();
    let which = match lists.len() < groups.len() {
        true => format!(", in the {} largest of {}", lists.len(), counted(groups.len(), "group")),
        false => String::new(),
    };
    let reading =
        format!("Each score with its interval{which}. Scores compare within a group only.");
    wide_card("Scores", &reading, multiples(board, &lists))
}

fn categories(board: &Leaderboard) -> Markup {
    let Some(by) = &board.settings.by else { return html! {} };
    let groups = board.boards().skip(1).flat_map(|rows| {
        let has_groups = rows[0].group != rows[rows.len() - 1].group;
        rows.chunk_by(|a, b| a.group == b.group).map(move |rows| {
            let name = format!("{by}: {}", rows[0].category.as_deref().unwrap_or_default());
            (if has_groups { format!("{name}, group {}", rows[0].group + 1) } else { name }, rows)
        })
    });
    let lists: Vec<_> = groups.take(MOST_CATEGORIES).collect();
    let reading = "A board for each category. Under a penalty, a score leans on the overall one as far as the \
                   category's own judgements are few. A red one won all, lost all or got erratic votes.";
    wide_card(&format!("By {}", excerpt(by)), reading, multiples(board, &lists))
}

fn curve(board: &Leaderboard, rows: &[Standing]) -> Markup {
    const MOST_POINTS: usize = 400;
    let plot = Panel { x: Axis::over([1.0, rows.len() as f64]), y: axis(rows) };
    let step = rows.len().div_ceil(MOST_POINTS);
    let along = |of: fn(&Standing) -> f64| {
        let places = (0..rows.len()).step_by(step).chain([rows.len() - 1]);
        places.map(move |at| [at as f64 + 1.0, of(&rows[at])])
    };
    let outline = along(|one| one.interval[0])
        .chain(Vec::from_iter(along(|one| one.interval[1])).into_iter().rev());
    let marks = html! { (plot.line("band", outline)) (plot.line("curve", along(|one| one.score))) };
    let reading = format!(
        "Every score in {}, from the best to the worst, inside its interval.",
        board.settings.unit.spelling().0
    );
    card(
        "The whole scale",
        &reading,
        html! { div.tall.fill { (plot.draw("scores by rank", "rank", marks)) } },
    )
}

fn matrix(board: &Leaderboard, rows: &[Standing]) -> Markup {
    let shown = best(rows, MOST_IN_MATRIX);
    let table = html! {
        div.scroll.fill { table.heat.duels style={ "--columns:" (shown.len()) } {
            thead { tr { th {} @for one in shown { th title=(excerpt(&one.id)) { (one.rank) } } } }
            tbody { @for one in shown { tr {
                th title=(excerpt(&one.id)) { bdi { (one.rank) ". " (excerpt(&one.id)) } }
                @for other in shown {
                    @let chance = board.win_chance(one, other).unwrap_or(0.5);
                    @let heat = (2.0 * chance - 1.0).abs();
                    @if std::ptr::eq(one, other) { td style="--heat:0" {} } @else {
                        td.hot[heat > 0.6].behind[chance < 0.5] style={ "--heat:" (format!("{heat:.2}")) } title=(percent(chance)) {
                            (format!("{:.0}", 100.0 * chance))
                        }
                    }
                }
            } } }
        } }
    };
    let among = if shown.len() < rows.len() {
        format!(", among the best {}", shown.len())
    } else {
        String::new()
    };
    let reading = format!(
        "The chance in percent that the row beats the column{among}. A tie counts as half a win."
    );
    card("Head to head", &reading, table)
}

fn listing(board: &Leaderboard) -> Markup {
    let (rows, decimals) = (best(&board.standings, MOST_LISTED), board.settings.unit.spelling().1);
    let has_groups = rows.iter().any(|one| one.group > 0);
    html! {
        details.card.wide {
            summary {
                @if rows.len() < board.standings.len() { "The first " (counted(rows.len(), "row")) }
                @else { "All " (counted(rows.len(), "row")) }
            }
            div.scroll { table.items {
                thead { tr {
                    @if let Some(by) = &board.settings.by { th.text { (excerpt(by)) } }
                    @if has_groups { th { "group" } }
                    th { "rank" }
                    th.text { (excerpt(board.settings.of.as_deref().unwrap_or("id"))) }
                    @for title in ["score", "interval", "range", "votes", "infit", ""] { th { (title) } }
                } }
                tbody { @for one in rows { tr {
                    @if board.settings.by.is_some() { td.text.id { bdi { (excerpt(one.category.as_deref().unwrap_or("overall"))) } } }
                    @if has_groups { td { (one.group + 1) } }
                    td { (one.rank) }
                    td.text.id { bdi { (excerpt(&one.id)) } }
                    td { (fixed(one.score, decimals)) }
                    td.faint { (fixed(one.interval[0], decimals)) " to " (fixed(one.interval[1], decimals)) }
                    td { (one.spelled_ranks('–')) }
                    td { (count(one.votes.round())) }
                    td { @if one.infit.is_finite() { (fixed(one.infit, 2)) } }
                    td.alarming { @if let Some(flag) = one.flag { (flag) } }
                } } }
            } }
        }
    }
}
