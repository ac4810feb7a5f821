//! Writes a revision over its file: whole or not at all, and in the file's own encoding.

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use poolkeeper_source::{Encoding, Unread};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// One file, before and after.
pub struct FileChange {
    pub path: PathBuf,
    /// The path with its symbolic links resolved.
    pub(super) real: PathBuf,
    pub encoding: Encoding,
    pub before: FileText,
    pub after: FileText,
}

pub struct FileText {
    pub text: String,
    /// The text with each character of a sensitive value replaced by a star.
    pub masked: String,
}

impl FileChange {
    pub fn save(&self) -> Result<(), Unread> {
        self.write().map_err(|error| Unread::new(&self.path, format!("it was not fixed: {error}")))
    }

    fn write(&self) -> io::Result<()> {
        let (old, metadata) = (fs::read(&self.real)?, fs::metadata(&self.real)?);
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        let mark = ["", BYTE_ORDER_MARK]
            .into_iter()
            .find(|mark| self.encoded(mark, &self.before.text) == old);
        let mark = mark.ok_or_else(|| {
            io::Error::other(
                match self.before.text.lines().position(|line| line.contains('\u{fffd}')) {
                    Some(at) => {
                        format!("line {} is not valid UTF-8; save the file as UTF-8", at + 1)
                    }
                    None => "it has changed since it was read".to_owned(),
                },
            )
        })?;
        replace(&self.real, &metadata, &self.encoded(mark, &self.after.text))
    }

    fn encoded(&self, mark: &str, text: &str) -> Vec<u8> {
        let units = mark.encode_utf16().chain(text.encode_utf16());
        match self.encoding {
            Encoding::Utf8 | Encoding::Utf8WithBom => [mark, text].concat().into_bytes(),
            Encoding::Utf16Le => units.flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => units.flat_map(u16::to_be_bytes).collect(),
        }
    }
}

/// `path` has its symbolic links resolved, so that they go on pointing at the file.
fn replace(path: &Path, old: &Metadata, content: &[u8]) -> io::Result<()> {
    #[cfg(unix)]
    let _blocked = unix::BlockedSignals::new()?;
    // On Linux the new file has no name until it is whole, so a killed process leaves none.
    let mut new = AtomicWriteFile::open(path)?;
    new.write_all(content)?;
    #[cfg(unix)]
    unix::copy_owner_and_attributes(path, old, new.as_file())?;
    new.as_file().set_permissions(old.permissions())?;
    new.commit()
}

#[cfg(unix)]
mod unix {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::unix::fs::{MetadataExt, fchown};
    use std::path::Path;

    use nix::sys::signal::{SigSet, SigmaskHow};
    use xattr::FileExt;

    /// Delays a Ctrl-C until dropped, so that the file is replaced or the temporary file removed.
    pub struct BlockedSignals(SigSet);

    impl BlockedSignals {
        pub fn new() -> io::Result<BlockedSignals> {
            Ok(BlockedSignals(SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?))
        }
    }

    impl Drop for BlockedSignals {
        fn drop(&mut self) {
            // The call fails only for an invalid mask, and this mask was in use.
            let _ = self.0.thread_set_mask();
        }
    }

    /// Gives `new` the owner, group and extended attributes of the file at `path`, or refuses.
    pub fn copy_owner_and_attributes(path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
        let refusal = |why: String| io::Error::other(format!("{why}; `--diff` prints the change"));
        if old.nlink() > 1 {
            return Err(refusal("it has other hard links, which would keep the old text".into()));
        }
        let (owner, made) = ((old.uid(), old.gid()), new.metadata()?);
        if owner != (made.uid(), made.gid()) {
            fchown(new, Some(owner.0), Some(owner.1)).map_err(|_| {
                refusal(format!(
                    "you do not have permission to keep its owner and group, {}:{}",
                    owner.0, owner.1
                ))
            })?;
        }
        copy_attributes(&File::open(path)?, new)
            .map_err(|error| refusal(format!("its extended attributes cannot be kept ({error})")))
    }

    /// The attributes include the access control list, which the new file may inherit from its
    /// folder.
    fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
        let names = match old.list_xattr() {
            Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(()),
            names => names?.chain(new.list_xattr()?),
        };
        for name in names {
            match (old.get_xattr(&name)?, new.get_xattr(&name)?) {
                (wanted, present) if wanted == present => {}
                (Some(wanted), _) => new.set_xattr(&name, &wanted)?,
                (None, _) => new.remove_xattr(&name)?,
            }
        }
        Ok(())
    }
}
