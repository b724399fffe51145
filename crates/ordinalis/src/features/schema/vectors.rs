//! Vectors as features: a column of lists as one, and an embedding beside its text.

use super::{FeatureKind, Field, Schema};
use crate::base::{Notice, Progress, Result, ensure_intact, quoted};
use crate::data::{Embedder, Table, Vectors, ensure_text};

impl Field {
    fn of_vectors(name: String, vectors: Vectors) -> Self {
        Self { kind: FeatureKind::Vectors, vectors: Some(vectors.into()), ..Self::number(name) }
    }

    /// The encoder, if this is the embedding of the text in the field before.
    pub(crate) fn embedder(&self) -> Option<&Embedder> {
        self.vectors.as_ref()?.embedder.as_ref()
    }

    /// The table's columns that it reads.
    pub(crate) fn columns(&self) -> &[String] {
        self.vectors.as_ref().map_or(std::slice::from_ref(&self.name), |vectors| &vectors.columns)
    }
}

impl Schema {
    /// Makes one feature of the places of each list, if they are all read as numbers and alike.
    pub(crate) fn join_lists(&mut self, table: &Table, notices: &mut Vec<Notice>) -> Result<()> {
        let columns = table.select(self.fields.iter().map(|field| field.name.as_str()))?;
        if columns.iter().all(|column| column.list().is_none()) {
            return Ok(());
        }
        let listed: Vec<_> =
            self.fields.drain(..).zip(columns.iter().map(|one| one.list())).collect();
        for run in listed.chunk_by(|(_, a), (_, b)| a == b) {
            let (fields, codes) = (run.iter().map(|(field, _)| field), &run[0].0.missing_codes);
            let is_plain =
                |one: &Field| one.kind == FeatureKind::Number && one.missing_codes == *codes;
            let is_free = |list: &&str| table.column(list).is_err();
            let Some(list) = run[0].1.filter(is_free).filter(|_| fields.clone().all(is_plain))
            else {
                self.fields.extend(fields.cloned());
                continue;
            };
            let names: Vec<String> = fields.map(|field| field.name.clone()).collect();
            let vectors = Vectors::of_list(table, names, codes)?;
            let field = Field::of_vectors(list.to_owned(), vectors);
            self.fields.push(Field { missing_codes: codes.clone(), ..field });
            notices.push(Notice::note(format!(
                "the lists in column {} are one feature, with one prior",
                quoted(list)
            )));
        }
        Ok(())
    }

    /// Follows each text by its embedding or, without an encoder, says that there are encoders.
    pub(crate) fn add_embeddings(
        &mut self,
        table: &Table,
        encoder: Option<&str>,
        notices: &mut Vec<Notice>,
        progress: &Progress,
    ) -> Result<()> {
        let texts = self.fields.iter().filter(|field| field.kind == FeatureKind::Text);
        let texts: Vec<String> = texts.map(|field| field.name.clone()).collect();
        ensure_text(encoder, &texts)?;
        let Some(name) = encoder else {
            notices.extend((!texts.is_empty()).then(|| {
                Notice::note(
                    "text is read by its n-grams alone; to read its meaning too, name a pretrained \
                     encoder such as intfloat/e5-small-v2 with --encoder or encoder=",
                )
            }));
            return Ok(());
        };
        let embedder = Embedder::open(name, progress)?;
        let all = embedder.embed(table, &texts, progress)?;
        for (text, own) in texts.into_iter().zip(all.chunks(table.rows().max(1))) {
            notices.extend(embedder.notices(&text, own));
            let Some(vectors) = Vectors::of_text(&text, &embedder, own) else { continue };
            let at = self.fields.iter().take_while(|field| field.name != text).count();
            self.fields.insert(at + 1, Field::of_vectors(format!("{text} (encoded)"), vectors));
        }
        Ok(())
    }

    /// The fields that users count as features: an embedding is part of its text.
    pub(crate) fn shown(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|field| field.embedder().is_none())
    }

    /// A number for each field, and any further ones, as sums for the [shown](Self::shown) ones.
    pub(crate) fn sum_by_shown(&self, values: &[f64]) -> Vec<f64> {
        let mut sums: Vec<f64> = Vec::with_capacity(values.len());
        for (at, &value) in values.iter().enumerate() {
            match (self.fields.get(at).and_then(Field::embedder), sums.last_mut()) {
                (Some(_), Some(text)) => *text += value,
                _ => sums.push(value),
            }
        }
        sums
    }

    pub(crate) fn validate_vectors(&self) -> Result<()> {
        let fits = |(at, field): (usize, &Field)| {
            let Some(vectors) = &field.vectors else { return field.kind != FeatureKind::Vectors };
            let is_text = |text: &Field| {
                text.kind == FeatureKind::Text && vectors.columns == [text.name.as_str()]
            };
            let has_source = match vectors.embedder {
                Some(_) => self.fields[..at].last().is_some_and(is_text),
                None => vectors.columns.len() == vectors.width(),
            };
            field.kind == FeatureKind::Vectors
                && has_source
                && vectors.scales.len() == vectors.width()
        };
        ensure_intact(
            self.fields.iter().enumerate().all(fits),
            "its vectors do not fit its features",
        )
    }
}
