//! Chunk packets, world health and frame structures of modded Minecraft 1.7.10.
//!
//! Only [`CheckedPlan::apply`] and [`undo()`] write to a world, nothing here prints, and no input
//! makes it panic. To leave the command line's dependencies out, turn off the default `cli` feature.
//!
//! # Encode and decode
//!
//! An [`Input`] finds a world's [`Dimension`]s, and a [`ChunkReader`] reads [`Chunk`]s from one. A
//! [`Registry`] runs a [`Profile`]'s handlers, and your own [`ChunkHandler`]s, to make a
//! [`Payload`]. [`PacketWriter`] and [`PacketReader`] frame payloads as packets.
//!
//! ```
//! use chunkpkt::{BlockPos, ChunkPos, ClientWorld, Input, PacketReader, PacketWriter};
//! use chunkpkt::{Registry, Request};
//!
//! let input = Input::open("fixtures/demo")?;
//! let overworld = input.main_dimension()?;
//! let chunk = overworld.reader().read(ChunkPos::new(0, 0))?.ok_or("not generated")?;
//!
//! let registry = Registry::foundation();
//! let payload = registry.encode(&chunk, Request::full(overworld.sky().has_sky));
//! let mut stream = Vec::new();
//! PacketWriter::new(&registry).chunk(&payload, &mut stream)?;
//!
//! let mut client = ClientWorld::default();
//! for packet in PacketReader::new(&registry, &stream[..]) {
//!     client.apply(&registry, &packet?)?;
//! }
//! let received = client.chunk(chunk.pos()).ok_or("not loaded")?;
//! let pos = BlockPos::new(4, 70, 4);
//! assert_eq!(received.block(pos), chunk.block(pos));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Audit
//!
//! [`audit()`] round-trips every chunk, and returns each handler's [`Usage`] and the [`Finding`]s.
//!
//! ```
//! use chunkpkt::{Code, Input, Registry, Workers, audit};
//!
//! let input = Input::open("fixtures/demo")?;
//! let report = audit(&input, &Registry::foundation(), &Workers::default());
//!
//! assert!(!report.has_errors());
//! assert!(report.usage.handlers.iter().all(|handler| handler.peak_bytes <= handler.budget_bytes));
//! assert!(report.findings.iter().any(|finding| finding.code == Code::SkylightAsymmetry));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Check a world's health
//!
//! [`doctor()`] says what the game would do with a world. Its [`Diagnosis`] has a verdict in one
//! sentence, and each finding has its [`Effect`] on the server.
//!
//! ```
//! use chunkpkt::{Effect, Input, Workers, doctor};
//!
//! let diagnosis = doctor(&Input::open("fixtures/sick/world")?, &Workers::default());
//!
//! assert!(!diagnosis.is_all_clear());
//! assert!(diagnosis.verdict().starts_with("The server will not start"));
//! assert_eq!(diagnosis.findings[0].effect(), Some(Effect::NoStart));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Mend a world
//!
//! An [`Adviser`] gives each finding its [`Remedy`]. [`repair()`] turns that into a
//! [`CheckedPlan`], whose [`Action`]s say what each loses. A [`WorldLock`] keeps games and other
//! repairs away while the plan is made and applied, and [`undo()`] takes it back.
//!
//! ```
//! use chunkpkt::{Adviser, Backups, Code, Input, UndoOptions, Workers, WorldLock, WriteOptions};
//! use chunkpkt::{doctor, repair, undo};
//! # let server = tempfile::tempdir()?;
//! # let world = server.path().join("world");
//! # std::fs::create_dir_all(world.join("region"))?;
//! # std::fs::copy("fixtures/sick/world/region/r.0.0.mca", world.join("region/r.0.0.mca"))?;
//!
//! let (mut input, workers) = (Input::open(&world)?, Workers::default());
//! let diagnosis = doctor(&input, &workers);
//! let pile = diagnosis.findings.iter().find(|it| it.code == Code::EntityPileup).ok_or("none")?;
//! let remedy = Adviser::new(&input, &Backups::default()).remedy(pile).ok_or("no remedy")?;
//!
//! let mut lock = WorldLock::acquire(&mut input, WriteOptions::default())?;
//! let plan = repair(&input, &remedy.options, &workers)?;
//! assert!(plan.actions().iter().any(|action| action.loses().entities >= 500));
//! assert!(plan.remaining().findings.iter().all(|it| it.code != Code::EntityPileup));
//! let undo_file = plan.apply(&mut lock)?.ok_or("nothing to change")?;
//! drop(lock);
//!
//! undo(&undo_file, UndoOptions::default())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Scan every chunk
//!
//! [`find()`] searches for blocks, entities, items and players by name. For any other question,
//! [`Input::scan`] runs your own code on each chunk, on all cores and in bounded memory, and gives
//! you the results in a fixed order. Damage does not stop it, and comes back as findings.
//!
//! ```
//! use chunkpkt::{Input, Workers};
//!
//! let mut sections = 0;
//! let findings = Input::open("fixtures/demo")?.scan(
//!     &Workers::default(),
//!     |_dimension, chunk| Ok::<_, std::io::Error>(chunk.sections().count()),
//!     |in_chunk| Ok(sections += in_chunk),
//! )?;
//! assert!(sections > 0 && findings.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Test your own handlers
//!
//! [`Golden`] records what a registry writes for a world, and checks that later. A [`Stream`] is
//! what a server really sent, from a file of packets or a capture; [`Stream::verify`] compares that
//! with the save.
//!
//! # Resolve a frame structure
//!
//! A [`Search`] applies [`StickRules`] to any [`Blocks`]: a save, or a map in memory.
//!
//! ```
//! use chunkpkt::{BlockPos, Input, LatchConfig, Search, StickRules, Verdict, WorldBlocks};
//!
//! let input = Input::open("fixtures/demo")?;
//! let overworld = input.main_dimension()?;
//! let rules = StickRules::new(overworld.block_names(), &LatchConfig::discover(overworld)?);
//! let blocks = WorldBlocks::new(overworld);
//!
//! let attempt = Search::new(&blocks, &rules).motor(BlockPos::new(4, 70, 4))?;
//! assert_eq!(attempt.verdict, Verdict::Blocked);
//! assert_eq!(attempt.obstacles[0].pos, BlockPos::new(8, 71, 5));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each of these uses only the ones before it.
mod support;

