//! One JSON object a record, checked from end to end.
//!
//! A first pass finds the quotes a block at a time. The second follows the grammar, and so steps
//! over each string without looking into it.

use fearless_simd::Simd;

use super::scan::{BLOCK, Marks, Text, between};
use crate::escape::{json_escape, unescape_json};
use crate::span::Span;

/// A record that nests deeper is invalid.
const MAX_DEPTH: u32 = 256;

/// Marks the quotes that open and close strings. Returns whether there is any escape, or `None`
/// if one is invalid or a string holds a control character.
#[inline(always)]
pub(super) fn mark_quotes<S: Simd>(text: Text<'_, S>, marks: &mut Marks) -> Option<bool> {
    marks.clear();
    let (mut at, mut has_escapes, mut starts_escaped) = (0, false, 0);
    while at < text.bytes.len() {
        let block = text.block(at);
        let mut escaped = std::mem::take(&mut starts_escaped);
        let mut backslashes = block.equal(b'\\') & !escaped;
        while backslashes != 0 {
            let index = backslashes.trailing_zeros();
            json_escape(&text.bytes[at + index as usize..])?;
            has_escapes = true;
            escaped |= 2 << index;
            starts_escaped = u64::from(index == 63);
            backslashes &= !(3 << index);
        }
        let (quotes, controls) = (block.equal(b'"') & !escaped, block.below(b' '));
        if controls != 0 && controls & between(quotes, marks.len() % 2 == 1) != 0 {
            return None;
        }
        marks.push::<8>(at, quotes);
        at += BLOCK;
    }
    Some(has_escapes)
}

/// The wanted paths, as a graph whose edges are keys. A key may itself hold dots, so there can be
/// several ways to one node; the one of fewest keys wins, and then the first.
#[derive(Debug, Clone)]
pub(super) struct Paths {
    /// The record's own object comes first.
    nodes: Vec<Node>,
    /// How deep each slot's value was found.
    depths: Vec<u32>,
}

#[derive(Debug, Clone, Default)]
struct Node {
    slot: Option<usize>,
    edges: Vec<(String, usize)>,
    /// A bit for the length of each edge's key, modulo 64, which rules out most keys at once.
    lengths: u64,
}

impl Paths {
    pub(super) fn new(paths: &[&str]) -> Paths {
        let mut nodes = vec![Node::default()];
        for (slot, path) in paths.iter().enumerate() {
            // Each node passed so far, with where the rest of the path starts.
            let mut passed = vec![(0, 0)];
            for end in path.match_indices('.').map(|(dot, _)| dot).chain([path.len()]) {
                let known = nodes[0].edges.iter().find(|(key, _)| *key == path[..end]);
                let target = known.map_or(nodes.len(), |&(_, target)| target);
                if target == nodes.len() {
                    nodes.push(Node::default());
                    for &(from, start) in &passed {
                        nodes[from].edges.push((path[start..end].to_owned(), target));
                        nodes[from].lengths |= 1 << ((end - start) % 64);
                    }
                }
                passed.push((target, end + 1));
                if end == path.len() {
                    nodes[target].slot = Some(slot);
                }
            }
        }
        Paths { nodes, depths: vec![0; paths.len()] }
    }

    pub(super) fn read(
        &mut self,
        record: &[u8],
        quotes: &[u32],
        has_escapes: bool,
        spans: &mut [Span],
        scratch: &mut Vec<u8>,
    ) -> bool {
        spans.fill(Span::ABSENT);
        let Paths { nodes, depths } = self;
        let mut walk = Walk { record, has_escapes, nodes, depths, spans, scratch };
        let strings = quotes.as_chunks().0;
        let object = expect(record, 0, b'{')
            .and_then(|at| walk.object(Cursor { at, strings }, nodes.first(), 1));
        object.is_some_and(|end| skip_space(record, end.at) == record.len())
    }
}

struct Walk<'a> {
    record: &'a [u8],
    has_escapes: bool,
    nodes: &'a [Node],
    depths: &'a mut [u32],
    spans: &'a mut [Span],
    scratch: &'a mut Vec<u8>,
}

/// A place in the record, and the quotes of the strings from there on.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    at: usize,
    strings: &'a [[u32; 2]],
}

impl<'a> Cursor<'a> {
    /// Moves past the next string, and returns the span within its quotes.
    #[inline(always)]
    fn string(&mut self) -> Option<Span> {
        let ([open, close], rest) = self.strings.split_first()?;
        *self = Cursor { at: *close as usize + 1, strings: rest };
        Some(Span::new(*open as usize + 1, *close as usize))
    }
}

