//! PEM, DER and PKCS#12. A file is known by its content.

use p12_keystore::Pkcs12Archive;
use p12_keystore::error::Error as Pkcs12Error;
use pkcs8::EncryptedPrivateKeyInfoRef;
use rustls::pki_types::PrivateKeyDer;
use samovar_attest::Invalid;
use x509_cert::Certificate;
use x509_cert::der::Decode;
use zeroize::Zeroizing;

const WRONG_PASSWORD: &str = "the password does not open it; give the right one with --password";

/// The keys and certificates of one file or several, each in DER.
#[derive(Default)]
pub struct Contents {
    pub(super) keys: Vec<Zeroizing<Vec<u8>>>,
    pub(super) certificates: Vec<Vec<u8>>,
}

impl Contents {
    /// Adds what a file holds. `text` is the same file decoded as text, in case it is PEM.
    pub fn add(&mut self, bytes: &[u8], text: &str, password: &str) -> Result<(), Invalid> {
        let before = (self.keys.len(), self.certificates.len());
        match bytes {
            [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..] => Err(invalid(
                "it is a JKS or JCEKS key store; convert it with `keytool -importkeystore \
                 -srckeystore FILE -destkeystore FILE.p12 -deststoretype PKCS12`",
            )),
            _ if text.contains("-----BEGIN") => self.add_pem(text, password),
            // A SEQUENCE that begins with the version, 3.
            [0x30, 0x82, _, _, 2, 1, 3, ..] | [0x30, 0x83, _, _, _, 2, 1, 3, ..] => {
                self.add_pkcs12(bytes, password)
            }
            [0x30, 0x80, 2, 1, 3, ..] => Err(invalid(
                "it is PKCS#12 in BER; convert it with `openssl pkcs12 -in FILE -out FILE.pem`",
            )),
            _ if Certificate::from_der(bytes).is_ok() => self.add_certificate(bytes),
            _ if EncryptedPrivateKeyInfoRef::try_from(bytes).is_ok() => {
                self.add_encrypted_key(bytes, password)
            }
            _ if PrivateKeyDer::try_from(bytes).is_ok() => {
                self.keys.push(bytes.to_vec().into());
                Ok(())
            }
            _ => Ok(()),
        }?;
        if before == (self.keys.len(), self.certificates.len()) {
            return Err(invalid("it holds no key or certificate; give PEM, DER or PKCS#12"));
        }
        Ok(())
    }

    /// The certificates, of which there must be one.
    pub fn into_certificates(self) -> Result<Vec<Vec<u8>>, Invalid> {
        match self.certificates.is_empty() {
            true => Err(invalid("it holds a key but no certificate; give the certificate's file")),
            false => Ok(self.certificates),
        }
    }

    fn add_pem(&mut self, text: &str, password: &str) -> Result<(), Invalid> {
        let blocks = pem::parse_many(text).unwrap_or_default();
        if blocks.len() != text.matches("-----BEGIN").count() {
            return Err(invalid("its PEM is damaged or cut short; copy the whole file again"));
        }
        for block in blocks {
            let label = block.tag().to_owned();
            let has_own_cipher = block.headers().get("DEK-Info").is_some();
            let der = Zeroizing::new(block.into_contents());
            match label.as_str() {
                _ if has_own_cipher => {
                    return Err(invalid(
                        "its key has OpenSSL's old encryption; convert it with \
                         `openssl pkcs8 -topk8 -in FILE -out NEW`",
                    ));
                }
                "CERTIFICATE" | "X509 CERTIFICATE" => self.add_certificate(&der)?,
                "PRIVATE KEY" | "RSA PRIVATE KEY" | "EC PRIVATE KEY" => self.keys.push(der),
                "ENCRYPTED PRIVATE KEY" => self.add_encrypted_key(&der, password)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_certificate(&mut self, der: &[u8]) -> Result<(), Invalid> {
        Certificate::from_der(der)
            .map_err(|_| invalid("a certificate in it is damaged; copy the whole file again"))?;
        self.certificates.push(der.to_vec());
        Ok(())
    }

    fn add_encrypted_key(&mut self, der: &[u8], password: &str) -> Result<(), Invalid> {
        let encrypted = EncryptedPrivateKeyInfoRef::try_from(der).map_err(|_| {
            invalid("its key's cipher is not PBES2; convert it with `openssl pkcs8 -topk8`")
        })?;
        let key = encrypted.decrypt(password).map_err(|_| invalid(WRONG_PASSWORD))?;
        self.keys.push(key.to_bytes());
        Ok(())
    }

    /// A store that was exported with no password opens whatever password is given.
    fn add_pkcs12(&mut self, bytes: &[u8], password: &str) -> Result<(), Invalid> {
        let archive = Pkcs12Archive::from_pkcs12(bytes, password)
            .or_else(|error| Pkcs12Archive::from_pkcs12(bytes, "").map_err(|_| error))
            .map_err(|error| match error {
                Pkcs12Error::MacError(_) => invalid(WRONG_PASSWORD),
                _ => Invalid(format!(
                    "its PKCS#12 cannot be read ({error}); copy it again, or convert it with \
                     `openssl pkcs12 -in FILE -out FILE.pem`"
                )),
            })?;
        self.keys.extend(archive.keys.iter().map(|bag| bag.key.as_der().to_vec().into()));
        archive.certs.iter().try_for_each(|bag| self.add_certificate(bag.cert.as_der()))
    }
}

pub(super) fn invalid(message: &str) -> Invalid {
    Invalid(message.into())
}
