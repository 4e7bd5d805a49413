//! Locks between processes. The system releases them, so a killed process leaves none behind.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::settings::Settings;
use crate::base::code::Code;
use crate::base::diagnostic::{Error, Result};

/// A lock on a folder, held until dropped.
#[derive(Debug)]
pub(crate) struct Lock {
    _file: File,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Shared,
    Exclusive,
}

impl Lock {
    /// Locks `folder`, saying that it waits for `what` if it must.
    pub(crate) fn wait(
        folder: &Path,
        access: Access,
        what: &str,
        settings: &Settings,
    ) -> Result<Self> {
        if let Some(lock) = Self::attempt(folder, access)? {
            return Ok(lock);
        }
        settings.progress(
            "Waiting",
            format!("for another skillpm to finish with {what}"),
        );
        let file = open(folder)?;
        let locked = if access == Access::Shared {
            file.lock_shared()
        } else {
            file.lock()
        };
        locked.map_err(|error| failure(folder, &error))?;
        Ok(Self { _file: file })
    }

    /// Locks `folder`, unless another process holds it.
    pub(crate) fn attempt(folder: &Path, access: Access) -> Result<Option<Self>> {
        let file = open(folder)?;
        match if access == Access::Shared {
            file.try_lock_shared()
        } else {
            file.try_lock()
        } {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failure(folder, &error)),
        }
    }
}

fn failure(folder: &Path, error: &std::io::Error) -> Error {
    Error::caused(
        Code::Todo,
        format!("cannot lock `{}`", folder.display()),
        error,
    )
}

/// Unix locks the folder itself, which leaves no file in a project and binds every user of it.
fn open(folder: &Path) -> Result<File> {
    if !folder.is_dir() {
        fs_err::create_dir_all(folder)?;
    }
    let file = if cfg!(unix) {
        fs_err::File::open(folder)?
    } else {
        fs_err::OpenOptions::new()
            .create(true)
            .write(true)
            .open(folder.join(".skillpm-lock"))?
    };
    Ok(file.into_file())
}
