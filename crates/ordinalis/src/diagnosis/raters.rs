//! How each rater stands to the model.

use super::shares::Share;
use crate::data::Dataset;
use crate::predict::Predictions;

/// One who voted.
#[derive(Debug)]
pub struct Voter {
    pub name: String,
    /// Of their votes that took a side, those for the item with the higher score.
    pub agreement: Share,
}

/// One who gave ratings.
#[derive(Debug)]
pub struct Grader {
    pub name: String,
    pub ratings: f64,
    /// By how many grades their ratings are above the model's expected position, on average.
    pub lean: f64,
    pub lean_error: Option<f64>,
}

pub(super) fn graders(data: &Dataset, predictions: &Predictions) -> Vec<Grader> {
    let (Some(ratings), Some(_)) = (&data.ratings, predictions.scale()) else {
        return Vec::new();
    };
    let expected = predictions.expected_positions();
    let mut moments = vec![[0.0; 3]; ratings.raters.0.len()];
    for rating in &ratings.given {
        if let Some([count, sum, squares]) = moments.get_mut(rating.rater as usize) {
            let lean = rating.span.middle() - expected[rating.item];
            *count += rating.count;
            *sum += rating.count * lean;
            *squares += rating.count * lean * lean;
        }
    }
    let grader = |(name, [ratings, sum, squares]): (&String, [f64; 3])| {
        let lean = sum / ratings;
        let spread = (squares / ratings - lean * lean).max(0.0);
        // The variance of Student's t, so that a normal interval holds for few ratings too.
        let lean_error = (ratings >= 4.0).then(|| (spread / (ratings - 3.0)).sqrt());
        (ratings > 0.0).then(|| Grader { name: name.clone(), ratings, lean, lean_error })
    };
    ratings.raters.0.iter().zip(moments).filter_map(grader).collect()
}
