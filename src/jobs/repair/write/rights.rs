//! Giving a new file the owner, the mode and the access list of the one that it replaces.
//!
//! A file or folder that replaces nothing takes them from the folder that it is in, so that the
//! server can open it whoever runs the repair.

use std::fs::File;
use std::io;
use std::path::Path;

/// Gives `file`, which was just made at `path`, the rights of `model`.
#[cfg(unix)]
pub(super) fn copy_rights(model: &Path, path: &Path, file: &File) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let (wanted, own) = (model.metadata()?, file.metadata()?);
    let mode = wanted.mode() & if wanted.is_dir() && !own.is_dir() { 0o666 } else { 0o7777 };
    if own.uid() != wanted.uid() {
        fchown(file, Some(wanted.uid()), None).map_err(|error| {
            let advice = format!("run this as root, or as the user with id {}", wanted.uid());
            cannot_keep("owner", &error, &advice)
        })?;
    }
    // If the group has just the rights of everybody else, nobody gains or loses by another group.
    let does_group_matter = mode >> 3 & 0o7 != mode & 0o7;
    if own.gid() != wanted.gid()
        && let Err(error) = fchown(file, None, Some(wanted.gid()))
        && does_group_matter
    {
        let advice = format!("run this as root, or join the group with id {}", wanted.gid());
        return Err(cannot_keep("group", &error, &advice));
    }
    copy_access_list(model, path, file)
        .map_err(|error| cannot_keep("access list", &error, "run this as root"))?;
    // Some file systems give all files one mode, and refuse to set any.
    if file.metadata()?.mode() & 0o7777 != mode {
        file.set_permissions(std::fs::Permissions::from_mode(mode))?;
    }
    Ok(())
}

/// Gives the file that was just made at `path` the access list of `model`.
#[cfg(windows)]
pub(super) fn copy_rights(model: &Path, path: &Path, _: &File) -> io::Result<()> {
    use windows_permissions::constants::SeObjectType::SE_FILE_OBJECT;
    use windows_permissions::constants::SecurityInformation as Part;
    use windows_permissions::wrappers::{GetNamedSecurityInfo, SetNamedSecurityInfo};

    // What is new inherits the list of its folder by itself, and some file systems have no lists.
    let list_of = |file: &Path| GetNamedSecurityInfo(file, SE_FILE_OBJECT, Part::Dacl);
    let (false, Ok(wanted), Ok(own)) = (model.is_dir(), list_of(model), list_of(path)) else {
        return Ok(());
    };
    let text = wanted.as_sddl()?;
    if text == own.as_sddl()? {
        return Ok(());
    }
    let inherits = !text.to_string_lossy().starts_with("D:P");
    let part = Part::Dacl | if inherits { Part::UnprotectedDacl } else { Part::ProtectedDacl };
    SetNamedSecurityInfo(path, SE_FILE_OBJECT, part, None, None, wanted.dacl(), None)
        .map_err(|error| cannot_keep("access list", &error, "run this as an administrator"))
}

fn cannot_keep(what: &str, error: &io::Error, advice: &str) -> io::Error {
    io::Error::new(error.kind(), format!("cannot keep its {what} ({error}); {advice}"))
}

/// Linux keeps access lists, and the labels of SELinux, in extended attributes.
#[cfg(target_os = "linux")]
fn copy_access_list(model: &Path, _: &Path, file: &File) -> io::Result<()> {
    use xattr::FileExt;

    const FOR_NEW_FILES: &str = "system.posix_acl_default";
    const NAMES: [&str; 4] =
        ["system.posix_acl_access", FOR_NEW_FILES, "system.nfs4_acl", "security.selinux"];

    let is_folder = file.metadata()?.is_dir();
    for name in NAMES.into_iter().filter(|&name| is_folder || name != FOR_NEW_FILES) {
        // Asking fails where the file system does not have that kind of attribute.
        let (Ok(wanted), Ok(own)) = (xattr::get_deref(model, name), file.get_xattr(name)) else {
            continue;
        };
        let has_inherited_one = model.is_dir() && own.is_some();
        match wanted {
            _ if has_inherited_one || wanted == own => {}
            Some(value) => file.set_xattr(name, &value)?,
            None => file.remove_xattr(name)?,
        }
    }
    Ok(())
}

#[cfg(target_os = "macos")]
fn copy_access_list(model: &Path, path: &Path, _: &File) -> io::Result<()> {
    // What is new inherits the list of its folder by itself, and some file systems have no lists.
    match (exacl::getfacl(model, None), exacl::getfacl(path, None)) {
        (Ok(wanted), Ok(own)) if !model.is_dir() && wanted != own => {
            exacl::setfacl(&[path], &wanted, None)
        }
        _ => Ok(()),
    }
}

#[cfg(all(unix, not(any(target_os = "linux", target_os = "macos"))))]
fn copy_access_list(_: &Path, _: &Path, _: &File) -> io::Result<()> {
    Ok(())
}
