//! Backpropagation against numeric derivatives.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::inputs::Inputs;
use super::network::{Network, Pass};
use crate::data::{MISSING, Numbers};
use crate::features::{Encoding, Feature, Features, Part, Term};

#[test]
fn the_gradient_is_the_slope_of_the_loss() {
    const ROWS: usize = 7;
    const WIDTHS: [usize; 4] = [6, 19, 5, 2];
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let numbers = [(); 3].map(|()| [(); ROWS].map(|()| random.random_range(-2.0..2.0)));
    let columns = numbers.iter().map(|values| Feature::Number(Numbers::new(values)));
    let category = Feature::Category { codes: vec![0, 3, 2, MISSING, 1, 3, 0], levels: 4 };
    let features =
        Features { rows: ROWS, columns: columns.chain([category]).collect(), matrix: None };
    let term = |feature| Term { feature, part: Part::Value, centre: 0.0, scale: 1.0 };
    let level = |code| Term { feature: 3, part: Part::Level(code), centre: 0.3, scale: 1.0 };
    let encoding = Encoding { terms: (0..3).map(term).chain([0, 1, 3].map(level)).collect() };
    let inputs = Inputs::new(&encoding, &features);
    let mut pass = Pass::new(&inputs, &WIDTHS, ROWS);
    pass.read(0..ROWS);

    let mut network = Network::random(&WIDTHS, &mut random);
    for row in 0..5 {
        network.last_mut().weights.row_mut(row)[..2].fill_with(|| random.random_range(-1.0..1.0));
    }
    // The loss is half the sum of the squared outputs.
    let mut gradient = Network::zeros(&WIDTHS);
    pass.forward(&network);
    pass.backward(&network, &mut gradient, |_, outputs, errors| errors.copy_from_slice(outputs));
    for (group, slopes) in gradient.parameters().enumerate() {
        for (index, &slope) in slopes.iter().enumerate() {
            let [above, below] = [0.01, -0.01].map(|step| {
                let mut moved = network.clone();
                moved.parameters().nth(group).unwrap()[index] += step;
                let outputs = pass.forward(&moved);
                (0..ROWS).flat_map(|row| &outputs.row(row)[..2]).map(|x| x * x / 2.0).sum::<f32>()
            });
            approx::assert_abs_diff_eq!(slope, (above - below) / 0.02, epsilon = 5e-3);
        }
    }
}
