//! A zip as a store. A member is inflated into memory while something reads it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use jiff::civil::DateTime;
use lru::LruCache;
use positioned_io::SizeCursor;
use rustc_hash::FxHashMap;
use zip::ZipArchive;
use zip::result::ZipError;

use super::{Cacheable, Cached, Listed, Node, OpenFile, Recent, Store, StorePath, is_access_error};
use crate::support::lock;

const MAX_MEMBER_BYTES: u64 = 256 << 20;
const MAX_FOLDER_DEPTH: usize = 64;
/// Members that were read last are kept up to this size, for jobs that come back to them.
const CACHE_BYTES: usize = 16 << 20;

/// What the zips of one job keep in memory and open. It bounds both, however many they are.
#[derive(Clone, Default)]
pub(crate) struct ZipCache {
    directories: Arc<Recent<Directory>>,
    members: Arc<Mutex<RecentMembers>>,
}

pub(super) struct Zip {
    file: StorePath,
    directory: Cached<Directory>,
    recent_members: Arc<Mutex<RecentMembers>>,
}

/// An open zip, and the list of its members.
struct Directory {
    top: Member,
    member_count: usize,
    reader: Mutex<Reader>,
}

impl Cacheable for Directory {
    /// In members, each of which takes some hundred bytes.
    const BUDGET: usize = 64_000;

    /// A small zip counts for more than its size, so that at most 64 files stay open.
    fn cost(&self) -> usize {
        self.member_count.max(1000)
    }
}

enum Member {
    Folder(BTreeMap<OsString, Member>),
    File { index: usize, size_bytes: u64 },
    Link,
}

struct Reader {
    archive: ZipArchive<BufReader<SizeCursor<OpenFile>>>,
    /// Threads that read one member share its bytes.
    in_use: FxHashMap<usize, Weak<Vec<u8>>>,
}

struct RecentMembers {
    by_path: LruCache<PathBuf, Arc<Vec<u8>>>,
    total_bytes: usize,
}

impl Zip {
    pub fn new(file: StorePath, cache: &ZipCache) -> io::Result<Self> {
        let directory = Cached::new(&cache.directories);
        let zip = Self { file, directory, recent_members: Arc::clone(&cache.members) };
        zip.directory()?;
        Ok(zip)
    }

    fn directory(&self) -> io::Result<Arc<Directory>> {
        self.directory.get_or_read(|| Directory::read(&self.file))
    }

    fn member<'d>(&self, directory: &'d Directory, path: &Path) -> io::Result<&'d Member> {
        let inner = path.strip_prefix(self.file.path()).ok();
        let found = inner.and_then(|inner| {
            inner.iter().try_fold(&directory.top, |member, step| match member {
                Member::Folder(children) => children.get(step),
                Member::File { .. } | Member::Link => None,
            })
        });
        found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "the zip has no such member"))
    }
}

impl Directory {
    fn read(file: &StorePath) -> io::Result<Self> {
        let damaged =
            |cause| io::Error::other(format!("a zip that is damaged or cut short ({cause})"));
        let archive =
            ZipArchive::new(BufReader::new(file.open()?.into_reader())).map_err(damaged)?;
        let mut top = Member::Folder(BTreeMap::new());
        for index in 0..archive.len() {
            let entry = archive.by_index_data(index).map_err(damaged)?;
            // macOS and Info-ZIP write UTF-8 without saying so.
            let name = match str::from_utf8(entry.name_raw()) {
                Ok(name) => name.into(),
                Err(_) => entry.name().map_err(damaged)?,
            };
            let steps: Vec<_> =
                name.split(['/', '\\']).filter(|step| !matches!(*step, "" | "." | "..")).collect();
            if steps.len() > MAX_FOLDER_DEPTH {
                let cause = format!("its folders nest deeper than the limit of {MAX_FOLDER_DEPTH}");
                return Err(io::Error::other(cause));
            }
            if steps.iter().any(|step| is_sidecar(step)) {
                continue;
            }
            let is_folder = name.ends_with(['/', '\\']);
            let place = steps.into_iter().fold(&mut top, Member::child);
            if !is_folder && !place.has_children() {
                *place = if entry.is_symlink() {
                    Member::Link
                } else {
                    Member::File { index, size_bytes: entry.size() }
                };
            }
        }
        let member_count = archive.len();
        let reader = Mutex::new(Reader { archive, in_use: FxHashMap::default() });
        Ok(Self { top, member_count, reader })
    }
}

fn unfollowed_link() -> io::Error {
    io::Error::other("it is a link, and links in a zip are not followed")
}

/// What macOS and Windows add beside the real files.
fn is_sidecar(name: &str) -> bool {
    name.starts_with("._") || matches!(name, "__MACOSX" | ".DS_Store" | "Thumbs.db" | "desktop.ini")
}

impl Member {
    /// Some tools write a folder as an empty file, so a member with children is always a folder.
    fn child(&mut self, name: &str) -> &mut Self {
        match self {
            Self::Folder(children) => {
                children.entry(name.into()).or_insert(Self::Folder(BTreeMap::new()))
            }
            Self::File { .. } | Self::Link => {
                *self = Self::Folder(BTreeMap::new());
                self.child(name)
            }
        }
    }

