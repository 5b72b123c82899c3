//! Cuts a stream of JSON into its objects, so that no more than one is held as text, however large a page is.

/// etcd stores at most 1.5 MiB of an object, and JSON's escapes can make that six times as long.
pub const MAX_OBJECT_BYTES: usize = 10 << 20;

pub struct Splitter {
    /// How many brackets enclose each object: two in a list, and none in a watch.
    level: usize,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    /// The start of an object that the next chunk goes on with.
    partial: Vec<u8>,
    /// All that is outside the objects, with no commas between those. Of a list, that is the list without its items.
    pub rest: Vec<u8>,
}

impl Splitter {
    pub fn new(level: usize) -> Self {
        Self { level, depth: 0, in_string: false, is_escaped: false, partial: Vec::new(), rest: Vec::new() }
    }

    pub fn bytes_held(&self) -> usize {
        self.partial.capacity() + self.rest.capacity()
    }

    pub fn push(&mut self, chunk: &[u8], mut visit: impl FnMut(&[u8]) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let mut start = 0;
        for (index, &byte) in chunk.iter().enumerate() {
            let (was_in_string, was_inside) = (self.in_string, self.depth > self.level);
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if was_in_string => self.is_escaped = true,
                b'"' => self.in_string = !was_in_string,
                b'{' | b'[' if !was_in_string => self.depth += 1,
                b'}' | b']' if !was_in_string => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            match (was_inside, self.depth > self.level) {
                (true, true) => {}
                (false, true) => start = index,
                (true, false) if self.partial.is_empty() => visit(&chunk[start..=index])?,
                (true, false) => {
                    self.partial.extend_from_slice(&chunk[..=index]);
                    visit(&std::mem::take(&mut self.partial))?;
                }
                (false, false) => {
                    let is_between_items = byte == b',' && self.rest.last() == Some(&b'[');
                    if was_in_string || !(byte.is_ascii_whitespace() || is_between_items) {
                        self.rest.push(byte);
                    }
                }
            }
        }
        if self.depth > self.level {
            self.partial.extend_from_slice(&chunk[start..]);
        }
        let is_within_limit = self.partial.len().max(self.rest.len()) <= MAX_OBJECT_BYTES;
        anyhow::ensure!(is_within_limit, "an object is over the limit of {} MiB", MAX_OBJECT_BYTES >> 20);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_list_gives_the_same_objects_wherever_its_chunks_end() {
        let items = json!([{"a": "}]\\\"{ ,"}, {"b": [{"c": "\\"}]}, {}]);
        let list = json!({"items": items, "metadata": {"continue": "a b,[", "resourceVersion": "7"}});
        for text in [list.to_string(), format!("{list:#}")] {
            for size in 1..=text.len() {
                let (mut splitter, mut found) = (Splitter::new(2), Vec::<Value>::new());
                for chunk in text.as_bytes().chunks(size) {
                    splitter
                        .push(chunk, |object| Ok(serde_json::from_slice(object).map(|item| found.push(item))?))
                        .unwrap();
                }
                let rest: Value = serde_json::from_slice(&splitter.rest).unwrap();
                assert_eq!((json!(found), rest), (items.clone(), json!({"items": [], "metadata": list["metadata"]})));
            }
        }
    }

    #[test]
    fn an_object_with_no_end_is_refused() {
        let (mut splitter, chunk) = (Splitter::new(0), vec![b'{'; MAX_OBJECT_BYTES / 2 + 1]);
        assert!(splitter.push(&chunk, |_| Ok(())).is_ok());
        assert!(splitter.push(&chunk, |_| Ok(())).unwrap_err().to_string().contains("over the limit of 10 MiB"));
    }
}
