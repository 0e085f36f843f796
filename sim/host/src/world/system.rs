//! The real world: this process's streams, or buffers, and the files of the permitted directories.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata, OpenOptions};
use rustc_hash::FxHashMap;

use super::confine::{Confinement, LastLink};
use super::streams::Stream;
use super::waiting::Waiter;
use super::{Answer, Descriptor, DirectoryError, Errno, Request, World};
use crate::{NoteSink, Options, Streams};

/// Linux's usual limit.
const MOST_OPEN_FILES: usize = 1024;
const NO_INPUT: &str = "the program read its standard input and met end-of-file, because the debugger has the \
                        terminal; give it input with `millsim debug ... < FILE`";

const O_ACCMODE: u32 = 3;
const O_RDONLY: u32 = 0;
const O_WRONLY: u32 = 1;
const O_CREAT: u32 = 0o100;
const O_EXCL: u32 = 0o200;
const O_TRUNC: u32 = 0o1000;
const O_APPEND: u32 = 0o2000;
const O_DIRECTORY: u32 = 0o200000;

#[derive(Clone, Copy)]
enum Kind {
    File,
    Directory,
    Terminal,
    Other,
}

enum Open {
    Standard(Stream),
    File {
        file: File,
        identity: u64,
    },
    /// A FIFO or a device, which can keep a call waiting.
    Special {
        file: Arc<File>,
        identity: u64,
    },
}

pub struct System {
    streams: Streams,
    waiter: Waiter,
    /// Is told of the first read of an input that the debugger has kept for itself.
    no_input: Option<NoteSink>,
    confinement: Confinement,
    descriptors: Vec<Option<Open>>,
    /// Files are numbered as the program meets them, since inode numbers differ from run to run.
    identities: FxHashMap<(u64, u64), u64>,
    last_identity: u64,
}

impl System {
    pub fn new(options: &Options) -> Result<Self, DirectoryError> {
        let standard = [Stream::Input, Stream::Output, Stream::Error];
        Ok(Self {
            streams: options.streams.clone(),
            waiter: Waiter::new(options.interrupt.clone()),
            no_input: options.notes.clone().filter(|_| matches!(options.streams, Streams::Screen(None))),
            confinement: Confinement::new(options)?,
            descriptors: standard.map(|stream| Some(Open::Standard(stream))).into(),
            identities: FxHashMap::default(),
            last_identity: standard.len() as u64,
        })
    }

    fn opened(&self, Descriptor(number): Descriptor) -> Result<&Open, Errno> {
        let slot = usize::try_from(number).ok().and_then(|number| self.descriptors.get(number));
        slot.and_then(Option::as_ref).ok_or(Errno::EBADF)
    }

    fn file(&self, descriptor: Descriptor, for_a_stream: Errno) -> Result<&File, Errno> {
        match self.opened(descriptor)? {
            Open::Standard(_) => Err(for_a_stream),
            Open::File { file, .. } => Ok(file),
            Open::Special { file, .. } => Ok(file),
        }
    }

    fn add(&mut self, open: impl FnOnce(&mut Self) -> Result<(File, Naming), Errno>) -> Result<u64, Errno> {
        let free = self.descriptors.iter().position(Option::is_none).unwrap_or(self.descriptors.len());
        if free == MOST_OPEN_FILES {
            return Err(Errno::EMFILE);
        }
        let (file, naming) = open(self)?;
        let metadata = Metadata::from_file(&file)?;
        let identity = self.identity(&metadata);
        let opened = match is_special(&metadata) {
            true => Open::Special { file: Arc::new(file), identity },
            false => Open::File { file, identity },
        };
        if naming == Naming::Nameless {
            self.forget(Some(metadata));
        }
        self.descriptors.resize_with(self.descriptors.len().max(free + 1), || None);
        self.descriptors[free] = Some(opened);
        Ok(free as u64)
    }

    fn identity(&mut self, metadata: &Metadata) -> u64 {
        let mut fresh = || {
            self.last_identity += 1;
            self.last_identity
        };
        match inode(metadata) {
            Some(inode) => *self.identities.entry(inode).or_insert_with(fresh),
            None => fresh(),
        }
    }

    /// The system may give a removed file's inode to a new file, which must not get the old number.
    fn forget(&mut self, removed: Option<Metadata>) {
        if let Some(inode) = removed.as_ref().and_then(inode) {
            self.identities.remove(&inode);
        }
    }

    fn remove(&mut self, path: &[u8], remove: fn(&Dir, &Path) -> io::Result<()>) -> Result<u64, Errno> {
        let removed = self.confinement.within(path, LastLink::Keep, |root, path| {
            let metadata = root.symlink_metadata(path).ok();
            remove(root, path).map(|()| metadata)
        })?;
        self.forget(removed);
        Ok(0)
    }

    fn rename(&mut self, from: &[u8], to: &[u8]) -> Result<u64, Errno> {
        let (to_root, to) = self.confinement.locate(to, LastLink::Keep)?;
        let replaced = self.confinement.within(from, LastLink::Keep, |root, from| {
            let moved = inode(&root.symlink_metadata(from)?);
            let replaced = to_root.symlink_metadata(&to).ok().filter(|old| inode(old) != moved);
            root.rename(from, to_root, &to).map(|()| replaced)
        })?;
        self.forget(replaced);
        Ok(0)
    }
}

#[derive(PartialEq, Eq)]
enum Naming {
    Named,
    Nameless,
}

