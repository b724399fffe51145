//! Long vectors of plain numbers travel as their bytes, which is far quicker than one by one.

use bytemuck::Pod;
use serde::{Deserializer, Serializer};

pub(crate) fn serialize<T: Pod, S: Serializer>(values: &[T], to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bytes(bytemuck::cast_slice(values))
}

pub(crate) fn deserialize<'de, T: Pod, D: Deserializer<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    serde_bytes::deserialize::<&[u8], _>(from).map(bytemuck::pod_collect_to_vec)
}
