//! A slab whose keys carry a generation, so that a late event cannot reach a slot's next owner.

use slab::Slab;

/// The low bits of a key are the slot. The poller's own keys have them all but full.
const SLOT_BITS: u32 = usize::BITS / 4 * 3;

/// Keys sort in the order of insertion, until the generation wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key(pub(super) usize);

impl Key {
    /// A number that sorts as the key does.
    pub(crate) fn rank(self) -> u64 {
        self.0 as u64
    }

    #[inline]
    pub(super) fn slot(self) -> usize {
        self.0 & ((1 << SLOT_BITS) - 1)
    }
}

pub(super) struct Table<T> {
    entries: Slab<(Key, T)>,
    inserted: usize,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: Slab::new(), inserted: 0 }
    }
}

impl<T> Table<T> {
    /// The key that the next `insert` will give.
    pub(super) fn next_key(&self) -> Key {
        Key(self.inserted << SLOT_BITS | self.entries.vacant_key())
    }

    pub(super) fn insert(&mut self, value: T) -> Key {
        let key = self.next_key();
        self.entries.insert((key, value));
        self.inserted = self.inserted.wrapping_add(1);
        key
    }

    #[inline]
    pub(super) fn get(&self, key: Key) -> Option<&T> {
        self.entries.get(key.slot()).filter(|(owner, _)| *owner == key).map(|(_, value)| value)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        self.entries.get_mut(key.slot()).filter(|(owner, _)| *owner == key).map(|(_, value)| value)
    }

    /// Whoever has `slot` now.
    #[inline]
    pub(super) fn at_mut(&mut self, slot: usize) -> Option<&mut T> {
        self.entries.get_mut(slot).map(|(_, value)| value)
    }

    pub(super) fn drain(&mut self) -> impl Iterator<Item = (Key, T)> {
        self.entries.drain()
    }

    pub(super) fn key_at(&self, slot: usize) -> Option<Key> {
        self.entries.get(slot).map(|(key, _)| *key)
    }

    pub(super) fn remove(&mut self, key: Key) -> Option<T> {
        self.get(key)?;
        Some(self.entries.remove(key.slot()).1)
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, (_, value))| value)
    }
}