impl<'a> Walk<'a> {
    /// Follows an object from just after its brace.
    fn object(
        &mut self,
        mut cursor: Cursor<'a>,
        node: Option<&'a Node>,
        depth: u32,
    ) -> Option<Cursor<'a>> {
        let record = self.record;
        if let Some(at) = expect(record, cursor.at, b'}') {
            return Some(Cursor { at, ..cursor });
        }
        let lengths = node.map_or(0, |node| if self.has_escapes { u64::MAX } else { node.lengths });
        loop {
            expect(record, cursor.at, b'"')?;
            let key = cursor.string()?;
            cursor.at = expect(record, cursor.at, b':')?;
            cursor = if lengths >> ((key.end - key.start) % 64) & 1 == 1
                && let Some(child) = self.child(node?, &record[key.start..key.end])
            {
                self.wanted_value(cursor, child, depth)?
            } else {
                self.value(cursor, None, depth)?
            };
            match expect(record, cursor.at, b',') {
                Some(at) => cursor.at = at,
                None => return Some(Cursor { at: expect(record, cursor.at, b'}')?, ..cursor }),
            }
        }
    }

    /// Follows an array from just after its bracket. Its keys are 0, 1 and so on.
    fn array(
        &mut self,
        mut cursor: Cursor<'a>,
        node: Option<&'a Node>,
        depth: u32,
    ) -> Option<Cursor<'a>> {
        if let Some(at) = expect(self.record, cursor.at, b']') {
            return Some(Cursor { at, ..cursor });
        }
        for index in 0u32.. {
            let mut digits = itoa::Buffer::new();
            cursor = match node.and_then(|node| self.child(node, digits.format(index).as_bytes())) {
                Some(child) => self.wanted_value(cursor, child, depth)?,
                None => self.value(cursor, None, depth)?,
            };
            let Some(at) = expect(self.record, cursor.at, b',') else { break };
            cursor.at = at;
        }
        Some(Cursor { at: expect(self.record, cursor.at, b']')?, ..cursor })
    }

    #[inline(always)]
    fn value(
        &mut self,
        mut cursor: Cursor<'a>,
        node: Option<&'a Node>,
        depth: u32,
    ) -> Option<Cursor<'a>> {
        if self.record.get(cursor.at) != Some(&b'"') {
            let at = skip_space(self.record, cursor.at);
            let rest = &self.record[at..];
            cursor.at = at + 1;
            let len = match rest {
                [b'-' | b'0'..=b'9', ..] => number_len(rest)?,
                [b'"', ..] => return cursor.string().and(Some(cursor)),
                [b'{', ..] if depth < MAX_DEPTH => return self.object(cursor, node, depth + 1),
                [b'[', ..] if depth < MAX_DEPTH => return self.array(cursor, node, depth + 1),
                _ if rest.starts_with(b"true") || rest.starts_with(b"null") => 4,
                _ if rest.starts_with(b"false") => 5,
                _ => return None,
            };
            return Some(Cursor { at: at + len, ..cursor });
        }
        cursor.string()?;
        Some(cursor)
    }

    #[inline(always)]
    fn wanted_value(
        &mut self,
        cursor: Cursor<'a>,
        node: &'a Node,
        depth: u32,
    ) -> Option<Cursor<'a>> {
        let after = self.value(cursor, Some(node), depth)?;
        if let Some(slot) = node.slot
            && (self.spans[slot] == Span::ABSENT || depth < self.depths[slot])
        {
            let start = skip_space(self.record, cursor.at);
            self.depths[slot] = depth;
            self.spans[slot] = match &self.record[start..after.at] {
                [b'"', inner @ .., _] if self.has_escapes && inner.contains(&b'\\') => {
                    Span::written(self.scratch, |out| unescape_json(inner, out))
                }
                [b'"', ..] => Span::new(start + 1, after.at - 1),
                [b'n', ..] => Span::NULL,
                _ => Span::new(start, after.at),
            };
        }
        Some(after)
    }

    #[inline(always)]
    fn child(&mut self, node: &Node, key: &[u8]) -> Option<&'a Node> {
        let nodes = self.nodes;
        let find = |key: &[u8]| {
            // The first byte settles most comparisons without a call.
            let is_key = |edge: &[u8]| edge.first() == key.first() && edge == key;
            node.edges.iter().find(|(edge, _)| is_key(edge.as_bytes())).map(|&(_, to)| &nodes[to])
        };
        if !(self.has_escapes && key.contains(&b'\\')) {
            return find(key);
        }
        let used = self.scratch.len();
        unescape_json(key, self.scratch);
        let child = find(&self.scratch[used..]);
        self.scratch.truncate(used);
        child
    }
}

#[inline(always)]
fn skip_space(record: &[u8], mut at: usize) -> usize {
    while let Some(b' ' | b'\t' | b'\r' | b'\n') = record.get(at) {
        at += 1;
    }
    at
}

/// The offset after `byte`, if nothing but space lies between `at` and it.
#[inline(always)]
fn expect(record: &[u8], mut at: usize, byte: u8) -> Option<usize> {
    loop {
        match *record.get(at)? {
            found if found == byte => return Some(at + 1),
            b' ' | b'\t' | b'\r' | b'\n' => at += 1,
            _ => return None,
        }
    }
}

#[inline(always)]
fn number_len(text: &[u8]) -> Option<usize> {
    let digits_end = |start: usize| {
        let count = text.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let start = usize::from(text[0] == b'-');
    let mut end = if text.get(start) == Some(&b'0') { start + 1 } else { digits_end(start)? };
    if text.get(end) == Some(&b'.') {
        end = digits_end(end + 1)?;
    }
    match text[end..] {
        [b'e' | b'E', b'+' | b'-', ..] => digits_end(end + 2),
        [b'e' | b'E', ..] => digits_end(end + 1),
        _ => Some(end),
    }
}
