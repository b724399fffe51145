//! The nearest-couples model against a scan of every pair.

use ordinalis::{Dataset, Model, Vote, Votes};

use crate::common::{Generated, graded, settings, table};

/// The definition: the grade with the least penalty over the nearest couples.
fn exhaustive(
    train: &Generated,
    kept: usize,
    pairs: &[Vote],
    query: &[f64],
    (k, l): (usize, usize),
) -> usize {
    let count = train.rows.len() as f64;
    let variance = |column: usize| {
        let mean = train.rows.iter().map(|row| row[column]).sum::<f64>() / count;
        train.rows.iter().map(|row| (row[column] - mean).powi(2)).sum::<f64>() / count
    };
    let variances: Vec<f64> = (0..query.len()).map(variance).collect();
    let distance = |a: &[f64], b: usize| {
        a.iter()
            .zip(&train.rows[b])
            .zip(&variances)
            .map(|((a, b), variance)| (a - b).powi(2) / variance)
            .sum::<f64>()
            .sqrt()
    };
    let mut neighbours: Vec<usize> = (0..kept).collect();
    neighbours.sort_by(|&a, &b| distance(query, a).total_cmp(&distance(query, b)));
    let mut penalties = [0.0; Generated::GRADES];
    for &neighbour in neighbours.iter().take(k) {
        let mut couples: Vec<(f64, f64)> = Vec::new();
        for pair in pairs {
            let share = (pair.left_votes + pair.ties / 2.0)
                / (pair.left_votes + pair.right_votes + pair.ties);
            for (a, b, share) in
                [(pair.left, pair.right, share), (pair.right, pair.left, 1.0 - share)]
            {
                couples.push((distance(query, a) + distance(&train.rows[neighbour], b), share));
            }
        }
        couples.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (grade, penalty) in penalties.iter_mut().enumerate() {
            let own = train.positions[neighbour].abs_diff(grade) as f64;
            let ends = |above: f64| {
                above * (Generated::GRADES - 1 - grade) as f64 + (1.0 - above) * grade as f64
            };
            *penalty += if pairs.is_empty() {
                own
            } else {
                couples.iter().take(l).map(|couple| own + ends(couple.1)).sum()
            };
        }
    }
    let least = penalties.iter().copied().fold(f64::INFINITY, f64::min);
    penalties.iter().position(|&penalty| penalty < least + 1e-9).unwrap()
}

#[test]
fn the_search_agrees_with_a_scan() {
    let cases = [
        (300, 2, 900, (5, 5)),
        (400, 12, 1500, (3, 7)),
        (300, 5, 0, (4, 5)),
        (200, 3, 40, (5, 1)),
        (25, 3, 2, (50, 9)),
    ];
    for (seed, (items, columns, pairs, (k, l))) in (0..).zip(cases) {
        let (mut train, test) =
            (Generated::new(items, columns, seed), Generated::new(70, columns, 99));
        // Irregular shares, since with equal ones the choice among equally near pairs would not show.
        let irregular = |(index, pair): (usize, &Vote)| pair.with_ties((index % 7) as f64 / 3.0);
        let pairs: Vec<Vote> =
            train.votes(pairs, 1.0, 0.2).pairs().iter().enumerate().map(irregular).collect();
        let kept = items / 2;
        let data = train.dataset(kept).with_votes(Votes::new(pairs.clone()).unwrap()).unwrap();
        let json = format!(r#"{{"model": "neighbors", "n_neighbors": {k}, "n_couples": {l}}}"#);
        let found = Model::fit(&data, &settings(&json))
            .unwrap()
            .predict(&test.table())
            .unwrap()
            .positions()
            .unwrap();
        let expected: Vec<usize> =
            test.rows.iter().map(|query| exhaustive(&train, kept, &pairs, query, (k, l))).collect();
        assert_eq!(found, expected, "case {seed}");
    }
}

#[test]
fn the_earlier_of_two_equally_near_items_wins() {
    let nearest = settings(r#"{"model": "neighbors", "n_neighbors": 1}"#);
    for x in [[1.0, 3.0, 11.3], [3.0, 1.0, 11.3]] {
        let model = Model::fit(&graded(table(&[("x", &x)]), 3, &[2, 0, 1]), &nearest).unwrap();
        assert_eq!(model.predict(&table(&[("x", &[2.0])])).unwrap().positions().unwrap(), [2]);
    }
}

#[test]
fn votes_without_grades_are_refused() {
    let data = Dataset::new(table(&[("x", &[1.0, 0.0])]))
        .with_votes(Votes::new(vec![Vote::new(0, 1, 1.0, 0.0)]).unwrap());
    let error = Model::fit(&data.unwrap(), &settings(r#"{"model": "neighbors"}"#)).unwrap_err();
    assert!(error.to_string().contains("neighbors model needs grades"));
}
