//! The likelihood against its definition, written plainly, and against numeric derivatives.

use approx::assert_relative_eq;

use super::*;
use crate::data::{Numbers, Span};
use crate::features::{Encoding, Feature, Part, Term};

fn graded(item: u32, low: u16, high: u16, weight: f64) -> Observed {
    Observed::new(item, Span { low, high }, weight)
}

/// Exact grades, intervals (one open at each end), weights, two ratings of one item, ties, a
/// severe rater, a reversed one and a position bias.
fn mixed_evidence() -> Evidence {
    let observed = vec![
        Observed { rater: 0, ..graded(0, 0, 0, 1.0) },
        Observed { rater: 1, ..graded(0, 1, 1, 0.5) },
        graded(1, 1, 2, 2.0),
        graded(2, 2, 2, 1.0),
        graded(3, 3, 3, 3.0),
        graded(3, 0, 2, 1.0),
        graded(4, 2, 3, 1.0),
    ];
    let votes = [
        Vote::new(0, 5, 3.0, 1.5).with_ties(2.0),
        Vote::new(5, 2, 0.0, 4.0),
        Vote::new(4, 0, 1.0, 1.0).with_ties(1.0),
    ];
    let votes = votes.into_iter().zip([0, 1, 0]).map(|(vote, rater)| Vote { rater, ..vote });
    let mut evidence = Evidence::new(6, 4, observed, votes);
    evidence
        .hold_raters(HeldRaters { severity: SEVERITY.to_vec(), reliability: RELIABILITY.to_vec() });
    evidence.pairs.shuffled = true;
    evidence
}

const SCORES: [f64; 6] = [-1.2, 0.3, 0.9, 2.5, -0.4, 1.1];
const PACKED: [f64; 7] = [-0.8, 0.4, 1.7, 0.3, -0.6, -1.5, 0.35];
const SEVERITY: [f64; 2] = [-0.1, 0.25];
const RELIABILITY: [f64; 2] = [1.3, -0.5];

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[test]
fn the_loss_is_the_definition() {
    let evidence = mixed_evidence();
    let likelihood = Likelihood::plain(&evidence, VoteSettings::default());
    let bounds = [f64::NEG_INFINITY, PACKED[0], PACKED[1], PACKED[2], f64::INFINITY];
    let (sharpness, margin, lapse, tie_rate) =
        (PACKED[3].exp(), PACKED[4].exp(), sigmoid(PACKED[5]), 3.0 / 13.5);
    let mut expected = 0.0;
    for Observed { item, span, weight, rater } in &evidence.observed {
        let below = |bound: u16| {
            sigmoid(
                bounds[usize::from(bound)] - SCORES[*item as usize]
                    + SEVERITY.get(*rater as usize).unwrap_or(&0.0),
            )
        };
        expected -= weight * (below(span.high + 1) - below(span.low)).ln();
    }
    for vote in evidence.pairs.iter() {
        let gap = SCORES[vote.left] - SCORES[vote.right];
        let d = sharpness * RELIABILITY[vote.rater as usize] * gap + PACKED[6];
        let side = |d: f64| (1.0 - lapse) * sigmoid(d - margin) + lapse * (1.0 - tie_rate) / 2.0;
        expected -= vote.left_votes * side(d).ln() + vote.right_votes * side(-d).ln();
        expected -= vote.ties * (1.0 - side(d) - side(-d)).ln();
    }
    assert_relative_eq!(likelihood.loss(&[&SCORES], &PACKED), expected, max_relative = 1e-13);
}

/// The loss, gradient and dense Hessian by the scores and then the parameters.
fn dense(likelihood: Likelihood, point: &[f64], order: Order) -> (f64, Vec<f64>, Vec<Vec<f64>>) {
    let (items, mut derivatives) = (SCORES.len(), Derivatives::new(likelihood));
    let loss = derivatives.update(&[&point[..items]], &point[items..], order);
    let mut gradient = [&[0.0; SCORES.len()], &derivatives.by_parameters.gradient[..]].concat();
    let mut lower = vec![vec![0.0; point.len()]; point.len()];
    for terms in &derivatives.terms {
        terms.for_items(0..items, |one| {
            let [slope, curvature] = terms.slopes(one.term);
            gradient[one.item] += one.sign * slope;
            lower[one.item][one.item] += curvature;
            one.other.into_iter().for_each(|other| lower[one.item][other as usize] -= curvature);
            terms
                .by_parameter(one.term)
                .for_each(|(at, value)| lower[items + at][one.item] += one.sign * value);
        });
    }
    for (parameter, row) in (items..point.len()).enumerate() {
        lower[row][items..]
            .copy_from_slice(&derivatives.by_parameters.hessian.whole_row(parameter));
    }
    (loss, gradient, lower)
}

