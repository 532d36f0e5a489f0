//! This module encodes the two certificate extensions of interoperable RA-TLS, whose values are
//! CBOR.

use std::convert::Infallible;

use minicbor::data::Tag;
use minicbor::{Decoder, Encoder, encode};
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags};
use sha2::{Digest as _, Sha256, Sha384, Sha512};

use crate::{Collateral, CollateralParts, SignedDocument};

/// The object identifier of `tcg-dice-conceptual-message-wrapper`, the extension that holds a quote
/// and its claims.
pub const EVIDENCE: [u32; 6] = [2, 23, 133, 5, 4, 9];

/// The object identifier of `tcg-dice-endorsement-manifest`, the extension that holds collateral.
pub const ENDORSEMENTS: [u32; 6] = [2, 23, 133, 5, 4, 2];

/// IANA's tag for an Intel TEE quote.
const INTEL_QUOTE: Tag = Tag::new(60000);
const ENDORSEMENTS_VERSION: u32 = 1;
/// As much as a TLS handshake could carry without compression.
const LONGEST_ENDORSEMENTS: usize = 64 << 10;
/// Each block of zlib costs its reader a set of tables, even if it is empty. Collateral has one or two.
const MOST_BLOCKS: usize = 8;
const KEY_CLAIM: &str = "pubkey-hash";

/// Numbers from IANA's Named Information registry.
const SHA_256: u8 = 1;
const SHA_384: u8 = 7;
const SHA_512: u8 = 8;

type Written<'a> = Result<&'a mut Encoder<Vec<u8>>, encode::Error<Infallible>>;

fn cbor(write: impl FnOnce(&mut Encoder<Vec<u8>>) -> Written<'_>) -> Vec<u8> {
    let mut encoder = Encoder::new(Vec::new());
    write(&mut encoder).expect("a vector takes everything");
    encoder.into_writer()
}

/// Encodes the claims that name a key, which is given as a `SubjectPublicKeyInfo`. A quote holds
/// the SHA-256 hash of these claims.
pub fn claims(public_key: &[u8]) -> Vec<u8> {
    let hash = cbor(|out| out.array(2)?.u8(SHA_256)?.bytes(&Sha256::digest(public_key)));
    cbor(|out| out.map(1)?.str(KEY_CLAIM)?.bytes(&hash))
}

/// Whether `claims` name this key. Other claims are ignored, as the convention asks.
pub(super) fn names_key(claims: &[u8], public_key: &[u8]) -> Option<bool> {
    let mut claims = Decoder::new(claims);
    for _ in 0..claims.map().ok()?? {
        if claims.str().ok()? != KEY_CLAIM {
            claims.skip().ok()?;
            continue;
        }
        let mut entry = Decoder::new(claims.bytes().ok()?);
        entry.array().ok()?.filter(|len| *len == 2)?;
        let expected = match entry.u8().ok()? {
            SHA_256 => Sha256::digest(public_key).to_vec(),
            SHA_384 => Sha384::digest(public_key).to_vec(),
            SHA_512 => Sha512::digest(public_key).to_vec(),
            _ => return None,
        };
        return Some(entry.bytes().ok()? == expected);
    }
    None
}

/// Encodes a quote and its claims as the value of the [`EVIDENCE`] extension.
pub fn encode_evidence(quote: &[u8], claims: &[u8]) -> Vec<u8> {
    cbor(|out| out.tag(INTEL_QUOTE)?.array(2)?.bytes(quote)?.bytes(claims))
}

/// The quote and the claims.
pub(super) fn decode_evidence(value: &[u8]) -> Option<(&[u8], &[u8])> {
    let (mut fields, count) = tagged_array(value)?;
    let evidence = (fields.bytes().ok()?, fields.bytes().ok()?);
    (count == 2 && fields.position() == value.len()).then_some(evidence)
}

/// Encodes collateral as the value of the [`ENDORSEMENTS`] extension.
pub fn encode_endorsements(collateral: &Collateral) -> Vec<u8> {
    let parts = collateral.to_parts();
    let fields = [
        parts.tcb_info.json.as_bytes(),
        parts.tcb_info.issuer_chain.as_bytes(),
        &parts.pck_crl,
        &parts.root_ca_crl,
        parts.pck_crl_issuer_chain.as_bytes(),
        parts.qe_identity.json.as_bytes(),
        parts.qe_identity.issuer_chain.as_bytes(),
    ];
    cbor(|out| {
        let out = out.tag(INTEL_QUOTE)?.array(8)?.u32(ENDORSEMENTS_VERSION)?;
        fields.into_iter().try_fold(out, Encoder::bytes)
    })
}

/// Encodes the same value compressed with zlib, as a string of bytes. Real collateral takes up to
/// 20 KB otherwise, and Mbed TLS takes no more than 16,384 bytes of certificates.
pub fn encode_packed_endorsements(collateral: &Collateral) -> Vec<u8> {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&encode_endorsements(collateral), 6);
    cbor(|out| out.bytes(&packed))
}

