//! PEM.

/// Encodes `der` as one PEM block with the given label, such as `CERTIFICATE`.
pub fn encode_pem(label: &str, der: &[u8]) -> String {
    let config = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
    pem::encode_config(&pem::Pem::new(label, der), config)
}

/// Returns the content of every PEM block in `text` that has the given label. The result is empty
/// if the text is damaged.
pub fn decode_pem(label: &str, text: &[u8]) -> Vec<Vec<u8>> {
    let blocks = pem::parse_many(text).unwrap_or_default().into_iter();
    blocks.filter(|block| block.tag() == label).map(pem::Pem::into_contents).collect()
}
