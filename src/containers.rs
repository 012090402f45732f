//! Finds what hides a kernel's rules from a search for their marker: bitcode, whose text is not
//! aligned to bytes, and compression. Both are known by their first bytes, in any kind of file.

use devmap_files::{Error, MAX_FILE_BYTES, Result, read_bytes, show_size};
use flate2::bufread::ZlibDecoder;
use memchr::memmem::find_iter;
use object::read::archive::ArchiveFile;
use ruzstd::decoding::StreamingDecoder;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The magic, and the head of the identification block that always follows it.
const BITCODE_START: &[u8] = b"BC\xC0\xDE\x35\x14\0\0";
/// The last block of a bitcode file.
const STRING_TABLE_BLOCK: u32 = 23;
const COMPRESSED_BUNDLE: &[u8] = b"CCOB";
const TEXT_BUNDLE: &str = "; __CLANG_OFFLOAD_BUNDLE____START__";

pub(crate) struct Part<'b> {
    /// Errors name the part by this, as in `lib.a(k.o)`.
    pub place: PathBuf,
    pub bytes: Cow<'b, [u8]>,
}

impl<'b> Part<'b> {
    fn new(within: &Path, name: impl std::fmt::Display, bytes: impl Into<Cow<'b, [u8]>>) -> Self {
        Self { place: format!("{}({name})", within.display()).into(), bytes: bytes.into() }
    }
}

