//! Which budgets or Services select a pod, without asking every one of its namespace.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

/// A hash of each label's key, and one of each key with its value, in order. Labels can be as large as their object.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(Box<[u64]>);

pub struct Selector(Vec<Requirement>);

struct Requirement {
    any_of: Vec<u64>,
    is_negated: bool,
}

/// By a label that each selector requires, or under `None` if it requires none.
#[derive(Default)]
pub struct Index<'a>(HashMap<(&'a str, Option<u64>), Vec<Candidate<'a>>>);

/// A selector, and its position.
type Candidate<'a> = (u32, &'a Selector);

/// It is never stored.
pub fn quick_hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Labels {
    pub fn new(labels: &BTreeMap<String, String>) -> Self {
        let mut hashes: Vec<_> =
            labels.iter().flat_map(|(key, value)| [quick_hash(key), quick_hash((key, value))]).collect();
        hashes.sort_unstable();
        Self(hashes.into())
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }
}

impl Selector {
    /// `None` for one that Kubernetes would not take either.
    pub fn new(selector: &LabelSelector) -> Option<Self> {
        let exact = |label| Some(Requirement { any_of: vec![quick_hash(label)], is_negated: false });
        let expressions = selector.match_expressions.iter().flatten().map(|expression| {
            let values = expression.values.iter().flatten().map(|value| quick_hash((&expression.key, value)));
            let any_of = match &*expression.operator {
                "In" | "NotIn" => values.collect(),
                "Exists" | "DoesNotExist" => vec![quick_hash(&expression.key)],
                _ => return None,
            };
            Some(Requirement { any_of, is_negated: matches!(&*expression.operator, "NotIn" | "DoesNotExist") })
        });
        selector.match_labels.iter().flatten().map(exact).chain(expressions).collect::<Option<_>>().map(Self)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|requirement| size_of::<Requirement>() + size_of_val(&*requirement.any_of)).sum()
    }

    fn matches(&self, labels: &Labels) -> bool {
        let has = |hash| labels.0.binary_search(hash).is_ok();
        self.0.iter().all(|requirement| requirement.any_of.iter().any(has) != requirement.is_negated)
    }

    fn required(&self) -> impl Iterator<Item = &Vec<u64>> {
        self.0.iter().filter(|requirement| !requirement.is_negated).map(|requirement| &requirement.any_of)
    }
}

impl<'a> Index<'a> {
    /// Each selector comes with its namespace, and is known by its position.
    pub fn new(selectors: &[(&'a str, &'a Selector)]) -> Self {
        // A chart gives all its budgets one label in common, so each goes under the one that the fewest others share.
        let mut uses = HashMap::<_, usize>::new();
        for (namespace, selector) in selectors {
            selector.required().flatten().for_each(|hash| *uses.entry((namespace, hash)).or_default() += 1);
        }
        let mut index = Self::default();
        for (position, (namespace, selector)) in (0..).zip(selectors) {
            let sharers = |any_of: &&Vec<u64>| any_of.iter().map(|hash| uses[&(namespace, hash)]).sum::<usize>();
            let keys = selector
                .required()
                .min_by_key(sharers)
                .map_or(vec![None], |any_of| any_of.iter().copied().map(Some).collect());
            for key in keys {
                index.0.entry((namespace, key)).or_default().push((position, selector));
            }
        }
        index
    }

    /// The positions of the selectors that match. One may come twice.
    pub fn matching(&self, namespace: &'a str, labels: &Labels) -> impl Iterator<Item = u32> {
        let keys =
            labels.0.iter().copied().map(Some).chain([None]).take(if self.0.is_empty() { 0 } else { usize::MAX });
        let candidates = keys.filter_map(move |key| self.0.get(&(namespace, key))).flatten();
        candidates.filter(|(_, selector)| selector.matches(labels)).map(|(position, _)| *position)
    }

    /// The positions of two of them, if there are that many.
    pub fn covering(&self, namespace: &'a str, labels: &Labels) -> [Option<u32>; 2] {
        let mut found = self.matching(namespace, labels);
        let first = found.next();
        match (first, found.find(|other| Some(*other) != first)) {
            (Some(first), Some(second)) => [Some(first.min(second)), Some(first.max(second))],
            _ => [first, None],
        }
    }
}

#[cfg(test)]
mod tests {
    use kube::core::SelectorExt;
    use serde_json::json;

    use super::*;

    #[test]
    fn it_finds_what_asking_every_selector_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let word = |rng: &mut fastrand::Rng| rng.char('a'..='c').to_string();
        for _ in 0..2000 {
            let labels: BTreeMap<_, _> = (0..rng.u8(..4)).map(|_| (word(&mut rng), word(&mut rng))).collect();
            let selectors = [(); 2].map(|()| {
                let exact: BTreeMap<_, _> = (0..rng.u8(..2)).map(|_| (word(&mut rng), word(&mut rng))).collect();
                let expression = |_| {
                    let operator = rng.choice(["In", "NotIn", "Exists", "DoesNotExist"]).unwrap();
                    let values = operator.ends_with("In").then(|| [word(&mut rng), word(&mut rng)]);
                    json!({"key": word(&mut rng), "operator": operator, "values": values})
                };
                let expressions: Vec<_> = (0..labels.len() % 3).map(expression).collect();
                serde_json::from_value::<LabelSelector>(json!({"matchLabels": exact, "matchExpressions": expressions}))
                    .unwrap()
            });
            let matches =
                |selector: &LabelSelector| kube::core::Selector::try_from(selector.clone()).unwrap().matches(&labels);
            let expected: Vec<u32> =
                (0..).zip(&selectors).filter(|(_, selector)| matches(selector)).map(|(at, _)| at).collect();

            let ours = selectors.each_ref().map(|selector| Selector::new(selector).unwrap());
            let index = Index::new(&[("shop", &ours[0]), ("shop", &ours[1]), ("other", &ours[0])]);
            let found: Vec<_> = index.covering("shop", &Labels::new(&labels)).into_iter().flatten().collect();
            assert_eq!(found, expected, "{selectors:?} {labels:?}");
        }
    }
}
