//! What the command's HTML pages share. They have no script, and nothing to fetch.

use devmap_files::printable;

const STYLE: &str = include_str!("page.css");

/// `title` is plain text, and `body` is markup.
pub fn page(title: &str, style: &str, body: &str) -> String {
    let title = escape(title);
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{STYLE}{style}</style>
</head>
<body>
{body}</body>
</html>
"#
    )
}

/// Keeps a user's text from being read as markup. It is not enough within an attribute.
pub fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