/// Gives the members of an archive, or of a bundle of textual IR. Any other file gives `None`.
pub(crate) fn members<'b>(
    place: &'b Path,
    bytes: &'b [u8],
) -> Result<Option<Box<dyn Iterator<Item = Result<Part<'b>>> + 'b>>> {
    if bytes.trim_ascii_start().starts_with(TEXT_BUNDLE.as_bytes())
        && let Ok(text) = str::from_utf8(bytes)
    {
        let members = text.split(TEXT_BUNDLE).skip(1).filter_map(|rest| rest.split_once('\n'));
        let part =
            |(target, ir): (&str, &'b str)| Ok(Part::new(place, target.trim(), ir.as_bytes()));
        return Ok(Some(Box::new(members.map(part))));
    }
    if !bytes.starts_with(&object::archive::MAGIC)
        && !bytes.starts_with(&object::archive::THIN_MAGIC)
    {
        return Ok(None);
    }
    let damaged = move |cause| Error::in_file(place, format!("the archive is damaged: {cause}"));
    let members = ArchiveFile::parse(bytes).map_err(damaged)?.members().map(move |member| {
        let member = member.map_err(damaged)?;
        let name = Path::new(OsStr::from_bytes(member.name()));
        let data: Cow<[u8]> = match member.is_thin() {
            true => read_bytes(&place.with_file_name("").join(name))?.into(),
            false => member.data(bytes).map_err(damaged)?.into(),
        };
        Ok(Part::new(place, name.display(), data))
    });
    Ok(Some(Box::new(members)))
}

/// A stretch of a file.
pub(crate) enum Piece<'b> {
    Plain(&'b [u8]),
    /// Bitcode can lie in a bundle, a fat object, or an object for relocatable device code.
    Bitcode(Part<'b>),
    /// What one of clang's compressed offload bundles unpacks to.
    Unpacked(Result<Part<'b>>),
}

/// Cuts a file into pieces. They don't overlap, as a marker or a magic inside a packed piece is a
/// mere fragment.
pub(crate) fn pieces<'b>(place: &'b Path, bytes: &'b [u8]) -> impl Iterator<Item = Piece<'b>> {
    let finders = [BITCODE_START, COMPRESSED_BUNDLE].map(|start| find_iter(bytes, start));
    let mut starts: Vec<usize> = finders.into_iter().flatten().chain([bytes.len()]).collect();
    starts.sort_unstable();
    let mut done = 0;
    let up_to = move |at: usize| {
        let plain = Piece::Plain(bytes.get(done..at)?);
        if at == bytes.len() {
            return Some(vec![plain]);
        }
        let (size, packed) = packed_piece(place, &bytes[at..], at)?;
        done = at.saturating_add(size);
        Some(vec![plain, packed])
    };
    starts.into_iter().filter_map(up_to).flatten()
}

/// Gives the size of the packed piece that `rest` starts with, and the piece. `at` is its place in
/// the file.
fn packed_piece<'b>(place: &Path, rest: &'b [u8], at: usize) -> Option<(usize, Piece<'b>)> {
    if rest.starts_with(BITCODE_START) {
        let size = bitcode_size(rest)?;
        let module = Part::new(place, format!("bitcode at byte {at}"), &rest[..size]);
        return Some((size, Piece::Bitcode(module)));
    }
    let unpacked = match unpack(rest) {
        None if at == 0 => Err("its header is damaged, or newer than devmap reads".to_owned()),
        unpacked => unpacked?,
    };
    let name = format!("compressed bundle at byte {at}");
    Some(match unpacked {
        Ok((size, bytes)) => (size, Piece::Unpacked(Ok(Part::new(place, name, bytes)))),
        Err(cause) => (0, Piece::Unpacked(Err(Error::in_file(place, format!("{name}: {cause}"))))),
    })
}

/// Each top-level block states its length. A module that is cut short is left for LLVM to refuse,
/// and `None` is for bytes that only start like one.
fn bitcode_size(bytes: &[u8]) -> Option<usize> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let (mut at, mut blocks) = (4, 0);
    while let Some((head, words)) = word(at).filter(|head| head & 3 == 1).zip(word(at + 4)) {
        (at, blocks) = (at + 8 + 4 * words as usize, blocks + 1);
        if head >> 2 & 0xFF == STRING_TABLE_BLOCK {
            break;
        }
    }
    (blocks > 1).then_some(at.min(bytes.len()))
}

/// Gives the bundle's own size and its contents, or `None` for bytes that only start like one. Its
/// header has the magic, the version, the method, from version 2 the packed size, the unpacked
/// size, and a hash of 8 bytes.
fn unpack(bundle: &[u8]) -> Option<std::result::Result<(usize, Vec<u8>), String>> {
    let number = |at: usize, width: usize| {
        Some(bundle.get(at..at + width)?.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    };
    let (size_at, width) = match number(4, 2)? {
        1 => (8, 4),
        2 => (12, 4),
        3 => (16, 8),
        _ => return None,
    };
    let (size, packed) = (number(size_at, width)?, bundle.get(size_at + width + 8..)?);
    let is_zstd = match (number(6, 2)?, packed) {
        (0, [0x78, ..]) => false,
        (1, [0x28, 0xB5, 0x2F, 0xFD, ..]) => true,
        _ => return None,
    };
    if size > MAX_FILE_BYTES {
        return Some(Err(format!(
            "it unpacks to more than the limit of {}",
            show_size(MAX_FILE_BYTES)
        )));
    }
    let (mut rest, mut unpacked) = (packed, Vec::new());
    let mut read = |decoder: &mut dyn Read| decoder.take(size + 1).read_to_end(&mut unpacked).ok();
    let found = match is_zstd {
        true => StreamingDecoder::new(&mut rest).ok().and_then(|mut decoder| read(&mut decoder)),
        false => read(&mut ZlibDecoder::new(&mut rest)),
    };
    Some(match found == Some(size as usize) {
        true => Ok((bundle.len() - rest.len(), unpacked)),
        false => Err("it is damaged or cut short".to_owned()),
    })
}

/// The IR of a CUDA or HIP host holds the device's code as a constant in a section of its own.
pub(crate) fn device_images(place: &Path, ir: &[u8]) -> Vec<Part<'static>> {
    let text = String::from_utf8_lossy(ir);
    let image = |line: &str| {
        let (spelled, rest) = line.split_once("] c\"")?.1.split_once('"')?;
        let section = rest.split_once("section \"")?.1.split('"').next()?;
        let pieces = spelled.split("\\\\").map(unescape).collect::<Option<Vec<_>>>()?;
        Some(Part::new(place, section, pieces.join(&b'\\')))
    };
    text.lines().filter(|line| line.starts_with('@')).filter_map(image).collect()
}

/// IR spells a byte as `\` and two hexadecimal digits.
fn unescape(spelled: &str) -> Option<Vec<u8>> {
    let mut pieces = spelled.split('\\');
    let mut bytes = pieces.next()?.as_bytes().to_vec();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bundle(version: u16, sizes: &[u8], contents: &[u8]) -> Vec<u8> {
        // Stored as it is, so that a magic in it shows.
        let mut packed = Vec::new();
        flate2::bufread::ZlibEncoder::new(contents, flate2::Compression::none())
            .read_to_end(&mut packed)
            .unwrap();
        [b"CCOB", &version.to_le_bytes()[..], &[0; 2], sizes, &[0; 8], &packed].concat()
    }

    fn unpacked(bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        let contents = |piece| match piece {
            Piece::Plain(bytes) => Ok(bytes.to_vec()),
            Piece::Bitcode(part) => Ok(part.bytes.into_owned()),
            Piece::Unpacked(part) => Ok(part?.bytes.into_owned()),
        };
        pieces("f".as_ref(), bytes).map(contents).collect()
    }

    #[test]
    fn each_version_of_a_bundle_unpacks_wherever_it_is() {
        let inner = bundle(1, &[1, 0, 0, 0], b"x");
        let file = [
            &b"a CCOB that is none"[..],
            &bundle(1, &[3, 0, 0, 0], b"one"),
            &bundle(2, &[0, 0, 0, 0, 3, 0, 0, 0], b"two"),
            &bundle(3, &[0u64, 5].map(u64::to_le_bytes).concat(), b"three"),
            &bundle(1, &[inner.len() as u8, 0, 0, 0], &inner),
            b" end",
        ];
        let expected = [file[0], b"onetwothree", &inner, b" end"].concat();
        assert_eq!(unpacked(&file.concat()).unwrap().concat(), expected);
    }

    #[test]
    fn a_bundle_that_is_not_what_its_header_says_is_refused() {
        let whole = bundle(1, &[3, 0, 0, 0], b"one");
        for (bytes, cause) in [
            (whole[..whole.len() - 6].to_vec(), "cut short"),
            (bundle(1, &[2, 0, 0, 0], b"one"), "cut short"),
            (bundle(1, &[0, 0, 0, 99], b"one"), "limit of 512 MiB"),
            (bundle(9, &[3, 0, 0, 0], b"one"), "newer than devmap reads"),
        ] {
            let error = unpacked(&bytes).unwrap_err().to_string();
            assert!(
                error.starts_with("f: compressed bundle at byte 0") && error.ends_with(cause),
                "{error}"
            );
        }
    }

    #[test]
    fn a_device_image_is_read_from_its_constant() {
        let ir = br#"@0 = constant [6 x i8] c"a\00\\41\22", section ".hip_fatbin", align 4096"#;
        assert_eq!(*device_images("f".as_ref(), ir)[0].bytes, *b"a\0\\41\"");
    }
}
