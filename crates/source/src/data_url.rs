//! Text that is carried as a `data:` URL or as base64, and may be compressed.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undecodable {
    #[error("it is not a data URL, and poolkeeper never downloads files")]
    Remote,
    #[error("its data URL has no comma")]
    NoComma,
    #[error("it is not valid base64")]
    Base64,
    #[error("it is not valid gzip")]
    Gzip,
    #[error(
        "it exceeds the limit of 1 MiB for one embedded file, or 64 MiB for all embedded files"
    )]
    TooLarge,
}

pub fn encode(text: &str) -> String {
    format!("data:,{}", utf8_percent_encode(text, ESCAPED))
}

/// Decodes a data URL of at most `limit` bytes. A `+` is a plus, not a space.
pub fn decode(url: &str, is_gzipped: bool, limit: usize) -> Result<String, Undecodable> {
    let (scheme, rest) = url.trim().split_once(':').ok_or(Undecodable::Remote)?;
    if !scheme.eq_ignore_ascii_case("data") {
        return Err(Undecodable::Remote);
    }
    let (media_type, payload) = rest.split_once(',').ok_or(Undecodable::NoComma)?;
    let mut bytes = Vec::from_iter(percent_decode_str(payload));
    if media_type.rsplit(';').next().is_some_and(|suffix| suffix.eq_ignore_ascii_case("base64")) {
        bytes = base64_bytes(bytes)?;
    }
    text(bytes, is_gzipped, limit)
}

/// Decodes base64 text of at most `limit` bytes.
pub fn decode_base64(encoded: &str, limit: usize) -> Result<String, Undecodable> {
    text(base64_bytes(encoded.into())?, false, limit)
}

fn base64_bytes(mut encoded: Vec<u8>) -> Result<Vec<u8>, Undecodable> {
    encoded.retain(|byte| !byte.is_ascii_whitespace());
    while encoded.pop_if(|byte| *byte == b'=').is_some() {}
    STANDARD_NO_PAD.decode(encoded).map_err(|_| Undecodable::Base64)
}

fn text(mut bytes: Vec<u8>, is_gzipped: bool, limit: usize) -> Result<String, Undecodable> {
    if is_gzipped {
        let packed = std::mem::take(&mut bytes);
        let mut reader = flate2::read::MultiGzDecoder::new(&packed[..]).take(limit as u64 + 1);
        reader.read_to_end(&mut bytes).map_err(|_| Undecodable::Gzip)?;
    }
    if bytes.len() > limit {
        return Err(Undecodable::TooLarge);
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn gzipped(text: &str) -> String {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        format!("data:;base64,{}", STANDARD_NO_PAD.encode(encoder.finish().unwrap()))
    }

    #[test]
    fn every_form_gives_the_same_text() {
        let plain = ["data:,a%3A%201+1", "data:text/plain,a:%201+1", &encode("a: 1+1")];
        let base64 = ["data:text/plain;charset=utf-8;base64,YTogMSsx", "data:;base64,YTog\nMSsx"];
        for url in plain.iter().chain(&base64) {
            assert_eq!(decode(url, false, 9).unwrap(), "a: 1+1", "{url}");
        }
        assert_eq!(decode(&gzipped("a: 1+1"), true, 9).unwrap(), "a: 1+1");
        assert_eq!(decode("data:;base64,YQ%3D%3D", false, 9).unwrap(), "a");
    }

    #[test]
    fn what_cannot_be_decoded_says_why() {
        assert_eq!(decode("https://example.com/a", false, 9), Err(Undecodable::Remote));
        assert_eq!(decode("data:;base64,*", false, 9), Err(Undecodable::Base64));
        assert_eq!(decode("data:,a", true, 9), Err(Undecodable::Gzip));
        assert_eq!(decode(&gzipped(&"a".repeat(10)), true, 9), Err(Undecodable::TooLarge));
    }
}
