//! The values of a grid that stores only some of its nodes.

use crate::{BLOCK, GridError};

/// A map from node numbers to values, zero for every other node.
///
/// It is a perfect hash of the hash-and-displace kind: the keys of each small bucket share a `pilot`, chosen so that
/// they land in free slots. A look-up is two loads and no branch, and a node takes about 12 bytes.
#[derive(Debug, Clone, PartialEq)]
pub struct NodeTable {
    pilots: Vec<u16>,
    /// The bits of a value above those of its node, so that one load has both.
    slots: Vec<u64>,
    len: usize,
}

/// No grid has this node.
const VACANT: u32 = u32::MAX;

/// A bijection of `u32` that spreads the regular patterns of node numbers.
#[inline(always)]
fn scramble(node: u32) -> u32 {
    let mixed = node.wrapping_mul(0x9e37_79b1);
    (mixed ^ (mixed >> 15)).wrapping_mul(0x85eb_ca6b)
}

/// Maps a hash evenly to `0..len`.
#[inline(always)]
fn reduce(hash: u32, len: usize) -> usize {
    ((u64::from(hash) * u64::from(len as u32)) >> 32) as usize
}

#[inline(always)]
fn slot_of(hash: u32, pilot: u16, slots: usize) -> usize {
    reduce((hash ^ u32::from(pilot).wrapping_mul(0x27d4_eb2f)).wrapping_mul(0xc2b2_ae35), slots)
}

#[inline(always)]
fn value_if_stored(slot: u64, node: u32) -> f32 {
    f32::from_bits((slot >> 32) as u32 & u32::from(slot as u32 == node).wrapping_neg())
}

impl NodeTable {
    /// Builds the table from distinct nodes and their values, in about O(n) time.
    pub fn new(entries: &[(u32, f32)]) -> Result<Self, GridError> {
        let mut pilots = vec![0; entries.len() / 2 + 1];
        let mut slots = vec![u64::from(VACANT); entries.len() * 4 / 3 + 8];
        let mut hashed: Vec<_> = entries.iter().map(|&entry| (scramble(entry.0), entry)).collect();
        hashed.sort_unstable_by_key(|&(hash, _)| hash);
        if hashed.windows(2).any(|pair| pair[0].0 == pair[1].0) || entries.iter().any(|entry| entry.0 == VACANT) {
            return Err(GridError::StoredNodes);
        }
        let count = pilots.len();
        let mut buckets: Vec<_> = hashed.chunk_by(|a, b| reduce(a.0, count) == reduce(b.0, count)).collect();
        buckets.sort_by_key(|bucket| std::cmp::Reverse(bucket.len()));
        let mut taken = Vec::new();
        for bucket in buckets {
            let fits = |&pilot: &u16| {
                taken.clear();
                bucket.iter().all(|&(hash, _)| {
                    let slot = slot_of(hash, pilot, slots.len());
                    let free = slots[slot] as u32 == VACANT && !taken.contains(&slot);
                    taken.push(slot);
                    free
                })
            };
            pilots[reduce(bucket[0].0, count)] = (0..=u16::MAX).find(fits).ok_or(GridError::StoredNodes)?;
            taken.iter().zip(bucket).for_each(|(&slot, &(_, (node, value)))| {
                slots[slot] = u64::from(value.to_bits()) << 32 | u64::from(node)
            });
        }
        Ok(Self { pilots, slots, len: entries.len() })
    }

    /// The value of a node.
    #[inline(always)]
    pub fn get(&self, node: u32) -> f32 {
        let hash = scramble(node);
        let pilot = self.pilots[reduce(hash, self.pilots.len())];
        value_if_stored(self.slots[slot_of(hash, pilot, self.slots.len())], node)
    }

    /// The values of a block of nodes. Each stage runs over the whole block, so the hashing vectorises and many cache
    /// misses are in flight at once.
    #[inline(always)]
    pub fn get_block(&self, nodes: &[u32; BLOCK]) -> [f32; BLOCK] {
        let (mut places, mut pilots, mut found) = ([0; BLOCK], [0; BLOCK], [0; BLOCK]);
        for i in 0..BLOCK {
            places[i] = reduce(scramble(nodes[i]), self.pilots.len()) as u32;
        }
        for i in 0..BLOCK {
            // SAFETY: `reduce` stays below the length, which is never zero. Being volatile, the loads do not become a
            // hardware gather, which is slower.
            pilots[i] = unsafe { self.pilots.as_ptr().add(places[i] as usize).read_volatile() };
        }
        for i in 0..BLOCK {
            places[i] = slot_of(scramble(nodes[i]), pilots[i], self.slots.len()) as u32;
        }
        for i in 0..BLOCK {
            // SAFETY: as for the pilots.
            found[i] = unsafe { self.slots.as_ptr().add(places[i] as usize).read_volatile() };
        }
        let mut values = [0.0; BLOCK];
        for i in 0..BLOCK {
            values[i] = value_if_stored(found[i], nodes[i]);
        }
        values
    }

    /// The number of stored nodes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether no node is stored.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The stored values, in no particular order.
    pub fn values(&self) -> impl Iterator<Item = f32> {
        self.stored().map(|entry| entry.1)
    }

    fn stored(&self) -> impl Iterator<Item = (u32, f32)> {
        let taken = self.slots.iter().filter(|&&slot| slot as u32 != VACANT);
        taken.map(|&slot| (slot as u32, value_if_stored(slot, slot as u32)))
    }

    /// The stored nodes in rising order, with their values.
    pub fn entries(&self) -> Vec<(u32, f32)> {
        let mut entries: Vec<_> = self.stored().collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        entries
    }
}