/// Runs `test` with a maker of each kind of likelihood, and a point of it.
fn for_each_layout(test: impl Fn(&dyn Fn(&dyn Fn(Likelihood) -> Found) -> Found, &[f64])) {
    let (evidence, column) =
        (mixed_evidence(), Feature::Number(Numbers::new(vec![0.3, -0.5, 0.1, 0.7, -0.2, 0.0])));
    let features = Features { rows: 6, columns: vec![column], matrix: None };
    let terms = |count| Encoding {
        terms: vec![Term { feature: 0, part: Part::Value, centre: 0.1, scale: 0.8 }; count],
    };
    let (free, fixed) =
        (VoteSettings::default(), VoteSettings { sharpness: Some(0.7), lapse: Some(0.0) });
    for (votes, link, family, shaped) in [
        (free, Link::Logit, Family::Cumulative, 0),
        (fixed, Link::Logit, Family::Cumulative, 1),
        (free, Link::Probit, Family::Cumulative, 1),
        (free, Link::Cauchit, Family::Sequential, 0),
        (fixed, Link::Cloglog, Family::Adjacent, 1),
    ] {
        let mut layout = Layout::new(&evidence, votes).fitting_raters(&evidence);
        layout.grading = Grading {
            link,
            family,
            non_parallel: terms(shaped),
            dispersion: terms(shaped),
            ..layout.grading
        };
        let moved = layout
            .initial(&evidence)
            .into_iter()
            .enumerate()
            .map(|(at, start)| start + 0.1 * (1.7 * at as f64).cos());
        let point: Vec<f64> = SCORES.into_iter().chain(moved).collect();
        test(&|read| read(Likelihood::new(&evidence, &layout, &features)), &point);
    }
}

type Found = (f64, Vec<f64>, Vec<Vec<f64>>);

#[test]
fn derivatives_match_numeric_ones() {
    for_each_layout(|with, point| {
        let (_, gradient, hessian) = with(&|likelihood| dense(likelihood, point, Order::Exact));
        for row in 0..point.len() {
            let [down, up] = [-1e-5, 1e-5].map(|step| {
                let mut moved = point.to_vec();
                moved[row] += step;
                with(&|likelihood| dense(likelihood, &moved, Order::Exact))
            });
            assert_relative_eq!(gradient[row], (up.0 - down.0) / 2e-5, epsilon = 1e-7);
            for (column, &entry) in hessian[row][..=row].iter().enumerate() {
                assert_relative_eq!(entry, (up.1[column] - down.1[column]) / 2e-5, epsilon = 1e-6);
            }
        }
    });
}

#[test]
fn the_terms_own_gradients_add_up_to_the_whole() {
    for_each_layout(|with, point| {
        let (whole, gradient, _) = with(&|likelihood| dense(likelihood, point, Order::Exact));
        let (loss, summed, _) = with(&|likelihood| {
            let (mut derivatives, mut summed) =
                (Derivatives::new(likelihood), vec![0.0; point.len() - 6]);
            let loss = derivatives.update(&[&point[..6]], &point[6..], Order::First);
            for terms in &derivatives.terms {
                (0..terms.len())
                    .flat_map(|term| terms.by_parameter(term))
                    .for_each(|(at, slope)| summed[at] += slope);
            }
            (loss, summed, Vec::new())
        });
        assert_relative_eq!(loss, whole, max_relative = 1e-13);
        assert_relative_eq!(summed[..], gradient[6..], epsilon = 1e-12);
    });
}

#[test]
fn a_grade_is_right_in_both_tails() {
    // The other two grades only make the scale complete; their weight is too small to show.
    let observed = vec![graded(0, 1, 1, 1.0), graded(1, 0, 0, 1e-30), graded(1, 2, 2, 1e-30)];
    let evidence = Evidence::new(2, 3, observed, std::iter::empty());
    let width = -(1.0 - (-1f64).exp()).ln();
    for (score, distance, slope) in
        [(-40.0, 40.0, -1.0), (45.0, 44.0, 1.0), (-800.0, 800.0, -1.0), (800.0, 799.0, 1.0)]
    {
        let mut derivatives =
            Derivatives::new(Likelihood::plain(&evidence, VoteSettings::default()));
        assert_relative_eq!(
            derivatives.update(&[&[score, 0.0]], &[0.0, 1.0], Order::Exact),
            distance + width,
            max_relative = 1e-14
        );
        assert_relative_eq!(derivatives.terms[0].slopes(0)[..], [slope, 0.0][..], epsilon = 1e-14);

        let mut row = [0.0; 3];
        derivatives.likelihood.layout.cumulative(&[0.0, 1.0]).probabilities(&[score], &mut row);
        assert_relative_eq!(row[1], (-distance - width).exp(), epsilon = 0.0, max_relative = 1e-12);
        assert!(row.iter().all(|&probability| probability >= 0.0));
        assert_relative_eq!(row.iter().sum::<f64>(), 1.0);
    }
}

#[test]
fn an_upset_costs_its_gap_unless_votes_may_lapse() {
    let evidence = Evidence::new(2, 0, Vec::new(), [Vote::new(0, 1, 0.0, 1.0)].into_iter());
    let loss = |lapse, gap| {
        let likelihood =
            Likelihood::plain(&evidence, VoteSettings { sharpness: None, lapse: Some(lapse) });
        likelihood.loss(&[&[gap, 0.0]], &[])
    };
    for gap in [45.0, 800.0] {
        assert_relative_eq!(loss(0.0, gap), gap, max_relative = 1e-14);
        assert_relative_eq!(loss(0.0, -gap), 0.0, epsilon = 1e-15);
        assert_relative_eq!(loss(0.1, gap), -0.05f64.ln(), max_relative = 1e-14);
    }
}

#[test]
fn the_cheap_slopes_are_the_exact_ones() {
    let evidence = mixed_evidence();
    let likelihood = Likelihood::plain(&evidence, VoteSettings::default());
    let mut slopes = Slopes::default();
    likelihood.update_slopes(&SCORES, &PACKED, &mut slopes);
    let (_, gradient, _) = dense(likelihood, &[&SCORES[..], &PACKED].concat(), Order::Exact);
    for ([slope, curvature], exact) in slopes.by_item.into_iter().zip(gradient) {
        assert_relative_eq!(f64::from(slope), exact, epsilon = 1e-6);
        assert!(curvature > 0.0);
    }
}
