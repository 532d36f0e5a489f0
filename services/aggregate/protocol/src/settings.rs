//! What a server is told as it starts.

use samovar_attest::Digest;

use crate::Invalid;

/// The settings that are bound into a server's quotes and sealing keys. A host that names another
/// owner gets a server that pinning clients refuse, and that cannot open the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Manifest {
    /// The [fingerprint](crate::Credential::fingerprint) of the owner's credential.
    pub owner: Digest,
}

impl Manifest {
    /// The bytes that are hashed.
    pub fn to_bytes(&self) -> Vec<u8> {
        format!("owner {}\n", self.owner).into()
    }

    /// Reads those.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Invalid> {
        let owner = String::from_utf8_lossy(bytes).strip_prefix("owner ").map(str::parse);
        let owner =
            owner.and_then(Result::ok).ok_or(Invalid("the manifest has no owner".into()))?;
        Ok(Self { owner })
    }
}

/// The settings that are not bound. They keep strangers from spoiling the totals, which the host can
/// do in any case, so no contributor's privacy rests on them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The address to listen at.
    pub address: String,
    /// The fingerprint of the token that adding takes, if it takes one.
    pub contributors: Option<Digest>,
}

impl Input {
    /// The address, and the fingerprint on a second line.
    pub fn to_bytes(&self) -> Vec<u8> {
        let token = self.contributors.map(|it| format!("\n{it}")).unwrap_or_default();
        (self.address.clone() + &token).into()
    }

    /// Reads those.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Invalid> {
        let text = String::from_utf8_lossy(bytes);
        let mut lines = text.lines();
        let address = lines.next().unwrap_or_default().into();
        let contributors = lines.next().map(str::parse).transpose();
        Ok(Self { address, contributors: contributors.or(Err(Invalid::layout()))? })
    }
}
