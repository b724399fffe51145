//! The frame of a page, and the boxes on it.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use ordinalis::{Notice, printable};

/// A second line of defence: even markup that slipped through could run and fetch nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(crate) fn page(title: &str, header: Markup, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { h1 { (title) } (header) }
                main { (body) }
                footer { "Made by ordinalis " (env!("CARGO_PKG_VERSION")) }
            }
        }
    }
}

/// A plot or a table, with a sentence on how to read it. It takes half a row where there is room.
pub(crate) fn card(title: &str, how_to_read: &str, content: Markup) -> Markup {
    boxed("card", title, how_to_read, content)
}

/// A card that takes a whole row.
pub(crate) fn wide_card(title: &str, how_to_read: &str, content: Markup) -> Markup {
    boxed("card wide", title, how_to_read, content)
}

fn boxed(class: &str, title: &str, how_to_read: &str, content: Markup) -> Markup {
    html! { section class=(class) { h2 { (title) } p.reading { (how_to_read) } (content) } }
}

/// One headline figure.
pub(crate) fn tile(name: &str, figure: &str, beside: &str) -> Markup {
    html! { div.tile { span { (name) } strong { (figure) } small { (beside) } } }
}

pub(crate) fn notices<'n>(notices: impl IntoIterator<Item = &'n Notice>) -> Markup {
    html! {
        @for notice in notices {
            p.notice.warning[notice.warning] {
                b { @if notice.warning { "Warning: " } @else { "Note: " } }
                (printable(&notice.message)) "."
            }
        }
    }
}

/// What the command line prints, folded away.
pub(crate) fn folded(title: &str, text: &str) -> Markup {
    html! { details.card.wide { summary { (title) } pre { (text) } } }
}
