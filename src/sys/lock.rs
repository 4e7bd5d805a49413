//! Locks between processes. The system releases them, so a killed process leaves none behind.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::settings::Settings;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};

/// A lock on a directory, held until dropped.
#[derive(Debug)]
pub(crate) struct Lock {
    file: File,
}

/// Whether other processes may hold a lock at the same time.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Shared,
    Exclusive,
}

impl Lock {
    /// Locks `dir`. If another process holds it, this tells the user that it waits for `what`.
    pub(crate) fn wait(
        dir: &Path,
        access: Access,
        what: &str,
        settings: &Settings,
    ) -> Result<Self> {
        if let Some(lock) = Self::attempt(dir, access)? {
            return Ok(lock);
        }
        settings.progress(
            "Waiting",
            format!("for another skillpm to finish with {what}"),
        );

        let file = open(dir)?;
        let locked = match access {
            Access::Shared => file.lock_shared(),
            Access::Exclusive => file.lock(),
        };
        locked.map_err(|error| cannot_lock(dir, &error))?;
        Ok(Self { file })
    }

    /// Locks `dir`, or returns `None` if another process holds it.
    pub(crate) fn attempt(dir: &Path, access: Access) -> Result<Option<Self>> {
        let file = open(dir)?;
        let locked = match access {
            Access::Shared => file.try_lock_shared(),
            Access::Exclusive => file.try_lock(),
        };
        match locked {
            Ok(()) => Ok(Some(Self { file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(cannot_lock(dir, &error)),
        }
    }
}

impl Drop for Lock {
    /// Closing the file is not enough. A child that another thread is starting has it open too.
    fn drop(&mut self) {
        drop(self.file.unlock());
    }
}

fn cannot_lock(dir: &Path, error: &std::io::Error) -> Error {
    Error::caused(Code::Io, format!("cannot lock `{}`", dir.display()), error)
}

/// Opens the file that stands for `dir`.
///
/// Unix locks the directory itself, which leaves no file in a project and binds every user of it.
fn open(dir: &Path) -> Result<File> {
    if !dir.is_dir() {
        fs_err::create_dir_all(dir)?;
    }
    let file = if cfg!(unix) {
        fs_err::File::open(dir)?
    } else {
        fs_err::OpenOptions::new()
            .create(true)
            .write(true)
            .open(dir.join(".skillpm-lock"))?
    };
    Ok(file.into_file())
}
