//! Streams the files inside compressed files and archives. Nothing is written to disk.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Component, Path, PathBuf};

use zip::result::ZipError;

use crate::packing::Packing;
use crate::{MAX_FILE_BYTES, ReadError, Unread};

/// This many bytes are enough to see a tar header.
const SNIFFED_BYTES: u64 = 512;
/// The limit on the window of an xz stream; zstd's own limit is the same. The decoder's tables come
/// on top.
const MAX_WINDOW_KIB: u32 = 129 << 10;

/// The limits on what one file may unpack to.
#[derive(Debug, Clone, Copy)]
pub struct UnpackLimits {
    /// Layers of compression and archiving: a .tar.gz is two.
    pub depth: usize,
    pub expanded_bytes: u64,
    pub members: u64,
}

impl Default for UnpackLimits {
    fn default() -> Self {
        UnpackLimits { depth: 8, expanded_bytes: 128 << 30, members: 1_000_000 }
    }
}

/// A callback for each plain file. The path is the archive's, followed by the file's own.
pub type Visit<'a> = dyn FnMut(&Path, &mut dyn Read) + 'a;

/// Unpacks one file, and records what it could not read.
#[derive(Default)]
pub struct Unpacker {
    limits: UnpackLimits,
    expanded_bytes: Cell<u64>,
    members: Cell<u64>,
    unread: RefCell<Vec<Unread>>,
}

impl Unpacker {
    pub fn new(limits: UnpackLimits) -> Unpacker {
        Unpacker { limits, ..Unpacker::default() }
    }

    /// A file that is not packed is visited as it is.
    pub fn stream(self, path: &Path, mut reader: impl Read, visit: &mut Visit) -> Vec<Unread> {
        self.unpack(path, &mut reader, 0, visit);
        self.unread.into_inner()
    }

    /// As [`Unpacker::stream`], but a zip archive, whose index is at its end, may have any size.
    pub fn file(self, path: &Path, mut file: impl Read + Seek, visit: &mut Visit) -> Vec<Unread> {
        let head = self.head(path, &mut file);
        if Packing::of(&head) == Some(Packing::Zip) && file.rewind().is_ok() {
            self.zip(path, BufReader::new(file), 1, visit);
            return self.unread.into_inner();
        }
        self.stream(path, Cursor::new(head).chain(file), visit)
    }

    fn head(&self, path: &Path, reader: &mut dyn Read) -> Vec<u8> {
        let mut head = Vec::new();
        if let Err(error) = reader.take(SNIFFED_BYTES).read_to_end(&mut head) {
            self.record_unread(path, error);
        }
        head
    }