mod nbt;

mod chunk;

mod finding;

mod store;

mod region;

mod world;

mod payload;

mod protocol;

mod capture;

mod frame;

mod jobs;

#[cfg(feature = "cli")]
pub mod cli;

pub use capture::{Stream, StreamOptions};
pub use chunk::{
    Block, BlockFacts, BlockId, BlockNames, BlockPos, Chunk, ChunkPos, EditError, Layout, Loss,
    Losses, Plane, Section, SectionMask,
};
pub use finding::{Code, Effect, Finding, Level, Place};
pub use frame::{
    Blocks, Evidence, Faces, FrameRule, FrameRuleError, Front, Grab, Interaction, LatchConfig,
    LightSurvey, Member, MotorRun, Move, Overlay, Rule, Run, RunEvent, Schematic, SchematicError,
    Search, SearchError, Side, Sides, Solidity, StickRules, Structure, Tile, Verdict, WorldBlocks,
};
pub use jobs::repair::write::{
    UndoOptions, Undone, UndoneFile, WorldLock, WriteError, WriteNotice, WriteOptions, undo,
};
pub use jobs::repair::{
    Action, Adviser, Allowed, CheckedPlan, LostContents, Remedy, RepairError, RepairOptions,
    RequestError, Unannounced, repair,
};
pub use jobs::{
    Audit, Backups, ChunkAt, CrashReport, Diagnosis, DimensionUsage, Found, Golden, GoldenCheck,
    HandlerUsage, JobError, Match, Mismatch, MismatchKind, Query, Recording, RegistryChange, Total,
    Usage, Verification, audit, doctor, doctor_with_backups, explain_crash, find,
};
pub use nbt::{Compound, DeserializeError, NbtError};
pub use payload::{
    BlockChange, BlockDeclaration, BlockHandler, ChunkHandler, Declaration, DecodeError,
    DecodeErrorKind, EncodeError, Header, Outgoing, Payload, Profile, Reader, Registry,
    RegistryError, Request, Scope,
};
pub use protocol::{
    ClientWorld, Connection, Packet, PacketReader, PacketWriter, StreamError, StreamErrorKind,
};
pub use region::ChunkError;
pub use support::{FileError, Workers};
pub use world::{ChunkReader, Dimension, Input, InputError, Sky, SkyReason};
