//! `devmap generate`, for `scripts/install`.

use crate::Command;
use clap::CommandFactory;
use clap_complete::Shell;
use std::path::PathBuf;

/// Write the manual pages and shell completions
#[derive(clap::Args)]
pub struct Arguments {
    /// A prefix's `share` folder
    share: PathBuf,
}

pub fn run(Arguments { share }: Arguments) -> anyhow::Result<()> {
    let completions = [
        (Shell::Bash, "bash-completion/completions/devmap"),
        (Shell::Zsh, "zsh/vendor-completions/_devmap"),
        (Shell::Fish, "fish/vendor_completions.d/devmap.fish"),
    ];
    for (shell, file) in completions {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Command::command(), "devmap", &mut script);
        devmap_files::write_atomic(&share.join(file), &script)?;
    }
    let pages = share.join("man/man1");
    std::fs::create_dir_all(&pages)?;
    Ok(clap_mangen::generate_to(Command::command(), pages)?)
}
