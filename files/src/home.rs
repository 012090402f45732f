//! Expands `~`, which no shell does after `=` or inside quotes.

use std::path::{Path, PathBuf};

/// Turns a leading `~/` into the home folder, and refuses `~NAME/`.
pub fn expand_home(path: impl AsRef<Path>) -> Result<PathBuf, String> {
    let path = path.as_ref();
    match path.as_os_str().as_encoded_bytes() {
        [b'~'] | [b'~', b'/', ..] => {
            let home = std::env::home_dir().ok_or("'~' stands for nothing, as HOME is not set")?;
            // A final `/` is kept, as it tells a folder from a file.
            let (mut whole, mut rest) = (home.into_os_string(), path.components());
            rest.next();
            whole.push("/");
            whole.push(rest.as_path());
            if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
                whole.push("/");
            }
            Ok(whole.into())
        }
        [b'~', rest @ ..] if rest.contains(&b'/') => {
            Err(format!("'{}' starts with a user's home; write its whole path", path.display()))
        }
        _ => Ok(path.to_owned()),
    }
}
