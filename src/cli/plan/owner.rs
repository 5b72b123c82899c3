//! Tells a wrong flag from a cluster that is really another object's.

use crate::{model::Installation, text};

/// If `owner` is the label of an object with this name: which flag would make that object the input's.
pub fn advice(owner: &str, (namespace, name): (&str, &str), installation: &Installation) -> Option<String> {
    let theirs = owner.split('_').next().filter(|namespace| text::is_object_name(namespace))?;
    let expected = installation.owner(theirs, name);
    let [readable, expected_readable] = [owner, &expected].map(|label| label.rsplit_once('_').map(|(words, _)| words));
    let flags = match (theirs == namespace, expected == owner) {
        _ if readable != expected_readable => return None,
        (true, true) => return None,
        (true, false) => "the operator's --instance".to_owned(),
        (false, true) => format!("-n {theirs}"),
        (false, false) => format!("-n {theirs} and the operator's --instance"),
    };
    Some(format!("its owner is {theirs}/{name}: if that is this object, plan with {flags}"))
}
