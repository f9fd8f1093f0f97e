//! Remembers the newest results by id, so that a repeated request is recognised.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

const CAPACITY: usize = 65_536;

pub struct Recent<V> {
    values: BTreeMap<Rc<str>, V>,
    oldest_first: VecDeque<Rc<str>>,
}

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self { values: BTreeMap::new(), oldest_first: VecDeque::new() }
    }
}

impl<V> Recent<V> {
    pub fn get(&self, id: &str) -> Option<&V> {
        self.values.get(id)
    }

    /// Returns the value that had to make room.
    pub fn insert(&mut self, id: Rc<str>, value: V) -> Option<V> {
        if let Some(replaced) = self.values.insert(Rc::clone(&id), value) {
            return Some(replaced);
        }
        let full = self.oldest_first.len() == CAPACITY;
        let oldest = if full { self.oldest_first.pop_front() } else { None };
        self.oldest_first.push_back(id);
        self.values.remove(&oldest?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forgets_only_the_oldest_once_full() {
        let mut recent = Recent::default();
        for number in 0..65_536 {
            assert_eq!(recent.insert(number.to_string().into(), number), None);
        }
        assert_eq!(recent.insert("new".into(), -1), Some(0));
        assert_eq!(recent.get("0"), None);
        assert_eq!(recent.get("1"), Some(&1));
        assert_eq!(recent.get("new"), Some(&-1));
    }
}
