//! Decoding the blocks ahead of a chain on other threads, on the guess that no marker is false.

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::ops::Range;

use super::marker;
use super::unpack::{MAX_BLOCK_BITS, Unpacker, likely_end};
use super::window::Window;
use crate::workers::{JOBS_PER_THREAD, Job, Pending, Workers};

struct Guess {
    window: Window,
    bits: Range<u64>,
    text: Vec<u8>,
    sound: bool,
}

impl Job for Guess {
    type Tools = Unpacker;

    fn run(&mut self, unpacker: &mut Unpacker) {
        self.sound = unpacker.unpack(&self.window, self.bits.clone(), &mut self.text);
    }
}

pub(super) struct Ahead {
    workers: Workers<Guess>,
    /// By first bit.
    guesses: VecDeque<(u64, Pending<Guess>)>,
    max_guesses: usize,
    /// The first marker that has not been looked at.
    next_marker: u64,
    /// No block is guessed from this bit on.
    end: u64,
    spare: Vec<u8>,
}

impl Ahead {
    pub(super) fn new(threads: usize, end: u64) -> Self {
        Self {
            workers: Workers::new(threads),
            guesses: VecDeque::new(),
            max_guesses: threads.saturating_mul(JOBS_PER_THREAD),
            next_marker: 0,
            end,
            spare: Vec::new(),
        }
    }

    /// Appends the text of the block at bit `start` and gives its end, if the guess was right.
    pub(super) fn take(
        &mut self,
        window: &mut Window,
        src: &mut dyn BufRead,
        start: u64,
        out: &mut Vec<u8>,
    ) -> io::Result<Option<u64>> {
        self.guesses.retain(|&(at, _)| at >= start);
        self.guess_from(window, src, start)?;
        let Some((_, pending)) = self.guesses.pop_front_if(|(at, _)| *at == start) else {
            return Ok(None);
        };
        let guess = pending.wait()?;
        out.extend_from_slice(&guess.text);
        self.spare = guess.text;
        self.spare.clear();
        Ok(guess.sound.then_some(guess.bits.end))
    }

    fn guess_from(
        &mut self,
        window: &mut Window,
        src: &mut dyn BufRead,
        start: u64,
    ) -> io::Result<()> {
        self.next_marker = self.next_marker.max(start);
        // A long run of empty streams must not fill the window.
        let horizon = start.saturating_add(MAX_BLOCK_BITS.saturating_mul(self.max_guesses as u64));
        while self.guesses.len() < self.max_guesses
            && self.next_marker < self.end.min(horizon)
            && let Some(end) = likely_end(window, src, self.next_marker)?
        {
            let at = std::mem::replace(&mut self.next_marker, end);
            if window.bits(at, marker::BITS) == marker::BLOCK {
                let text = std::mem::take(&mut self.spare);
                let guess =
                    Guess { window: window.excerpt(at..end), bits: at..end, text, sound: false };
                self.guesses.push_back((at, self.workers.submit(guess)?));
            }
        }
        Ok(())
    }
}
