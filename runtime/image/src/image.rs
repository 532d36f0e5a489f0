//! A signed enclave, ready to load.

use crate::code::Survey;
use crate::{
    Error, Layout, Product, Runtime, Settings, Signature, SigningKey, Symbols, Thread, XFRM_AVX,
    XFRM_AVX512,
};

/// Pages, and a signature that matches them.
#[derive(Debug)]
pub struct Image {
    layout: Layout,
    signature: Signature,
    runtime: Runtime,
    threads: Vec<Thread>,
    survey: Survey,
    elf: Option<Vec<u8>>,
}

impl Image {
    /// Lays out an ELF and signs it.
    pub fn sign(
        elf: Vec<u8>,
        settings: Settings,
        product: Product,
        key: &SigningKey,
    ) -> Result<Self, Error> {
        let layout = Layout::from_elf(&elf, settings)?;
        let image =
            Self::new(layout, |mrenclave, debug| Signature::sign(mrenclave, debug, product, key))?;
        Ok(Self { elf: Some(elf), ..image })
    }

    /// Lays out an ELF and signs it with the built-in key.
    pub fn from_elf(elf: Vec<u8>, settings: Settings) -> Result<Self, Error> {
        Self::sign(elf, settings, Product::default(), &SigningKey::built_in())
    }

    /// Joins pages to their signature. Pages without one are signed with the built-in key.
    pub fn from_layout(layout: Layout, signature: Option<Signature>) -> Result<Self, Error> {
        Self::new(layout, |mrenclave, debug| match signature {
            Some(signature) => Ok(signature),
            None => Signature::sign(mrenclave, debug, Product::default(), &SigningKey::built_in()),
        })
    }

    fn new(
        layout: Layout,
        sign: impl FnOnce([u8; 32], bool) -> Result<Signature, Error>,
    ) -> Result<Self, Error> {
        let runtime = Runtime::read(&layout)?;
        let threads = layout.threads()?;
        let (survey, mrenclave, signature) = std::thread::scope(|scope| {
            let code =
                || Survey::of(layout.bytes(&runtime.text).unwrap_or_default(), runtime.text.start);
            let (beside, mrenclave) =
                (std::thread::Builder::new().spawn_scoped(scope, code), layout.measure());
            let signature = sign(mrenclave, runtime.debug);
            (beside.ok().and_then(|it| it.join().ok()).unwrap_or_else(code), mrenclave, signature)
        });
        let signature = signature?;
        let signed = signature.sigstruct().enclavehash;
        if signed != mrenclave {
            let [signed, actual] = [signed, mrenclave].map(|hash| hex::encode(&hash[..8]) + "…");
            return Err(Error::WrongSignature { signed, actual });
        }
        Ok(Self { layout, signature, runtime, threads, survey, elf: None })
    }

    /// The same pages under another signature, which must be for them.
    pub fn with_signature(self, signature: Signature) -> Result<Self, Error> {
        Ok(Self { elf: self.elf, ..Self::from_layout(self.layout, Some(signature))? })
    }

    /// Takes `elf` as the source of function names, if it holds this image's code.
    pub fn attach_symbols(&mut self, elf: &[u8]) -> bool {
        let matches =
            Symbols::new(elf).and_then(|it| it.text()) == self.layout.bytes(&self.runtime.text);
        if matches {
            self.elf = Some(elf.to_vec());
        }
        matches
    }

    /// Refuses an image whose signature forbids its own instructions. Hardware would load it, and
    /// fault on the first of them.
    pub fn check_instructions_allowed(&self) -> Result<(), Error> {
        for (extension, used, needed) in [
            ("AVX", self.survey.uses_avx, XFRM_AVX),
            ("AVX-512", self.survey.uses_avx512, XFRM_AVX512),
        ] {
            if used && !self.signature.allows(needed) {
                let signed = self.signature.sigstruct().attributes.xfrm;
                return Err(Error::InstructionsNotAllowed { extension, signed, needed });
            }
        }
        Ok(())
    }

    /// MRENCLAVE: the hash of the pages and their places.
    pub fn mrenclave(&self) -> [u8; 32] {
        self.signature.sigstruct().enclavehash
    }

    /// The pages.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The signature.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Where the heap and the code are.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// The threads, the main one first. There is at least one.
    pub fn threads(&self) -> &[Thread] {
        &self.threads
    }

    /// The bytes of each thread's stack.
    pub fn stack_size(&self) -> u64 {
        self.threads[0].stack.end - self.threads[0].stack.start
    }

    /// The bytes of the heap.
    pub fn heap_size(&self) -> u64 {
        self.runtime.heap.end - self.runtime.heap.start
    }

    /// What the code is made of.
    pub fn survey(&self) -> &Survey {
        &self.survey
    }

    /// The ELF that the image was made from, if it is known.
    pub fn elf(&self) -> Option<&[u8]> {
        self.elf.as_deref()
    }

    /// Names for addresses, if the ELF is known. Making them takes a while; keep the result.
    pub fn symbols(&self) -> Option<Symbols<'_>> {
        Symbols::new(self.elf()?)
    }
}
