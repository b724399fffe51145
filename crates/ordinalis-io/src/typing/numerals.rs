//! Numbers as different countries and spreadsheets write them.

use fast_float2::parse;

/// What separates a number's whole part from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// How one file writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numerals {
    Known(DecimalMark),
    /// No cell has shown the mark. `1.234` is a fraction, but `1,234` is ambiguous.
    LikelyPoint,
    /// No cell has shown the mark, and semicolons hint at a comma. Both are ambiguous.
    Unknown,
}

impl Numerals {
    /// Takes the mark from the cells that are numbers with only one of the two.
    pub(crate) fn sniff<'c>(cells: impl Iterator<Item = &'c str>, delimiter: Option<u8>) -> Self {
        let (mut points, mut commas) = (0, 0);
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            match (DecimalMark::Point.read(cell), DecimalMark::Comma.read(cell)) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                _ => {}
            }
        }
        match (points, commas, delimiter) {
            (0, 0, Some(b';')) => Self::Unknown,
            (0, 0, _) => Self::LikelyPoint,
            (1.., _, Some(b',')) => Self::Known(DecimalMark::Point),
            _ => Self::Known(if commas > points { DecimalMark::Comma } else { DecimalMark::Point }),
        }
    }

    /// The fast path: a finite number with no ornament. `007` is left out, as it may be a label.
    #[inline]
    pub(super) fn plain(self, cell: &str) -> Option<f64> {
        if let [b'0', b'0'..=b'9', ..] = cell.as_bytes() {
            return None;
        }
        let number: f64 = match self {
            Self::Known(DecimalMark::Point) | Self::LikelyPoint => parse(cell).ok()?,
            _ if cell.contains('.') => return None,
            Self::Unknown => parse(cell).ok()?,
            Self::Known(DecimalMark::Comma) => {
                let mut buffer = [0; 32];
                let pointed = buffer.get_mut(..cell.len())?;
                pointed
                    .iter_mut()
                    .zip(cell.bytes())
                    .for_each(|(to, byte)| *to = if byte == b',' { b'.' } else { byte });
                parse(pointed).ok()?
            }
        };
        number.is_finite().then_some(number)
    }

    /// What a cell is with a decimal point and with a decimal comma, as far as the file allows each.
    pub(super) fn readings(self, cell: &str) -> [Option<f64>; 2] {
        [DecimalMark::Point, DecimalMark::Comma].map(|mark| match self {
            Self::Known(known) if known != mark => None,
            Self::LikelyPoint if mark == DecimalMark::Comma && !cell.contains(',') => None,
            _ => mark.read(cell),
        })
    }

    /// One spelling for a label that is a number: `3` for `3.0`, and `2.5` for `2,5`.
    /// Other digits stay, since version `1.10` is not `1.1`.
    pub(super) fn label(self, word: &str) -> String {
        let marks: &[char] = match self {
            Self::Known(DecimalMark::Point) | Self::LikelyPoint => &['.'],
            _ => &['.', ','],
        };
        let is_digits =
            |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        match word.split_once(marks) {
            Some((whole, fraction))
                if is_digits(whole.trim_start_matches('-')) && is_digits(fraction) =>
            {
                if fraction.trim_matches('0').is_empty() {
                    whole.to_owned()
                } else {
                    format!("{whole}.{fraction}")
                }
            }
            // As in a column whose type was not declared, where it would have been parsed.
            _ if word.contains(',') => {
                self.plain(word).map_or(word.to_owned(), |it| it.to_string())
            }
            _ => word.to_owned(),
        }
    }
}

impl DecimalMark {
    /// Reads a number that may have separators between thousands, a currency sign or a percent sign.
    pub(super) fn read(self, cell: &str) -> Option<f64> {
        let is_ornament = |c: char| c.is_whitespace() || "$€£¥₹".contains(c);
        let (cell, percent) = cell.strip_suffix('%').map_or((cell, ""), |cell| (cell, "e-2"));
        let cell = cell.trim_matches(is_ornament);
        let (cell, sign) =
            cell.strip_prefix(['-', '\u{2212}']).map_or((cell, ""), |cell| (cell, "-"));
        let cell = cell.trim_start_matches(is_ornament);
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (whole, fraction) =
            cell.split_once(mark).map_or((cell, None), |(whole, fraction)| (whole, Some(fraction)));

        let mut groups =
            whole.split(|c: char| c == other || c.is_whitespace() || c == '\'' || c == '’');
        let mut digits = groups.next()?.to_owned();
        let may_lead = (1..=3).contains(&digits.len()) && !digits.starts_with('0');
        for group in groups {
            if !(may_lead && group.len() == 3 && group.bytes().all(|byte| byte.is_ascii_digit())) {
                return None;
            }
            digits.push_str(group);
        }
        let point = if fraction.is_some() { "." } else { "" };
        let number: f64 =
            [sign, &digits, point, fraction.unwrap_or(""), percent].concat().parse().ok()?;
        (!number.is_nan()).then_some(number)
    }
}
