//! The lines on which a document's keys and items stand.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::Spanned;

#[derive(Default)]
pub struct Outline(Vec<Entry>);

struct Entry {
    /// `.key` or `[index]`.
    segment: String,
    line: u64,
    inner: Outline,
}

impl Outline {
    /// The line of the longest start of `path`, such as `.spec.taints[0].key`, that is present.
    pub fn line(&self, path: &str) -> Option<u64> {
        // A key may hold dots itself, so the path cannot be split beforehand.
        let rest = |entry: &Entry| {
            path.strip_prefix(&entry.segment).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let matching = self.0.iter().filter_map(|entry| Some((entry, rest(entry)?)));
        let (entry, rest) = matching.min_by_key(|(_, rest)| rest.len())?;
        entry.inner.line(rest).or(Some(entry.line))
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.push(Entry { segment: format!("[{}]", self.0.len()), line: item.defined.line(), inner: item.value });
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, inner)) = entries.next_entry::<Spanned<String>, Self>()? {
            self.0.push(Entry { segment: format!(".{}", key.value), line: key.defined.line(), inner });
        }
        Ok(self)
    }
}