    fn unpack(&self, path: &Path, reader: &mut dyn Read, depth: usize, visit: &mut Visit) {
        let head = self.head(path, reader);
        let packing = Packing::of(&head);
        let mut whole = Cursor::new(head).chain(reader);
        let Some(packing) = packing else { return visit(path, &mut whole) };
        if depth == self.limits.depth {
            return self.record_unread(
                path,
                format!("only {depth} levels of nested archives or compression are unpacked"),
            );
        }
        let depth = depth + 1;
        let decoder: Box<dyn Read> = match packing {
            Packing::Tar => return self.tar(path, &mut whole, depth, visit),
            Packing::Zip => return self.zip_in_memory(path, &mut whole, depth, visit),
            Packing::Gzip => Box::new(flate2::read::MultiGzDecoder::new(whole)),
            Packing::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(whole)),
            Packing::Other(kind) => return self.record_unread(path, ReadError::Packed(kind)),
            Packing::Xz => {
                let buffered = BufReader::new(whole);
                Box::new(lzma_rust2::XzReader::new_mem_limit(buffered, true, MAX_WINDOW_KIB))
            }
            Packing::Zstd => match zstd::Decoder::new(whole) {
                Ok(decoder) => Box::new(decoder),
                Err(error) => return self.record_damage(path, error),
            },
        };
        self.unpack(path, &mut self.best_effort(path, decoder), depth, visit);
    }

    fn tar(&self, path: &Path, reader: &mut dyn Read, depth: usize, visit: &mut Visit) {
        let mut archive = tar::Archive::new(reader);
        let read_all = archive.entries().and_then(|entries| {
            for entry in entries {
                let mut entry = entry?;
                let kind = entry.header().entry_type();
                if kind.is_file() || kind.is_gnu_sparse() {
                    let Some(member) = self.member_path(path, &entry.path()?) else { break };
                    self.unpack(&member, &mut self.best_effort(path, &mut entry), depth, visit);
                }
            }
            Ok(())
        });
        // What follows the last member holds the checksum of any compression around it.
        if let Err(error) = read_all.and(io::copy(&mut archive.into_inner(), &mut io::sink())) {
            self.record_damage(path, error);
        }
    }

    fn zip_in_memory(&self, path: &Path, reader: &mut dyn Read, depth: usize, visit: &mut Visit) {
        let mut bytes = Vec::new();
        if let Err(error) = reader.take(MAX_FILE_BYTES).read_to_end(&mut bytes) {
            self.record_damage(path, error);
        }
        if bytes.len() as u64 == MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            self.record_unread(
                path,
                format!("only {limit} MiB of a piped or nested zip archive are read"),
            );
        }
        self.zip(path, Cursor::new(bytes), depth, visit);
    }

    fn zip(&self, path: &Path, mut reader: impl Read + Seek, depth: usize, visit: &mut Visit) {
        let mut member = |name: PathBuf, content: &mut dyn Read| {
            let member = self.member_path(path, &name)?;
            self.unpack(&member, &mut self.best_effort(path, content), depth, visit);
            Some(())
        };
        let error = match zip::ZipArchive::new(&mut reader) {
            Ok(mut archive) => {
                for index in 0..archive.len() {
                    match archive.by_index(index) {
                        Ok(file) if !file.is_file() => {}
                        Ok(mut file) => match member(zip_name(file.name_raw()), &mut file) {
                            Some(()) => {}
                            None => break,
                        },
                        Err(ZipError::UnsupportedArchive(why)) => {
                            self.record_unread(path, format!("unpack it first ({why})"));
                        }
                        Err(error) => self.record_damage(path, error),
                    }
                }
                return;
            }
            Err(error) => error,
        };
        // Without the index, members can still be read from the front.
        self.record_damage(path, error);
        if reader.rewind().is_ok() {
            while let Ok(Some(mut file)) = zip::read::read_zipfile_from_stream(&mut reader) {
                if file.is_file() && member(zip_name(file.name_raw()), &mut file).is_none() {
                    break;
                }
            }
        }
    }

    /// The member's path, or `None` once a limit is met.
    fn member_path(&self, archive: &Path, name: &Path) -> Option<PathBuf> {
        self.members.update(|count| count + 1);
        if self.members.get() > self.limits.members {
            self.record_unread(
                archive,
                format!("only the first {} files in it are read", self.limits.members),
            );
            return None;
        }
        let parts = name.components().filter(|part| matches!(part, Component::Normal(_)));
        (!self.is_past_limit()).then(|| archive.components().chain(parts).collect())
    }

    fn is_past_limit(&self) -> bool {
        self.expanded_bytes.get() > self.limits.expanded_bytes
    }

    fn best_effort<'a, R: Read>(&'a self, path: &'a Path, inner: R) -> BestEffortReader<'a, R> {
        BestEffortReader { unpacker: self, path, inner: Some(inner) }
    }

    fn record_damage(&self, path: &Path, error: impl Display) {
        self.record_unread(
            path,
            format!(
                "it was read only in part, because it is truncated, damaged or packed in an \
                unsupported format ({error})"
            ),
        );
    }

    /// Each layer notices the same damage, so only the first is kept.
    fn record_unread(&self, path: &Path, reason: impl ToString) {
        let mut unread = self.unread.borrow_mut();
        if unread.last().is_none_or(|last| last.path != path) {
            unread.push(Unread::new(path, reason));
        }
    }
}

fn zip_name(raw: &[u8]) -> PathBuf {
    String::from_utf8_lossy(raw).replace('\\', "/").into()
}

/// A reader that ends at damage or at the limit, so that everything before that is still used.
struct BestEffortReader<'a, R> {
    unpacker: &'a Unpacker,
    path: &'a Path,
    inner: Option<R>,
}

impl<R: Read> Read for BestEffortReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A decoder that meets damage drops what it has made in the same call.
        const MAX_READ_BYTES: usize = 64 << 10;
        let (unpacker, length) = (self.unpacker, buffer.len().min(MAX_READ_BYTES));
        let Some(inner) = &mut self.inner else { return Ok(0) };
        if unpacker.is_past_limit() {
            let limit = unpacker.limits.expanded_bytes >> 30;
            unpacker.record_unread(
                self.path,
                format!("it unpacks to more than the limit of {limit} GiB"),
            );
            return Ok(0);
        }
        match inner.read(&mut buffer[..length]) {
            Ok(count) => {
                unpacker.expanded_bytes.update(|sum| sum + count as u64);
                Ok(count)
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Err(error),
            Err(error) => {
                unpacker.record_damage(self.path, error);
                self.inner = None;
                Ok(0)
            }
        }
    }
}
