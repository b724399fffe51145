//! Every variation at once, against numeric derivatives and against the tuned kernels.

use approx::assert_relative_eq;

use super::{Problem, Shape};
use crate::base::Progress;
use crate::data::{Numbers, Span, Vote};
use crate::evidence::{Evidence, Family, Likelihood, Link, Observed, VoteSettings};
use crate::features::{Encoding, Feature, Features, Part, Term};
use crate::learn::Spacing;
use crate::num::newton::{Objective, Search};

const ITEMS: u32 = 24;

fn data() -> (Features<'static>, Evidence) {
    let column = |salt: f64| {
        Feature::Number(Numbers::new(
            (0..ITEMS).map(|item| (f64::from(item) * salt).sin()).collect::<Vec<_>>(),
        ))
    };
    let observed = (0..ITEMS).map(|item| {
        let low = (item * 7 % 4) as u16;
        let span = Span { low, high: if item % 5 == 0 { (low + 1).min(3) } else { low } };
        Observed::new(item, span, 0.5 + f64::from(item % 3))
    });
    let votes = (0..6).map(|item| Vote::new(item, item + 9, 3.0, item as f64).with_ties(1.0));
    (
        Features { rows: ITEMS as usize, columns: vec![column(1.3), column(2.9)], matrix: None },
        Evidence::new(ITEMS as usize, 4, observed.collect(), votes),
    )
}

fn plain(evidence: &Evidence) -> Shape {
    let term = |feature| Term { feature, part: Part::Value, centre: 0.1, scale: 0.8 };
    Shape {
        link: Link::Logit,
        family: Family::Cumulative,
        spacing: Spacing::Free,
        cuts: 3,
        score: Encoding { terms: vec![term(0), term(1)] },
        offsets: 0,
        non_parallel: Vec::new(),
        dispersion: Encoding { terms: Vec::new() },
        quadrature: None,
        vote_parameters: Likelihood::new(evidence, VoteSettings::default()).parameter_count() - 3,
    }
}

fn some_point(shape: &Shape) -> Vec<f64> {
    let mut point: Vec<f64> =
        (0..shape.size()).map(|index| 0.3 * (1.7 * index as f64).cos()).collect();
    (0..3).for_each(|cut| point[shape.threshold(cut)] = 1.2 * cut as f64 - 1.0);
    shape.group_spread().into_iter().for_each(|spread| point[spread] = 1.4);
    point
}

fn search(shape: &Shape, point: Vec<f64>) -> Search {
    let ((features, evidence), progress) = (data(), Progress::default());
    let codes: Vec<u32> = (0..ITEMS).map(|item| item % 5).collect();
    let problem = Problem::new(
        shape,
        (&features, &evidence),
        Some((&codes, 6)),
        Likelihood::new(&evidence, VoteSettings::default()),
        &progress,
    );
    let mut objective = problem.objective();
    assert!(objective.value(&point).unwrap().is_finite());
    Search::start(&mut objective, point).unwrap()
}

#[test]
fn derivatives_match_numeric_ones() {
    for (link, family, quadrature) in [
        (Link::Probit, Family::Cumulative, None),
        (Link::Logit, Family::Cumulative, Some(1)),
        (Link::Cloglog, Family::Sequential, Some(2)),
        (Link::Logit, Family::Adjacent, Some(7)),
    ] {
        let plain = plain(&data().1);
        let shape = Shape {
            link,
            family,
            quadrature,
            non_parallel: vec![1],
            dispersion: plain.score.clone(),
            ..plain
        };
        let exact = search(&shape, some_point(&shape));
        for row in 0..shape.size() {
            let [down, up] = [-1e-4, 1e-4].map(|step| {
                let mut moved = exact.point.clone();
                moved[row] += step;
                search(&shape, moved)
            });
            assert_relative_eq!(
                exact.curve.gradient[row],
                (up.value - down.value) / 2e-4,
                epsilon = 1e-5
            );
            for column in 0..shape.size() {
                let numeric = (up.curve.gradient[column] - down.curve.gradient[column]) / 2e-4;
                assert_relative_eq!(exact.curve.hessian.get(row, column), numeric, epsilon = 1e-4);
            }
        }
    }
}

#[test]
fn departures_of_zero_give_the_tuned_likelihood() {
    let shape = plain(&data().1);
    let (freed, point) = shape.freeing(&[0, 1], &some_point(&shape));
    let (tuned, general) = (search(&shape, some_point(&shape)), search(&freed, point));
    assert_relative_eq!(tuned.value, general.value, max_relative = 1e-13);
    assert_relative_eq!(
        tuned.curve.gradient[shape.weights()],
        general.curve.gradient[freed.weights()],
        epsilon = 1e-12
    );
}
