//! A cache for what is read once from each of many files, and is too large to keep for them all.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};

use crate::support::lock;

/// This many values are kept whatever they cost, since a job may well use them by turns.
const LEAST_KEPT: usize = 3;

/// A value that can be read again when it has left the cache.
pub(crate) trait Cacheable {
    /// The most that the values in one cache may cost together.
    const BUDGET: usize;

    fn cost(&self) -> usize;
}

/// The values that were read last. Earlier ones are freed.
#[derive(Debug)]
pub(crate) struct Recent<T>(Mutex<VecDeque<Arc<T>>>);

/// One file's entry in such a cache.
#[derive(Debug)]
pub(crate) struct Cached<T> {
    value: Mutex<Weak<T>>,
    recent: Arc<Recent<T>>,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Cacheable> Cached<T> {
    pub fn new(recent: &Arc<Recent<T>>) -> Self {
        Self { value: Mutex::default(), recent: Arc::clone(recent) }
    }

    /// Other threads that ask meanwhile wait for this `read`, and do not repeat it.
    pub fn get_or_read<E>(&self, read: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let mut cached = lock(&self.value);
        if let Some(value) = cached.upgrade() {
            return Ok(value);
        }
        let value = Arc::new(read()?);
        *cached = Arc::downgrade(&value);
        let mut recent = lock(&self.recent.0);
        recent.push_front(Arc::clone(&value));
        while recent.len() > LEAST_KEPT
            && recent.iter().map(|kept| kept.cost()).sum::<usize>() > T::BUDGET
        {
            recent.pop_back();
        }
        Ok(value)
    }
}
