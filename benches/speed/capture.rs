//! `decode` on a capture, against the same bytes as a bare stream, and against ten times as many.

#[path = "../../fixtures/generator/wire.rs"]
mod wire;

use std::fs;
use std::path::Path;

use super::{Bench, chunkpkt, myself, paired, run, show};

const STREAM: &str = "visit.bin";
const CAPTURE: &str = "visit.pcap";
const TENFOLD: &str = "tenfold.pcap";

impl Bench {
    pub fn capture(&mut self, world: &Path) {
        let folder = self.scratch.path().to_owned();
        let (stream, profile) = (folder.join(STREAM), self.profile.clone());
        chunkpkt(&[
            &"encode",
            &world,
            &"--dim=0",
            &"--packet=bulk",
            &"--profile",
            &profile,
            &"-o",
            &stream,
        ]);
        run(myself().arg("--captures").arg(&folder));
        let decode =
            |name: &str| chunkpkt(&[&"decode", &folder.join(name), &"--profile", &profile]);

        let [bare, captured] = paired(|| decode(STREAM), || decode(CAPTURE));
        show("decode, the overworld as a stream", bare);
        show("decode, the same as a capture", captured);
        self.target("CPU over the stream", captured.cpu / bare.cpu, 1.3);

        let [once, tenfold] = paired(|| decode(CAPTURE), || decode(TENFOLD));
        show("decode, ten times that capture", tenfold);
        self.target("CPU over a tenth the size", tenfold.cpu / once.cpu, 11.0);
        self.target("peak MiB over a tenth the size", tenfold.mib / once.mib, 1.15);
    }
}

/// Puts a login before the stream in `folder`, and writes it as captures in segments of 1,400
/// bytes.
pub fn write(folder: &Path) {
    let chunks = fs::read(folder.join(STREAM)).unwrap();
    let sent = |times| [wire::welcome("Alex"), wire::join(0), chunks.repeat(times)].concat();
    fs::write(folder.join(STREAM), sent(1)).unwrap();
    for (name, times) in [(CAPTURE, 1), (TENFOLD, 10)] {
        let segments = wire::Tcp::default().connection(&wire::hello("Alex"), &sent(times));
        fs::write(folder.join(name), wire::capture(&segments)).unwrap();
    }
}