pub(super) fn decode_endorsements(value: &[u8]) -> Option<Collateral> {
    match Decoder::new(value).bytes() {
        Ok(packed) => decode_plain_endorsements(&unpack(packed)?),
        Err(_) => decode_plain_endorsements(value),
    }
}

/// A peer that has proved nothing sends this, so both its size and the work are bounded.
fn unpack(mut packed: &[u8]) -> Option<Vec<u8>> {
    let flags = inflate_flags::TINFL_FLAG_PARSE_ZLIB_HEADER
        | inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF
        | inflate_flags::TINFL_FLAG_STOP_ON_BLOCK_BOUNDARY;
    let mut state = Box::<DecompressorOxide>::default();
    let (mut plain, mut len) = (vec![0; LONGEST_ENDORSEMENTS], 0);
    for _ in 0..MOST_BLOCKS {
        let (status, read, written) = decompress(&mut state, packed, &mut plain, len, flags);
        (packed, len) = (packed.get(read..)?, len + written);
        match status {
            TINFLStatus::BlockBoundary => {}
            TINFLStatus::Done => return Some(plain[..len].into()),
            _ => return None,
        }
    }
    None
}

fn decode_plain_endorsements(value: &[u8]) -> Option<Collateral> {
    // A ninth field, the time of creation, is signed by nobody and so of no use.
    let (mut fields, _) = tagged_array(value).filter(|(_, count)| matches!(count, 8 | 9))?;
    fields.u32().ok()?;
    let fields: Vec<_> = (0..7).map(|_| fields.bytes().ok()).collect::<Option<_>>()?;
    // Writers in C count a string's final NUL.
    let text = |at: usize| Some(str::from_utf8(fields[at]).ok()?.trim_end_matches('\0').to_owned());
    let document = |at| Some(SignedDocument { json: text(at)?, issuer_chain: text(at + 1)? });
    let parts = CollateralParts {
        tcb_info: document(0)?,
        pck_crl: fields[2].to_vec(),
        root_ca_crl: fields[3].to_vec(),
        pck_crl_issuer_chain: text(4)?,
        qe_identity: document(5)?,
    };
    Collateral::from_parts(parts).ok()
}

fn tagged_array(value: &[u8]) -> Option<(Decoder<'_>, u64)> {
    let mut fields = Decoder::new(value);
    fields.tag().ok().filter(|tag| *tag == INTEL_QUOTE)?;
    let count = fields.array().ok()??;
    Some((fields, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_has_the_bytes_that_the_convention_prescribes() {
        let hash_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let claims = claims(b"abc");
        let expected = format!("a16b{}582482015820{hash_of_abc}", hex::encode("pubkey-hash"));
        assert_eq!(hex::encode(&claims), expected);
        let evidence = encode_evidence(&[7], &claims);
        assert_eq!(hex::encode(&evidence), format!("d9ea608241075833{expected}"));
        assert_eq!(decode_evidence(&evidence), Some((&[7][..], &claims[..])));
        assert_eq!(decode_evidence(&[evidence, vec![0]].concat()), None);
    }

    #[test]
    fn packed_collateral_is_bounded_in_size_and_in_blocks() {
        let pack = |plain: &[u8]| miniz_oxide::deflate::compress_to_vec_zlib(plain, 6);
        let with_empty_blocks = |count| {
            let packed = pack(b"tea");
            [&packed[..2], &[0, 0, 0, 0xff, 0xff].repeat(count), &packed[2..]].concat()
        };
        assert_eq!(unpack(&with_empty_blocks(MOST_BLOCKS - 1)).unwrap(), b"tea");
        assert_eq!(unpack(&with_empty_blocks(MOST_BLOCKS)), None);
        assert_eq!(unpack(&pack(&[7; LONGEST_ENDORSEMENTS + 1])), None);
    }

    #[test]
    fn a_key_is_known_by_any_required_hash_and_among_other_claims() {
        let hashes = [Sha384::digest("key").to_vec(), Sha512::digest("key").to_vec()];
        for (algorithm, hash) in [SHA_384, SHA_512].into_iter().zip(hashes) {
            let entry = cbor(|out| out.array(2)?.u8(algorithm)?.bytes(&hash));
            let claims =
                cbor(|out| out.map(2)?.str("nonce")?.bytes(&[1])?.str(KEY_CLAIM)?.bytes(&entry));
            assert_eq!(names_key(&claims, b"key"), Some(true));
            assert_eq!(names_key(&claims, b"another"), Some(false));
        }
        assert_eq!(names_key(&cbor(|out| out.map(1)?.str("nonce")?.bytes(&[1])), b"key"), None);
    }
}
