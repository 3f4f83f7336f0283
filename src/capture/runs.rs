//! Dividing a server's bytes, which may have holes, into runs of whole frames.
//!
//! If a hole ends inside the frame that it began in, that frame's length says where to go on.
//! Otherwise the next frame has to be searched for.

use std::io::{self, Write};

use crate::protocol::{FrameSearch, MAX_LENGTH_BYTES, find_frames, frame_size};

const MAX_RUNS: usize = 100_000;

/// Frames that follow each other.
#[derive(Clone, Copy, Debug)]
pub(super) struct FrameRun {
    /// Where it starts in all that the server sent.
    pub offset: u64,
    /// Where it starts in the file.
    pub position: u64,
    pub bytes: u64,
}

impl FrameRun {
    pub fn end(&self) -> u64 {
        self.offset + self.bytes
    }
}

pub(super) struct RunWriter<W> {
    out: W,
    written_bytes: u64,
    /// The offset after the last byte that was pushed.
    end: u64,
    state: State,
    runs: Vec<FrameRun>,
}

enum State {
    Following(Walk),
    /// The next frame starts at this offset.
    Skipping(u64),
    /// The latest bytes, in which a frame may yet turn out to start.
    Searching(Vec<u8>),
}

/// Steps from frame to frame by their lengths.
struct Walk {
    /// As far as its frames are whole.
    run: FrameRun,
    /// The offset of the first frame whose length is not known.
    next: u64,
    /// What has come of that length.
    length: Vec<u8>,
    /// A length was impossible. What follows stays in the run, so that its reader reports it.
    is_broken: bool,
}

impl<W: Write> RunWriter<W> {
    /// Unless the capture `is_late`, a frame starts at offset 0.
    pub fn new(out: W, is_late: bool) -> Self {
        let state = if is_late { State::Searching(Vec::new()) } else { State::Skipping(0) };
        Self { out, written_bytes: 0, end: 0, state, runs: Vec::new() }
    }

    /// Offsets must ascend.
    pub fn push(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        if offset > self.end {
            let next = self.end_run()?.filter(|&next| next >= offset);
            self.state = next.map_or(State::Searching(Vec::new()), State::Skipping);
        }
        self.end = offset + bytes.len() as u64;
        match &mut self.state {
            State::Following(_) => self.follow(bytes),
            &mut State::Skipping(next) if next < self.end => {
                self.start_run(&bytes[(next - offset) as usize..])
            }
            State::Skipping(_) => Ok(()),
            State::Searching(latest) => {
                latest.extend_from_slice(bytes);
                self.search(false)
            }
        }
    }

    pub fn finish(mut self) -> io::Result<Vec<FrameRun>> {
        self.end_run()?;
        self.out.flush().map(|()| self.runs)
    }

    fn search(&mut self, is_all: bool) -> io::Result<()> {
        let State::Searching(latest) = &mut self.state else { return Ok(()) };
        match find_frames(latest, is_all) {
            FrameSearch::Found(start) => {
                let found = latest.split_off(start);
                self.start_run(&found)
            }
            FrameSearch::NotBefore(start) => {
                latest.drain(..start);
                Ok(())
            }
        }
    }

    /// `bytes` are the last that were pushed, from the start of a frame on.
    fn start_run(&mut self, bytes: &[u8]) -> io::Result<()> {
        let offset = self.end - bytes.len() as u64;
        let run = FrameRun { offset, position: self.written_bytes, bytes: 0 };
        self.state =
            State::Following(Walk { run, next: offset, length: Vec::new(), is_broken: false });
        self.follow(bytes)
    }

    fn follow(&mut self, bytes: &[u8]) -> io::Result<()> {
        if let State::Following(walk) = &mut self.state {
            walk.advance(bytes, self.end);
        }
        self.written_bytes += bytes.len() as u64;
        self.out.write_all(bytes)
    }

    /// Returns where the next frame starts, if that is known.
    fn end_run(&mut self) -> io::Result<Option<u64>> {
        self.search(true)?;
        let walk = match &self.state {
            State::Following(walk) => walk,
            State::Skipping(next) => return Ok(Some(*next)),
            State::Searching(_) => return Ok(None),
        };
        if walk.run.bytes > 0 {
            self.runs.push(walk.run);
        }
        if self.runs.len() > MAX_RUNS {
            let cause = "its connection has more than the limit of 100,000 holes";
            return Err(io::Error::other(cause));
        }
        Ok(Some(walk.next))
    }
}

impl Walk {
    /// `end` is the offset after `bytes`.
    fn advance(&mut self, bytes: &[u8], end: u64) {
        while self.next <= end && !self.is_broken {
            self.run.bytes = self.next - self.run.offset;
            let unread = (end - self.next) as usize - self.length.len();
            self.length.extend(bytes[bytes.len() - unread..].iter().take(MAX_LENGTH_BYTES));
            match frame_size(&self.length) {
                Ok(Some(size)) => self.next += size.total() as u64,
                Ok(None) => return,
                Err(_) => self.is_broken = true,
            }
            self.length.clear();
        }
        if self.is_broken {
            self.run.bytes = end - self.run.offset;
        }
    }
}
