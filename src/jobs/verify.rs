//! A stream checked against the world that it should show.

use super::diff::{Diff, Mode, Operand, dimension_for, run};
use super::replay::{Keep, Replay};
use super::{JobError, Usage};
use crate::capture::Stream;
use crate::finding::{self, Code, Finding, Level, Place, Places};
use crate::payload::Registry;
use crate::protocol::Connection;
use crate::support::Workers;
use crate::world::Input;

/// What [`Stream::verify`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// How many chunks were compared; at least one.
    pub chunks: u64,
    /// How many of them are as the world has them.
    pub equal: u64,
    /// What each handler sent, with the handlers that the registry lacks after its own.
    pub usage: Usage,
    /// Who played, where and with which mods.
    pub connection: Connection,
    /// The damaged packets, the gaps and the chunks that differ, worst first.
    pub findings: Vec<Finding>,
}

impl Verification {
    /// Whether any finding is an error. A chunk that differs is one.
    pub fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.level == Level::Error)
    }
}

impl Stream {
    /// Checks what this stream leaves on a client against `world`, in the dimension that the stream
    /// ends in unless one was [selected](Input::select_dimension).
    ///
    /// It fails if no chunk or block can be compared, or if another profile fits far better.
    ///
    /// ```
    /// use chunkpkt::{ChunkPos, Input, PacketWriter, Registry, Request};
    /// use chunkpkt::{Stream, StreamOptions, Workers};
    ///
    /// let (world, registry) = (Input::open("fixtures/demo")?, Registry::foundation());
    /// let chunk = world.main_dimension()?.reader().read(ChunkPos::new(0, 0))?.ok_or("absent")?;
    /// let mut sent = Vec::new();
    /// let payload = registry.encode(&chunk, Request::full(true));
    /// PacketWriter::new(&registry).chunk(&payload, &mut sent)?;
    ///
    /// let stream = Stream::from_reader("sent", &sent[..], &StreamOptions::default())?;
    /// let verified = stream.verify(&world, &registry, &Workers::default())?;
    /// assert_eq!((verified.equal, verified.has_errors()), (1, false));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn verify(
        &self,
        world: &Input,
        registry: &Registry,
        workers: &Workers,
    ) -> Result<Verification, JobError> {
        self.check_settings(registry).map_err(|wrong| self.error(wrong))?;
        let replay = Replay::new(self, registry, workers, Keep::Contents)?;
        let Verified { diff, .. } = verify(world, &replay, workers)?;
        let mut findings = [replay.findings, diff.findings].concat();
        finding::sort(&mut findings);
        if diff.chunks == 0 {
            let first = findings.iter().flat_map(|finding| &finding.places).next();
            let cause = first.map_or(String::new(), |place| format!("; {place}"));
            return Err(self.error(format_args!("{NOTHING_VERIFIED}{cause}")).into());
        }
        let (usage, connection) = (replay.usage, replay.connection);
        Ok(Verification { chunks: diff.chunks, equal: diff.equal, usage, connection, findings })
    }
}

pub(crate) const NOTHING_VERIFIED: &str =
    "nothing was verified: at the end of the stream, the client has no chunk or block to compare";

#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) struct Verified<'a> {
    /// The name of the one that the stream was compared with.
    pub dimension: &'a str,
    pub diff: Diff,
}

/// Checks what a stream leaves on the client against the world that it should show.
pub(crate) fn verify<'a>(
    world: &'a Input,
    stream: &Replay,
    workers: &Workers,
) -> Result<Verified<'a>, JobError> {
    let mut diff = run(
        [Operand::World(world), Operand::Stream(stream)],
        &stream.without_unsent_handlers(stream.registry.clone()),
        workers,
        Mode::Verify,
        world.only.as_ref(),
        workers.most_places,
    )?;
    let mut places = Places::new(workers.most_places);
    for chunk in &diff.differences {
        let (dimension, block) =
            (Some(chunk.dimension.clone()), chunk.cells.first().map(|it| it.pos));
        let place = Place { dimension, chunk: Some(chunk.pos), block, ..Place::default() };
        places.add(|| place.with_detail(chunk.summary()));
    }
    places.count = diff.differing();
    if !places.is_empty() {
        let message = "The stream does not give the client the chunk that the world holds.";
        diff.findings.push(Finding::new(Code::RoundTripMismatch, message).at_all(places));
    }
    Ok(Verified { dimension: dimension_for(world, stream)?.name(), diff })
}
