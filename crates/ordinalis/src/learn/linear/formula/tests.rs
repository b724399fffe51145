//! The grammar, against what R's `terms()` makes of the same text.

use super::Formula;

fn labels(text: &str) -> String {
    let formula = Formula::parse(text, &["a", "b", "c d"]).unwrap();
    formula.terms.iter().map(|term| formula.label(term)).collect::<Vec<_>>().join(" + ")
}

#[test]
fn operators_multiply_out() {
    for (text, terms) in [
        ("y ~ 1", ""),
        ("a + b + a", "a + b"),
        ("y ~ a*b*c", "a + b + c + a:b + a:c + b:c + a:b:c"),
        ("~ a:b + c - 1", "c + a:b"),
        ("y ~ (a + b + c)^2 - b:a", "a + b + c + a:c + b:c"),
        ("y ~ a/b", "a + a:b"),
        ("y ~ . - b + 0", "a + c d"),
        ("the grade ~ c d + `e-f` + Q('g(h)')", "c d + e-f + g(h)"),
        ("y ~ . + C(b, ref=2) + log(a + 1):b", "a + b + c d + b:log(a + 1)"),
        ("y ~ offset(log(a)) + (1 | b) + ns(c, df=3)", "ns(c, df=3)"),
    ] {
        assert_eq!(labels(text), terms, "{text}");
    }
}

#[test]
fn arithmetic_has_the_usual_precedence() {
    for (text, value) in [
        ("-a^2", -9.0),
        ("2^a^2", 512.0),
        ("a - 1 - 1", 1.0),
        ("12 / a * 2 + 1e-1", 8.1),
        ("a ** -1 * 6", 2.0),
    ] {
        let formula = Formula::parse(&format!("I({text})"), &[]).unwrap();
        assert_eq!(formula.variables[0].expression.value(&[3.0], &mut Vec::new()), value, "{text}");
    }
}

#[test]
fn a_fault_is_named_with_its_place() {
    let crossed: Vec<String> = (0..16).map(|index| format!("x{index}")).collect();
    for (text, fault) in [
        ("y ~", "at its end: expected a term"),
        ("y ~ a + + b", "character 9, at \"+ b\""),
        ("y ~ a^2", "I(x^2)"),
        ("y ~ (a | b)", "only an intercept"),
        ("y ~ (1|a) + (1|b)", "at most one"),
        ("y ~ sin(a)", "no function \"sin\""),
        ("y ~ `a", "not closed"),
        ("y ~ poly(a, 99)", "from 1 to 15"),
        (&"(".repeat(50_000), "nested"),
        (&format!("I({}a)", "-".repeat(50_000)), "nested"),
        (&crossed.join("*"), "too many terms"),
    ] {
        let error = Formula::parse(text, &[]).unwrap_err().to_string();
        assert!(error.contains(fault), "{error}");
    }
}
