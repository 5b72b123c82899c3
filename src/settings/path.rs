//! Dotted paths into JSON objects.

use serde_json::Value;

use super::Object;

/// The value at `path`, or null.
pub fn get<'a>(object: &'a Object, path: &str) -> &'a Value {
    let mut keys = path.split('.');
    let first = keys.next().and_then(|key| object.get(key)).unwrap_or(&Value::Null);
    keys.fold(first, |value, key| &value[key])
}

/// The string at `path`, or an empty one, as GKE leaves those out.
pub fn text<'a>(object: &'a Object, path: &str) -> &'a str {
    get(object, path).as_str().unwrap_or_default()
}

pub fn is_true(object: &Object, path: &str) -> bool {
    get(object, path) == true
}

/// Whether `path` is `outer`, or a field below it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The strings in the list at `path`.
pub fn texts<'a>(object: &'a Object, path: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    get(object, path).as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Sets `path`, making the objects on the way.
pub fn set(object: &mut Object, path: &str, value: Value) {
    let Some((key, rest)) = path.split_once('.') else {
        object.insert(path.to_owned(), value);
        return;
    };
    let mut inner = match object.remove(key) {
        Some(Value::Object(inner)) => inner,
        _ => Object::new(),
    };
    set(&mut inner, rest, value);
    object.insert(key.to_owned(), inner.into());
}

/// Removes `path`, and the objects that this leaves empty.
pub fn remove(object: &mut Object, path: &str) -> Option<Value> {
    let Some((key, rest)) = path.split_once('.') else { return object.remove(path) };
    let inner = object.get_mut(key)?.as_object_mut()?;
    let removed = remove(inner, rest)?;
    if inner.is_empty() {
        object.remove(key);
    }
    Some(removed)
}
