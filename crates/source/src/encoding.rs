//! Tells text from binary, and decodes it as its byte-order mark says.

use std::io::{BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::packing::Packing;
use crate::{Encoding, ReadError};

const SNIFFED_BYTES: u64 = 8 << 10;

/// Wraps `reader` so that it yields UTF-8 with no byte-order mark. Bytes that are not valid
/// UTF-8 pass through, since one stray byte must not cost a whole log.
pub fn decoded<'a>(reader: impl Read + 'a) -> Result<(Box<dyn Read + 'a>, Encoding), ReadError> {
    let (mut reader, mut head) = (BufReader::new(reader), Vec::new());
    // A log that was truncated while its program had it open begins with NULs.
    while let padding @ 1.. = reader.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
        reader.consume(padding);
    }
    reader.by_ref().take(SNIFFED_BYTES).read_to_end(&mut head)?;
    let encoding = encoding_of(&head)?;
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(head).chain(reader));
    Ok((Box::new(text), encoding))
}

/// The encoding is recorded because a fix saves a file in its original encoding, and because a
/// byte-order mark changes how a kubelet parses it.
fn encoding_of(head: &[u8]) -> Result<Encoding, ReadError> {
    if let Some(packing) = Packing::of(head) {
        return Err(ReadError::Packed(packing.describe()));
    }
    match encoding_rs::Encoding::for_bom(head) {
        Some((marked, _)) if marked == encoding_rs::UTF_16LE => Ok(Encoding::Utf16Le),
        Some((marked, _)) if marked == encoding_rs::UTF_16BE => Ok(Encoding::Utf16Be),
        Some(_) => Ok(Encoding::Utf8WithBom),
        None if head.is_empty() => Err(ReadError::Empty),
        None if head.starts_with(b"LPKSHHRH") => Err(ReadError::Journal),
        // The NUL that opens such a file has been skipped.
        None if head.starts_with(b"GITCRYPT\0") => Err(ReadError::Encrypted),
        None if is_binary(head) => Err(ReadError::Binary),
        None => Ok(Encoding::Utf8),
    }
}

/// Logs hold the odd Latin-1 byte, and a run of NULs after a crash, so a run counts as one byte
/// and it takes a tenth of such bytes to be binary.
fn is_binary(head: &[u8]) -> bool {
    // Most files are plain ASCII. A fold with no early exit shows that many bytes at a time.
    if head.iter().fold(true, |all, &byte| all & ((byte == b'\n') | (b' '..=b'~').contains(&byte)))
    {
        return false;
    }
    let pairs = head.iter().zip(head.iter().skip(1));
    let repeated_nuls = pairs.filter(|&(before, byte)| before | byte == 0).count();
    let is_odd =
        |byte: &&u8| byte.is_ascii_control() && !matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b);
    let invalid: usize = head.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let odd = head.iter().filter(is_odd).count() + invalid - repeated_nuls;
    odd * 10 > head.len() - repeated_nuls
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<String, ReadError> {
        let mut text = Vec::new();
        decoded(bytes)?.0.read_to_end(&mut text)?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let text = "maxPods: 110 # größer than before\n";
        let wide = |bom: &str, to_bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            bom.encode_utf16().chain(text.encode_utf16()).flat_map(to_bytes).collect()
        };
        for bytes in [
            text.as_bytes().to_vec(),
            format!("\u{feff}{text}").into_bytes(),
            wide("\u{feff}", u16::to_le_bytes),
            wide("\u{feff}", u16::to_be_bytes),
            ["\0".repeat(100_000).as_bytes(), text.as_bytes()].concat(),
        ] {
            assert_eq!(read(&bytes).unwrap(), text);
        }
    }

    #[test]
    fn a_stray_byte_does_not_make_a_log_binary() {
        assert!(read(b"d\xe9c. 25 05:35:12 node kubelet[1]: started\0\n").is_ok());
    }

    #[test]
    fn what_is_not_text_says_what_it_is() {
        assert!(matches!(read(b""), Err(ReadError::Empty)));
        assert!(matches!(read(b"n\0o\0 \0m\0a\0r\0k\0"), Err(ReadError::Binary)));
        assert!(matches!(read(b"\x7fELF\x02\x01\x01\0\0\0\0\0"), Err(ReadError::Binary)));
        assert!(matches!(read(b"\x1f\x8b\x08\0"), Err(ReadError::Packed("gzip-compressed"))));
    }
}