impl World for System {
    fn serve(&mut self, request: &Request) -> Result<Answer, Errno> {
        let value = match *request {
            Request::Read { file, bytes } => {
                let mut data = Vec::new();
                match self.opened(file)? {
                    &Open::Standard(stream) => {
                        data = self.streams.read(stream, bytes, &mut self.waiter)?;
                        if let Some(note) = self.no_input.take() {
                            note(NO_INPUT);
                        }
                    }
                    Open::File { file, .. } => _ = file.take(bytes).read_to_end(&mut data)?,
                    Open::Special { file, .. } => {
                        let file = file.clone();
                        let read = move || file.take(bytes).read_to_end(&mut data).map(|_| data);
                        data = self.waiter.wait_for(read)?;
                    }
                }
                return Ok(Answer { value: data.len() as u64, data });
            }
            Request::Write { file, ref bytes } => {
                match *self.opened(file)? {
                    Open::Standard(stream) => self.streams.write(stream, bytes, &mut self.waiter)?,
                    Open::File { ref file, .. } => (&*file).write_all(bytes)?,
                    Open::Special { ref file, .. } => {
                        let (mut file, bytes) = (file.clone(), bytes.clone());
                        self.waiter.wait_for(move || file.write_all(&bytes))?;
                    }
                }
                bytes.len() as u64
            }
            Request::Open { ref path, flags, mode } => self.add(|system| {
                let exclusive = flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL;
                let last = if exclusive { LastLink::Keep } else { LastLink::Follow };
                let file = system.confinement.within(path, last, |root, path| {
                    if !root.metadata(path).is_ok_and(|found| is_special(&found)) {
                        return open(root, path, flags, mode);
                    }
                    let (root, path) = (root.try_clone()?, path.to_owned());
                    system.waiter.wait_for(move || open(&root, &path, flags, mode))
                })?;
                Ok((file, Naming::Named))
            })?,
            Request::Tmpfile => self.add(|_| Ok((tempfile::tempfile()?, Naming::Nameless)))?,
            Request::Close(file) => {
                self.opened(file)?;
                self.descriptors[file.0 as usize] = None;
                0
            }
            Request::Seek { file, offset, whence } => {
                let mut file = self.file(file, Errno::ESPIPE)?;
                file.seek(match whence {
                    0 => SeekFrom::Start(offset.try_into().map_err(|_| Errno::EINVAL)?),
                    1 => SeekFrom::Current(offset),
                    2 => SeekFrom::End(offset),
                    _ => return Err(Errno::EINVAL),
                })?
            }
            Request::Stat(ref path) => {
                let metadata =
                    self.confinement.within(path, LastLink::Follow, |root, path| root.metadata(path))?;
                return Ok(file_status(&metadata, self.identity(&metadata)));
            }
            Request::Fstat(file) => {
                return Ok(match *self.opened(file)? {
                    Open::File { ref file, identity } => file_status(&Metadata::from_file(file)?, identity),
                    Open::Special { identity, .. } => status(Kind::Other, 0, identity),
                    Open::Standard(stream) => {
                        let kind =
                            if self.streams.is_terminal(stream) { Kind::Terminal } else { Kind::Other };
                        status(kind, 0, 1 + stream as u64)
                    }
                });
            }
            Request::Truncate { file, size } => {
                self.file(file, Errno::EINVAL)?.set_len(size.try_into().map_err(|_| Errno::EINVAL)?)?;
                0
            }
            Request::Unlink(ref path) => self.remove(path, |root, path| root.remove_file(path))?,
            Request::Rmdir(ref path) => self.remove(path, |root, path| root.remove_dir(path))?,
            Request::Rename { ref from, ref to } => self.rename(from, to)?,
            Request::Mkdir(ref path) => {
                self.confinement.within(path, LastLink::Keep, |root, path| root.create_dir(path))?;
                0
            }
        };
        Ok(value.into())
    }
}

fn open(root: &Dir, path: &Path, flags: u32, mode: u32) -> io::Result<File> {
    let has = |flag: u32| flags & flag != 0;
    let (reads, writes) = (flags & O_ACCMODE != O_WRONLY, flags & O_ACCMODE != O_RDONLY);
    let mut creating = OpenOptions::new();
    creating.write(true).create(has(O_CREAT)).create_new(has(O_CREAT) && has(O_EXCL));
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::mode(&mut creating, mode & 0o777);
    #[cfg(not(unix))]
    let _ = mode;
    if has(O_DIRECTORY) && !root.metadata(path)?.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    // `OpenOptions` refuses two things that C allows: creating without writing, and truncating to append.
    if !writes {
        if has(O_CREAT) && (has(O_EXCL) || !root.exists(path)) {
            root.open_with(path, &creating)?;
        }
        return Ok(root.open(path)?.into_std());
    }
    let file = root.open_with(path, creating.read(reads).append(has(O_APPEND)))?.into_std();
    if has(O_TRUNC) && file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    Ok(file)
}

fn is_special(metadata: &Metadata) -> bool {
    !metadata.is_file() && !metadata.is_dir()
}

fn file_status(metadata: &Metadata, identity: u64) -> Answer {
    match (metadata.is_file(), metadata.is_dir()) {
        (true, _) => status(Kind::File, metadata.len(), identity),
        (_, true) => status(Kind::Directory, 0, identity),
        _ => status(Kind::Other, 0, identity),
    }
}

fn status(kind: Kind, size: u64, identity: u64) -> Answer {
    Answer { value: 0, data: [kind as u64, size, identity].map(u64::to_le_bytes).concat() }
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> Option<(u64, u64)> {
    use cap_std::fs::MetadataExt;
    Some((metadata.dev(), metadata.ino()))
}

#[cfg(not(unix))]
fn inode(_: &Metadata) -> Option<(u64, u64)> {
    None
}
