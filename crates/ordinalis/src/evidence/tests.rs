//! The likelihood against its definition, written plainly, and against numeric derivatives.

use approx::assert_relative_eq;

use super::*;
use crate::data::Span;

fn graded(item: u32, low: u16, high: u16, weight: f64) -> Observed {
    Observed::new(item, Span { low, high }, weight)
}

/// Exact grades, intervals (one open at each end), weights, two ratings of one item, ties, a
/// severe rater, a reversed one and a position bias.
fn mixed_evidence() -> Evidence {
    let observed = vec![
        graded(0, 0, 0, 1.0),
        Observed { severity: 0.25, ..graded(0, 1, 1, 0.5) },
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
    (evidence.pairs.reliability, evidence.pairs.shuffled) = (RELIABILITY.to_vec(), true);
    evidence
}

const SCORES: [f64; 6] = [-1.2, 0.3, 0.9, 2.5, -0.4, 1.1];
const PACKED: [f64; 7] = [-0.8, 0.4, 1.7, 0.3, -0.6, -1.5, 0.35];
const RELIABILITY: [f64; 2] = [1.3, -0.5];

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

#[test]
fn the_loss_is_the_definition() {
    let evidence = mixed_evidence();
    let likelihood = Likelihood::new(&evidence, VoteSettings::default());
    let bounds = [f64::NEG_INFINITY, PACKED[0], PACKED[1], PACKED[2], f64::INFINITY];
    let (sharpness, margin, lapse, tie_rate) =
        (PACKED[3].exp(), PACKED[4].exp(), sigmoid(PACKED[5]), 3.0 / 13.5);
    let mut expected = 0.0;
    for Observed { item, span, weight, severity, .. } in &evidence.observed {
        let below = |bound: u16| {
            sigmoid(bounds[usize::from(bound)] - SCORES[*item as usize] + f64::from(*severity))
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
    let loss = Derivatives::new(&likelihood).update(&SCORES, &PACKED);
    assert_relative_eq!(loss - likelihood.prior_loss(&PACKED), expected, max_relative = 1e-13);
}

/// The loss, gradient and dense Hessian by the scores and then the parameters.
fn dense(likelihood: &Likelihood, point: &[f64]) -> (f64, Vec<f64>, Vec<Vec<f64>>) {
    let items = SCORES.len();
    let mut derivatives = Derivatives::new(likelihood);
    let loss = derivatives.update(&point[..items], &point[items..]);
    let mut own = vec![[0.0; 2]; items];
    derivatives.by_own_score(0..items, &mut own);
    let gradient = own
        .iter()
        .map(|own| own[0])
        .chain(derivatives.by_parameters.gradient.iter().copied())
        .collect();
    let mut lower = vec![vec![0.0; point.len()]; point.len()];
    for item in 0..items {
        lower[item][item] = own[item][1];
        derivatives
            .by_two_scores(item)
            .for_each(|(other, value)| lower[item][other as usize] += value);
    }
    derivatives.by_score_and_parameter(0..items, |item, parameter, value| {
        lower[items + parameter][item] += value
    });
    for (parameter, row) in (items..point.len()).enumerate() {
        let stored = derivatives.by_parameters.hessian.row(parameter);
        lower[row][row + 1 - stored.len()..=row].copy_from_slice(stored);
    }
    (loss, gradient, lower)
}

#[test]
fn derivatives_match_numeric_ones() {
    let evidence = mixed_evidence();
    let fixed = VoteSettings { sharpness: Some(0.7), lapse: Some(0.0) };
    for settings in [VoteSettings::default(), fixed] {
        let likelihood = Likelihood::new(&evidence, settings);
        let point = [&SCORES, &PACKED[..likelihood.parameter_count()]].concat();
        let (_, gradient, hessian) = dense(&likelihood, &point);
        for row in 0..point.len() {
            let [down, up] = [-1e-5, 1e-5].map(|step| {
                let mut moved = point.clone();
                moved[row] += step;
                dense(&likelihood, &moved)
            });
            assert_relative_eq!(gradient[row], (up.0 - down.0) / 2e-5, epsilon = 1e-7);
            for (column, &entry) in hessian[row][..=row].iter().enumerate() {
                assert_relative_eq!(entry, (up.1[column] - down.1[column]) / 2e-5, epsilon = 1e-7);
            }
        }
    }
}

#[test]
fn a_grade_is_right_in_both_tails() {
    // The other two grades only make the scale complete; their weight is too small to show.
    let observed = vec![graded(0, 1, 1, 1.0), graded(1, 0, 0, 1e-30), graded(1, 2, 2, 1e-30)];
    let evidence = Evidence::new(2, 3, observed, std::iter::empty());
    let likelihood = Likelihood::new(&evidence, VoteSettings::default());
    let width = -(1.0 - (-1f64).exp()).ln();
    for (score, distance, slope) in
        [(-40.0, 40.0, -1.0), (45.0, 44.0, 1.0), (-800.0, 800.0, -1.0), (800.0, 799.0, 1.0)]
    {
        let mut derivatives = Derivatives::new(&likelihood);
        assert_relative_eq!(
            derivatives.update(&[score, 0.0], &[0.0, 1.0]),
            distance + width,
            max_relative = 1e-14
        );
        let mut own = [[0.0; 2]];
        derivatives.by_own_score(0..1, &mut own);
        assert_relative_eq!(own[0][..], [slope, 0.0][..], epsilon = 1e-14);

        let mut row = [0.0; 3];
        likelihood.cumulative(vec![0.0, 1.0]).probabilities(&[score], &mut row);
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
            Likelihood::new(&evidence, VoteSettings { sharpness: None, lapse: Some(lapse) });
        Derivatives::new(&likelihood).update(&[gap, 0.0], &[])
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
    let likelihood = Likelihood::new(&evidence, VoteSettings::default());
    let (_, gradient, _) = dense(&likelihood, &[&SCORES[..], &PACKED].concat());
    let mut slopes = Slopes::default();
    slopes.update(&likelihood, &SCORES, &likelihood.unpack(&PACKED));
    for ([slope, curvature], exact) in slopes.by_item.into_iter().zip(gradient) {
        assert_relative_eq!(f64::from(slope), exact, epsilon = 1e-6);
        assert!(curvature > 0.0);
    }
}
