//! The bootstrap token, and the hash of the cluster's CA.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::hmac;
use rustls::pki_types::CertificateDer;
use rustls::server::ParsedCertificate;
use serde_json::Value;

/// A bootstrap token. It has no Debug and no Display, so that it cannot be printed by accident.
#[derive(Clone)]
pub struct Token {
    id: String,
    secret: String,
}

impl Token {
    pub fn parse(text: &str) -> Result<Token> {
        let (id, secret) = text.trim().split_once('.').unwrap_or_default();
        let is_plain = |part: &str| {
            part.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        };
        ensure!(
            id.len() == 6 && secret.len() == 16 && is_plain(id) && is_plain(secret),
            "a bootstrap token is 6 lowercase letters or digits, a dot, and 16 more lowercase \
             letters or digits"
        );
        Ok(Token { id: id.to_owned(), secret: secret.to_owned() })
    }

    pub(crate) fn reveal(&self) -> String {
        format!("{}.{}", self.id, self.secret)
    }

    pub(crate) fn scrub(&self, text: &str) -> String {
        text.replace(&self.secret, "****************")
    }

    /// Whether the `data` of cluster-info is signed with this token, or `None` if the cluster has no
    /// token of its id.
    pub(super) fn has_signed(&self, data: &Value) -> Option<bool> {
        let signature = data[format!("jws-kubeconfig-{}", self.id)].as_str()?;
        let (header, signature) = signature.split_once("..")?;
        let signed = format!("{header}.{}", URL_SAFE_NO_PAD.encode(data["kubeconfig"].as_str()?));
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.secret.as_bytes());
        Some(
            hmac::verify(&key, signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?).is_ok(),
        )
    }
}

/// `sha256:HEX` of a CA's public key.
#[derive(Debug, Clone, PartialEq)]
pub struct CaCertHash(pub(crate) String);

impl CaCertHash {
    pub fn parse(text: &str) -> Result<CaCertHash> {
        let hex = text.strip_prefix("sha256:").unwrap_or_default();
        let is_hash = hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        ensure!(is_hash, "a CA hash is sha256: followed by 64 hexadecimal digits");
        Ok(CaCertHash(text.to_lowercase()))
    }

    pub(super) fn of(certificate: &CertificateDer) -> Option<CaCertHash> {
        let key = ParsedCertificate::try_from(certificate).ok()?.subject_public_key_info();
        Some(CaCertHash(format!("sha256:{}", poolkeeper_revision::sha256_hex(&key))))
    }
}
