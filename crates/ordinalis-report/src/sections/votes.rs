//! How the votes and the raters meet the model.

use maud::{Markup, html};
use ordinalis::NORMAL_QUANTILE;
use ordinalis::diagnosis::{Diagnosis, Grader, Voter};

use crate::figures::{count, percent, signed};
use crate::page::{self, card};
use crate::plot::{Axis, Panel, Strip, Strips};

const MOST_RATERS: usize = 12;

pub(super) fn tile(diagnosis: &Diagnosis) -> Markup {
    html! {
        @if let Some(fit) = &diagnosis.votes {
            @let beside = format!("of {} that took a side", count(fit.agreement.trials));
            (page::tile("Votes that agree", &percent(fit.agreement.value()), &beside))
        }
        @if let Some(correlation) = diagnosis.agreement {
            (page::tile("Votes and grades", &format!("{correlation:.2}"), "correlation of their scores"))
        }
    }
}

pub(super) fn fit(diagnosis: &Diagnosis) -> Markup {
    let Some(fit) = &diagnosis.votes else { return html! {} };
    let lowest = fit.by_gap.iter().map(|bin| bin.share.interval()[0]).fold(0.45, f64::min);
    let gaps = fit.by_gap.iter().map(|bin| 1.04 * bin.at).chain([0.0]);
    let panel = Panel { x: Axis::over(gaps), y: Axis::shares(lowest) };
    let marks =
        html! { (panel.line("curve", fit.expected.iter().copied())) (panel.bins(&fit.by_gap)) };
    let mut reading = "The share of votes that went to the item with the higher score, which \
                       should rise from 50% as the gap grows."
        .to_owned();
    if !fit.expected.is_empty() {
        reading += " The line is what the model expects of a typical rater.";
    }
    if fit.ties > 0.0 {
        reading += &format!(" Ties, {} in all, are left out.", count(fit.ties));
    }
    let plot = panel.draw("agreement by gap", "gap between the two scores", marks);
    card("Fit to the votes", &reading, html! { div.tall.fill { (plot) } })
}

pub(super) fn voters(diagnosis: &Diagnosis) -> Markup {
    let Some(fit) = diagnosis.votes.as_ref().filter(|fit| fit.voters.len() > 1) else {
        return html! {};
    };
    let (overall, best_case) = (fit.agreement.value(), |one: &Voter| one.agreement.interval()[1]);
    let mut voters: Vec<&Voter> = fit.voters.iter().collect();
    voters.sort_by(|a, b| best_case(a).total_cmp(&best_case(b)));
    let plot = Strips { axis: Axis::shares(0.0), rules: vec![overall] };
    let row = |one: &Voter| Strip {
        name: name(&one.name),
        marks: plot.dot(
            one.agreement.value(),
            Some(one.agreement.interval()),
            best_case(one) < overall,
        ),
        figure: html! { (percent(one.agreement.value())) small.range { "of " (count(one.agreement.trials)) } },
    };
    let reading = format!(
        "How often each rater voted for the item with the higher score, with a 95% interval. Near \
         50% is guessing, and red is clearly below the dashed average.{}",
        left_out(voters.len(), "agree least")
    );
    card("Raters' votes", &reading, plot.draw("", voters.into_iter().take(MOST_RATERS).map(row)))
}

pub(super) fn graders(diagnosis: &Diagnosis) -> Markup {
    if diagnosis.graders.len() < 2 {
        return html! {};
    }
    let interval = |one: &Grader| {
        one.lean_error
            .map(|error| [-NORMAL_QUANTILE, NORMAL_QUANTILE].map(|z| one.lean + z * error))
    };
    let sure_lean = |one: &Grader| {
        one.lean_error.map_or(f64::MIN, |error| one.lean.abs() - NORMAL_QUANTILE * error)
    };
    let mut graders: Vec<&Grader> = diagnosis.graders.iter().collect();
    graders.sort_by(|a, b| sure_lean(b).total_cmp(&sure_lean(a)));
    graders.truncate(MOST_RATERS);
    graders.sort_by(|a, b| b.lean.total_cmp(&a.lean));
    let ends = graders.iter().flat_map(|one| interval(one).unwrap_or([one.lean; 2]));
    let plot = Strips { axis: Axis::around(ends.chain([0.0])), rules: vec![0.0] };
    let row = |one: &Grader| Strip {
        name: name(&one.name),
        marks: plot.dot(one.lean, interval(one), false),
        figure: html! { (signed(one.lean, 2)) small.range { "on " (count(one.ratings)) } },
    };
    let reading = format!(
        "How far each rater's grades lie above the model's expected grade, on average, with a 95% \
         interval. Raters left of the dashed line are harsh.{}",
        left_out(diagnosis.graders.len(), "differ most")
    );
    card("Raters' grades", &reading, plot.draw("grades", graders.into_iter().map(row)))
}

fn name(rater: &str) -> String {
    if rater.is_empty() { "(unnamed)" } else { rater }.to_owned()
}

fn left_out(raters: usize, why: &str) -> String {
    match raters > MOST_RATERS {
        true => format!(" Of {} raters, these surely {why}.", count(raters as f64)),
        false => String::new(),
    }
}
