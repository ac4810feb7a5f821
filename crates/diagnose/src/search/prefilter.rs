//! Finds any of thousands of literals, whatever their case, at several gigabytes a second.
//!
//! The vectorised searchers of `aho-corasick` take about a hundred. This one hashes the eight
//! bytes at every fourth position, four positions to an instruction, and looks each hash up in a
//! table. A literal is entered under four overlapping grams, so that wherever it stands, one
//! of them is sampled.

use foldhash::HashMap;
use poolkeeper_model::evidence::Pattern;
use wide::bytemuck::pod_read_unaligned;
use wide::i16x8;

const GRAM: usize = 8;
const STRIDE: usize = 4;
const LANES: usize = 4;
const STEP: usize = STRIDE * LANES;
/// The bytes that one step reads.
const REACH: usize = STEP + GRAM - STRIDE;
const TABLE_SIZE: usize = 1 << 18;
const _: () = assert!(Pattern::LONG_ANCHOR == GRAM + STRIDE - 1);

pub(super) struct Prefilter {
    literals: Vec<&'static str>,
    /// A byte for each hash, since picking out a bit would double the work of a step.
    table: Box<[bool; TABLE_SIZE]>,
    /// Which literals hold a gram, and how far in.
    grams: HashMap<u64, Vec<(usize, usize)>>,
}

impl Prefilter {
    /// Literals shorter than [`Pattern::LONG_ANCHOR`] keep their index and are never found.
    /// Each is entered under those of its grams whose hashes are rarest in the `sample`, so that
    /// the text seldom hits the table by accident.
    pub fn new(literals: Vec<&'static str>, sample: &[u8]) -> Prefilter {
        const SAMPLE_WEIGHT: u16 = 10;
        let hash_of = |gram: &[u8]| hashes(&padded(gram))[0];
        let mut costs = vec![0_u16; TABLE_SIZE];
        for hash in sample.windows(GRAM).map(hash_of) {
            costs[hash] = costs[hash].saturating_add(SAMPLE_WEIGHT);
        }
        let mut table = Box::new([false; TABLE_SIZE]);
        let mut grams = HashMap::<u64, Vec<_>>::default();
        for (index, literal) in literals.iter().map(|literal| literal.as_bytes()).enumerate() {
            let own = Vec::from_iter(literal.windows(GRAM).map(hash_of));
            let cost = |run: &[usize]| run.iter().map(|&hash| u32::from(costs[hash])).sum::<u32>();
            let cheapest = own.windows(STRIDE).enumerate().min_by_key(|&(_, run)| cost(run));
            let Some((first, run)) = cheapest else { continue };
            for (offset, &hash) in (first..).zip(run) {
                table[hash] = true;
                costs[hash] = costs[hash].saturating_add(1);
                let gram = folded(&literal[offset..offset + GRAM]);
                grams.entry(gram).or_default().push((index, offset));
            }
        }
        Prefilter { literals, table, grams }
    }

    /// Calls `found` with each literal's index and start.
    pub fn find(&self, text: &[u8], mut found: impl FnMut(usize, usize)) {
        self.find_until(text, |index, start| {
            found(index, start);
            false
        });
    }

    /// Calls `is_enough` with each literal's index and start, until it returns true.
    #[inline]
    pub fn find_until(&self, text: &[u8], mut is_enough: impl FnMut(usize, usize) -> bool) -> bool {
        let Some(last) = text.len().checked_sub(REACH) else {
            return self.verify_all(text, 0, self.lanes(&padded(text)), &mut is_enough);
        };
        let mut at = 0;
        while let Some(window) = text[at..].first_chunk() {
            let lanes = self.lanes(window);
            if lanes != 0 && self.verify_all(text, at, lanes, &mut is_enough) {
                return true;
            }
            at += STEP;
        }
        // The last step overlaps the one before it, so it leaves out the lanes that were seen.
        let last = last - last % STRIDE;
        let lanes = text[last..].first_chunk().map_or(0, |window| self.lanes(window));
        let unseen = lanes >> ((at - last) / STRIDE);
        unseen != 0 && self.verify_all(text, at, unseen, &mut is_enough)
    }

