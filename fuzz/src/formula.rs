//! Parsing a formula, and fitting what it expands to.

use ordinalis::{Model, Settings};
use serde_json::json;

use crate::model::{graded, use_fully};
use crate::{Random, Target, splice_word};

const WORDS: &[&str] = &[
    "", "x", "z", "kind", "+", "-", "*", ":", "(", ")", "^2", "~", ".", " ", "/", "|", "1", "`",
    ",", "log(", "I(", "C(", "poly(", "offset(", "1e300", "||", "0", "(1|", "(x|", "kind)", "site",
];

/// The formula parser.
pub struct FormulaTarget;

impl Target for FormulaTarget {
    fn seeds() -> Vec<Vec<u8>> {
        [
            "x + z * kind",
            "y ~ . - z + (1 | kind)",
            "C(kind, ref=b) / poly(x, 2) + offset(log(x))",
            "(ns(x, 3) + I(-z^2))^2",
            "x + (1 + z | kind) + (1 | site)",
            "kind + (x || site) + (0 + z | kind:site)",
            "x + (1 | kind/site)",
        ]
        .map(Vec::from)
        .into()
    }

    fn edit(input: &mut Vec<u8>, random: &mut Random) {
        splice_word(input, WORDS, random);
    }

    fn check(input: &[u8]) -> bool {
        let formula = String::from_utf8_lossy(input);
        // Only a fit without a penalty has tests and contrasts.
        let penalty = input.len() % 2;
        let settings =
            json!({"model": "linear", "penalty": penalty, "formula": formula}).to_string();
        let fitted = Settings::from_json(&settings).and_then(|it| Model::fit(&graded(), &it));
        let saved = fitted.map(|model| model.to_json());
        saved.map(|json| use_fully(&Model::from_json(&json).expect("it was just saved"))).is_ok()
    }
}
