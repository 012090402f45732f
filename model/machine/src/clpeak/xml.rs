//! What `clpeak --xml-file` saves.

use super::run::{Quantity, Reading, Run};
use devmap_files::printable;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// An error has its line.
pub(super) fn runs(text: &str) -> Result<Vec<Run>, (usize, String)> {
    let mut reader = Reader::from_str(text);
    let mut runs: Vec<Run> = Vec::new();
    let (mut test, mut unit) = (String::new(), String::new());
    let (mut line, mut counted) = (1, 0);
    loop {
        let event = reader.read_event();
        let position = (reader.buffer_position() as usize).clamp(counted, text.len());
        line += text.as_bytes()[counted..position].iter().filter(|&&byte| byte == b'\n').count();
        counted = position;
        let malformed = |cause: quick_xml::Error| (line, printable(&cause.to_string()));
        let (tag, has_content) = match event.map_err(malformed)? {
            Event::Start(tag) => (tag, true),
            Event::Empty(tag) => (tag, false),
            Event::End(tag) if tag.name().0 == "clpeak" => return Ok(runs),
            Event::Eof => return Err((line, "the file is cut short".into())),
            _ => continue,
        };
        let lower = |name| attribute(&tag, name).map(|it| it.to_lowercase()).map_err(malformed);
        let (value, unit) = match tag.name().0 {
            "run" => {
                let name = attribute(&tag, "device").map_err(malformed)?;
                runs.push(Run { backend: lower("backend")?, name, ..Run::default() });
                continue;
            }
            "test" => {
                (test, unit) = (lower("name")?.replace('_', " "), lower("unit")?);
                continue;
            }
            "prop" => (lower("value")?.trim_end_matches(" mhz").to_owned(), String::new()),
            "metric" if has_content && ["", "ok"].contains(&&lower("status")?[..]) => {
                let content = reader.read_text(tag.name()).map_err(malformed)?;
                (content.trim().to_lowercase(), unit.clone())
            }
            "metric" => (format!("[{}]", lower("status")?), String::new()),
            _ => continue,
        };
        if let Some((run, quantity)) = runs.last_mut().zip(Quantity::of(&test, &lower("name")?)) {
            run.readings.push(Reading { line, quantity, value, unit });
        }
    }
}

/// It is empty where the tag has no such attribute.
fn attribute(tag: &BytesStart, name: &str) -> quick_xml::Result<String> {
    let value = tag
        .try_get_attribute(name)?
        .map(|it| it.normalized_value(XmlVersion::Implicit1_0))
        .transpose()?;
    Ok(value.unwrap_or_default().trim().to_owned())
}