    /// A bit for each gram that may be a literal's.
    #[inline(always)]
    fn lanes(&self, window: &[u8; REACH]) -> u8 {
        let [a, b, c, d] = hashes(window);
        let hit = |hash: usize| u32::from(self.table[hash]);
        (hit(a) + 2 * hit(b) + 4 * hit(c) + 8 * hit(d)) as u8
    }

    #[inline(never)]
    fn verify_all(
        &self,
        text: &[u8],
        at: usize,
        mut lanes: u8,
        is_enough: &mut impl FnMut(usize, usize) -> bool,
    ) -> bool {
        while lanes != 0 {
            if self.verify(text, at + lanes.trailing_zeros() as usize * STRIDE, is_enough) {
                return true;
            }
            lanes &= lanes - 1;
        }
        false
    }

    fn verify(
        &self,
        text: &[u8],
        at: usize,
        is_enough: &mut impl FnMut(usize, usize) -> bool,
    ) -> bool {
        let holders = text.get(at..at + GRAM).and_then(|gram| self.grams.get(&folded(gram)));
        holders.into_iter().flatten().any(|&(index, offset)| {
            let literal = self.literals[index].as_bytes();
            let Some(start) = at.checked_sub(offset) else { return false };
            let there = text.get(start..start + literal.len());
            let is_alike = |text: &[u8]| folded(&text[..GRAM]) == folded(&literal[..GRAM]);
            there.is_some_and(|text| is_alike(text) && text.eq_ignore_ascii_case(literal))
                && is_enough(index, start)
        })
    }
}

/// The hashes of the grams at 0, 4, 8 and 12.
#[inline(always)]
fn hashes(window: &[u8; REACH]) -> [usize; LANES] {
    const LOWER_CASE: i16x8 = i16x8::splat(0x2020);
    const FIRST_WEIGHTS: i16x8 = weights(30_011, -23_417);
    const SECOND_WEIGHTS: i16x8 = weights(-27_763, 19_379);
    let load = |from: usize| pod_read_unaligned::<i16x8>(&window[from..from + STEP]) | LOWER_CASE;
    let sums = load(0).dot(FIRST_WEIGHTS) + load(STRIDE).dot(SECOND_WEIGHTS);
    let index = |sum: i32| sum as u32 as usize % TABLE_SIZE;
    // An array's `map` is slow in the debug build, which the tests run.
    let [a, b, c, d] = (sums >> 5_u32).to_array();
    [index(a), index(b), index(c), index(d)]
}

const fn weights(a: i16, b: i16) -> i16x8 {
    i16x8::from_array([a, b, a, b, a, b, a, b])
}

/// There must be no more than [`REACH`] bytes.
fn padded(bytes: &[u8]) -> [u8; REACH] {
    let mut window = [0; REACH];
    window[..bytes.len()].copy_from_slice(bytes);
    window
}

/// Sets the bit that makes a letter lower case. `verify` rejects the false matches that this causes
/// for other bytes.
fn folded(gram: &[u8]) -> u64 {
    u64::from_le_bytes(gram.try_into().unwrap_or_default()) | 0x2020_2020_2020_2020
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_may_be_shorter_than_one_step() {
        let prefilter = Prefilter::new(vec!["i/o timeout"], b"");
        for before in 0..12 {
            let text = format!("{}i/o timeout", "-".repeat(before));
            assert!(prefilter.find_until(text.as_bytes(), |_, start| start == before), "{text}");
        }
        assert!(!prefilter.find_until(b"i/o timeou", |_, _| true));
    }

    #[test]
    fn every_literal_is_found_once_at_every_alignment_and_in_any_case() {
        let literals = vec!["no route to host", "i/o timeout", "route to host, again"];
        let prefilter = Prefilter::new(literals.clone(), b"no route");
        for (before, after) in (0..40).flat_map(|before| (0..20).map(move |after| (before, after)))
        {
            let words = "No Route to host, again: I/O TIMEOUT";
            let text = format!("{}{words}{}", "-".repeat(before), "-".repeat(after));
            let mut found = Vec::new();
            prefilter.find(text.as_bytes(), |index, start| found.push((index, start - before)));
            found.sort_unstable();
            assert_eq!(found, [(0, 0), (1, 25), (2, 3)], "{text}");
        }
    }
}
