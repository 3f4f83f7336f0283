//! Writing a zip of large files quickly. `docs/development.md` says why the `zip` crate only reads.

use std::io::{self, BufRead, BufReader, Read, Write};

use miniz_oxide::DataFormat;
use miniz_oxide::deflate::CompressionLevel;
use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output};
use rawzip::path::EntryPath;
use rawzip::time::UtcDateTime;
use rawzip::{CompressionMethod, DataDescriptorOutput, ZipArchiveWriter};

pub(crate) struct ZipWriter<W>(ZipArchiveWriter<W>);

impl<W: Write> ZipWriter<W> {
    pub fn new(out: W) -> Self {
        Self(ZipArchiveWriter::new(out))
    }

    pub fn add(&mut self, name: &str, contents: impl Read) -> io::Result<()> {
        // Unix allows these two in a name, and `rawzip` would take them for a drive or a separator.
        let path = if name.contains([':', '\\']) {
            EntryPath::verbatim(name.as_bytes())
        } else {
            EntryPath::conformant(name)
        };
        let now = UtcDateTime::from_unix(jiff::Timestamp::now().as_second());
        let file = self.0.new_file(path).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, _) = file.last_modified(now).start().map_err(io_error)?;
        let sums = deflate(contents, &mut entry)?;
        entry.finish(sums).map(drop).map_err(io_error)
    }

    pub fn finish(self) -> io::Result<()> {
        self.0.finish().map_err(io_error)?.flush()
    }
}

/// Returns the checksum and the length of `contents`.
fn deflate(contents: impl Read, out: &mut impl Write) -> io::Result<DataDescriptorOutput> {
    let mut contents = BufReader::with_capacity(1 << 16, contents);
    let mut compressor =
        CompressorOxide::with_format_and_level(DataFormat::Raw, CompressionLevel::BestSpeed);
    let (mut crc, mut len) = (flate2::Crc::new(), 0);
    loop {
        let bytes = contents.fill_buf()?;
        let flush = if bytes.is_empty() { TDEFLFlush::Finish } else { TDEFLFlush::None };
        let mut written = Ok(());
        let (_, taken) = compress_to_output(&mut compressor, bytes, flush, |deflated| {
            written = out.write_all(deflated);
            written.is_ok()
        });
        written?;
        if bytes.is_empty() {
            return Ok(DataDescriptorOutput::new(crc.sum(), len));
        }
        crc.update(&bytes[..taken]);
        len += taken as u64;
        contents.consume(taken);
    }
}

fn io_error(error: rawzip::Error) -> io::Error {
    match error.into_kind() {
        rawzip::ErrorKind::IO(error) => error,
        other => io::Error::other(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Files of runs and of noise, around the sizes of the compressor's buffers.
    fn random_files(rng: &mut fastrand::Rng) -> Vec<(String, Vec<u8>)> {
        let names = ["level.dat", "New World/région/r.0.0.mca", "à 12:30/back\\slash"];
        let lengths = [rng.usize(..70_000), rng.usize(..300_000), 0];
        let file = |(name, len): (&str, usize)| {
            let mut bytes = vec![0; len];
            for sector in bytes.chunks_mut(4096) {
                let filled = rng.usize(..=sector.len());
                rng.fill(&mut sector[..filled]);
            }
            (name.to_owned(), bytes)
        };
        names.into_iter().zip(lengths).map(file).collect()
    }

    fn write(files: &[(String, Vec<u8>)], out: impl Write) -> io::Result<()> {
        let mut zip = ZipWriter::new(out);
        for (name, bytes) in files {
            zip.add(name, &bytes[..])?;
        }
        zip.finish()
    }

    #[test]
    fn another_reader_gets_every_file_back_and_a_full_disk_is_an_error() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let files = random_files(&mut rng);
            let mut whole = Vec::new();
            write(&files, &mut whole).unwrap();

            let mut zip = zip::ZipArchive::new(io::Cursor::new(&whole)).unwrap();
            for (name, bytes) in &files {
                let mut read = Vec::new();
                zip.by_name(name).unwrap().read_to_end(&mut read).unwrap();
                assert!(read == *bytes, "seed {seed}: {name}");
            }
            for room in [0, rng.usize(..whole.len()), whole.len() - 1] {
                let error = write(&files, &mut vec![0; room][..]).unwrap_err();
                assert_eq!(error.kind(), io::ErrorKind::WriteZero, "seed {seed}: {room} bytes");
            }
        }
    }
}