    fn has_children(&self) -> bool {
        matches!(self, Self::Folder(children) if !children.is_empty())
    }
}

impl Store for Zip {
    fn node(&self, path: &Path) -> io::Result<Node> {
        let directory = self.directory()?;
        Ok(match *self.member(&directory, path)? {
            Member::Folder(_) => Node::Folder,
            Member::File { size_bytes, .. } => Node::File { size_bytes },
            // `server.jar` is often a link, and no loss. `DIM-1` may stand for a whole dimension.
            Member::Link if path.extension().is_some() => Node::Special,
            Member::Link => return Err(unfollowed_link()),
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Listed>> {
        let directory = self.directory()?;
        let Member::Folder(children) = self.member(&directory, folder)? else {
            return Err(io::ErrorKind::NotADirectory.into());
        };
        let listed = children.iter().map(|(name, member)| Listed {
            name: name.clone(),
            is_plain_file: matches!(member, Member::File { .. }),
        });
        Ok(listed.collect())
    }

    fn open(&self, file: &Path) -> io::Result<OpenFile> {
        let directory = self.directory()?;
        match *self.member(&directory, file)? {
            Member::Folder(_) => Err(io::ErrorKind::IsADirectory.into()),
            Member::Link => Err(unfollowed_link()),
            Member::File { size_bytes, .. } if size_bytes > MAX_MEMBER_BYTES => {
                let cause = "it is larger than the limit of 256 MiB for a member of a zip; unpack \
                             it first";
                Err(io::Error::new(io::ErrorKind::Unsupported, cause))
            }
            Member::File { index, size_bytes } => {
                if let Some(bytes) = lock(&self.recent_members).find_or_make_room(file, size_bytes)
                {
                    return Ok(OpenFile(bytes));
                }
                let bytes = lock(&directory.reader).share(index, size_bytes)?;
                lock(&self.recent_members).keep(file, &bytes);
                Ok(OpenFile(bytes))
            }
        }
    }

    fn modified(&self, file: &Path) -> Option<DateTime> {
        let directory = self.directory().ok()?;
        let Member::File { index, .. } = *self.member(&directory, file).ok()? else { return None };
        let at = lock(&directory.reader).archive.by_index_data(index).ok()?.last_modified()?;
        let [month, day, hour, minute] =
            [at.month(), at.day(), at.hour(), at.minute()].map(u8::cast_signed);
        DateTime::new(at.year().cast_signed(), month, day, hour, minute, 0, 0).ok()
    }

    fn zip_file(&self) -> Option<&StorePath> {
        Some(&self.file)
    }

    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// `DIM-1.zip` stands for the folder that it would unpack to.
    fn name(&self, path: &Path) -> String {
        let name = match path.strip_prefix(self.file.path()) {
            Ok(inner) => inner.file_name().or(path.file_stem()),
            Err(_) => None,
        };
        name.unwrap_or_default().to_string_lossy().into()
    }
}

impl Default for RecentMembers {
    fn default() -> Self {
        Self { by_path: LruCache::unbounded(), total_bytes: 0 }
    }
}

impl RecentMembers {
    fn find_or_make_room(&mut self, member: &Path, size_bytes: u64) -> Option<Arc<Vec<u8>>> {
        if let Some(bytes) = self.by_path.get(member) {
            return Some(Arc::clone(bytes));
        }
        while self.total_bytes + size_bytes as usize > CACHE_BYTES
            && let Some((_, oldest)) = self.by_path.pop_lru()
        {
            self.total_bytes -= oldest.len();
        }
        None
    }

    fn keep(&mut self, member: &Path, bytes: &Arc<Vec<u8>>) {
        if self.by_path.put(member.to_owned(), Arc::clone(bytes)).is_none() {
            self.total_bytes += bytes.len();
        }
    }
}

impl Reader {
    fn share(&mut self, index: usize, size_bytes: u64) -> io::Result<Arc<Vec<u8>>> {
        if let Some(bytes) = self.in_use.get(&index).and_then(Weak::upgrade) {
            return Ok(bytes);
        }
        let bytes = Arc::new(self.inflate(index, size_bytes).map_err(|cause| {
            let kind = if is_access_error(&cause) { cause.kind() } else { io::ErrorKind::Other };
            io::Error::new(kind, format!("it cannot be read from its zip: {cause}"))
        })?);
        self.in_use.insert(index, Arc::downgrade(&bytes));
        Ok(bytes)
    }

    fn inflate(&mut self, index: usize, size_bytes: u64) -> io::Result<Vec<u8>> {
        // Asking for a byte more reaches the end, where the checksum is compared.
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size_bytes as usize + 1)?;
        let member = self.archive.by_index(index).map_err(|error| match error {
            ZipError::UnsupportedArchive(_)
            | ZipError::CompressionMethodNotSupported(_)
            | ZipError::InvalidPassword => {
                io::Error::new(io::ErrorKind::Unsupported, format!("{error}; unpack it first"))
            }
            other => other.into(),
        })?;
        member.take(size_bytes + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != size_bytes {
            return Err(io::Error::other("its size is not the one that the zip lists"));
        }
        Ok(bytes)
    }
}
