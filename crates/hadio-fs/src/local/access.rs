//! Owners, modes and times.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::{Mode, OFlags};

use crate::{Access, Attribute};

#[cfg(target_os = "linux")]
const ACL: &str = "system.posix_acl_access";

pub(super) fn get(path: &Path) -> io::Result<Access> {
    let metadata = fs::metadata(path)?;
    #[cfg(target_os = "linux")]
    let has_acl = rustix::fs::getxattr(path, ACL, &mut [0_u8; 0]).is_ok();
    #[cfg(not(target_os = "linux"))]
    let has_acl = false;
    // With a list, the group bits are only an upper bound, and any user may be singled out.
    let mode = metadata.mode() & if has_acl { 0o7700 } else { 0o7777 };
    Ok(Access { owner: metadata.uid().to_string(), group: metadata.gid().to_string(), mode })
}

pub(super) fn set(path: &Path, attribute: Attribute<'_>) -> io::Result<()> {
    // Root may be working in another user's directory, where a link could lead anywhere.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let id = |text: &str| text.parse().map(Some).map_err(io::Error::other);
    match attribute {
        Attribute::Modified(time) => file.set_modified(time),
        Attribute::Owner(owner) => change_owner(&file, id(owner)?, None),
        Attribute::Group(group) => change_owner(&file, None, id(group)?),
        Attribute::Mode(mode) => {
            // This fails only where there is no list, or where the next call fails too.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fremovexattr(&file, ACL);
            file.set_permissions(Permissions::from_mode(mode))
        }
    }
}

fn change_owner(file: &File, owner: Option<u32>, group: Option<u32>) -> io::Result<()> {
    fchown(file, owner, group).map_err(|error| match error.kind() {
        // The id has no meaning inside this container.
        io::ErrorKind::InvalidInput => io::Error::new(io::ErrorKind::PermissionDenied, error),
        _ => error,
    })
}
