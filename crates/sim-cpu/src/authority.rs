//! The simulator's certificates, in the shape of Intel's: a root, a CA for platforms, and a signer
//! of collateral. One key plays every part, as it is no secret.

use dcap_qvl::oids;
use rcgen::{
    BasicConstraints, CertificateParams, CertificateRevocationListParams, CustomExtension,
    DistinguishedName, DnType, IsCa, Issuer, KeyIdMethod, KeyUsagePurpose, RevokedCertParams,
};
use samovar_attest::{Digest, EcdsaKey, Time, check_cpu, decode_pem, encode_pem};
use time::OffsetDateTime;
use yasna::DERWriter;
use yasna::models::ObjectIdentifier;

use crate::Error;

const KEY: &[u8] = include_bytes!("simulator-key.pem");
const ROOT: &str = include_str!("simulator-root.pem");

/// "SIMULA", which no real platform has.
pub(crate) const FMSPC: [u8; 6] = *b"SIMULA";
pub(crate) const PCE_SVN: u16 = 1;

/// Who a certificate is for. The number is its serial number.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Root = 1,
    PlatformCa,
    CollateralSigner,
    Platform,
}

impl Role {
    fn parameters(self) -> CertificateParams {
        let (name, is_ca) = match self {
            Self::Root => ("Samovar Simulator Root (proves nothing)", true),
            Self::PlatformCa => ("Samovar Simulator PCK CA", true),
            Self::CollateralSigner => ("Samovar Simulator TCB Signing", false),
            Self::Platform => ("Samovar Simulator PCK Certificate", false),
        };
        let mut parameters = CertificateParams::default();
        parameters.distinguished_name = DistinguishedName::new();
        parameters.distinguished_name.push(DnType::CommonName, name);
        parameters.serial_number = Some((self as u64).into());
        parameters.key_identifier_method = KeyIdMethod::PreSpecified(vec![self as u8]);
        if is_ca {
            parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        }
        parameters
    }
}

pub(crate) struct Authority {
    pub key: EcdsaKey,
}

impl Authority {
    pub fn new() -> Result<Self, Error> {
        check_cpu().map_err(Error::signing)?;
        let key = EcdsaKey::from_pkcs8(&decode_pem("PRIVATE KEY", KEY).concat());
        Ok(Self { key: key.map_err(Error::signing)? })
    }

    pub fn sign(&self, message: &[u8]) -> Result<[u8; 64], Error> {
        self.key.sign_raw(message).map_err(Error::signing)
    }

    /// The PEM chain of one of the root's children.
    pub fn chain(&self, role: Role) -> Result<String, Error> {
        Ok(self.issue(&role.parameters(), Role::Root)? + ROOT)
    }

    /// The PEM chain of a platform with this microcode.
    pub fn platform_chain(&self, cpusvn: [u8; 16]) -> Result<String, Error> {
        let mut parameters = Role::Platform.parameters();
        let oid: Vec<_> = oids::SGX_EXTENSION.arcs().map(u64::from).collect();
        parameters.custom_extensions =
            vec![CustomExtension::from_oid_content(&oid, sgx_extension(cpusvn))];
        Ok(self.issue(&parameters, Role::PlatformCa)? + &self.chain(Role::PlatformCa)?)
    }

    /// A revocation list, in DER. That of platforms is about as long as Intel's, and names no real serial.
    pub fn revocation_list(&self, issuer: Role, from: Time, until: Time) -> Result<Vec<u8>, Error> {
        let date = |time: Time| {
            OffsetDateTime::from_unix_timestamp(time.0.try_into().unwrap_or(i64::MAX))
                .map_err(Error::signing)
        };
        let entries = if matches!(issuer, Role::PlatformCa) { 64 } else { 0 };
        let revoked = (0..entries).map(|it: u8| {
            let serial_number = [&[1], &Digest::of(&[&[it]]).0[..19]].concat().into();
            Ok(RevokedCertParams {
                serial_number,
                revocation_time: date(from)?,
                reason_code: None,
                invalidity_date: None,
            })
        });
        let issuer = issuer.parameters();
        let list = CertificateRevocationListParams {
            this_update: date(from)?,
            next_update: date(until)?,
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: revoked.collect::<Result<_, Error>>()?,
            key_identifier_method: issuer.key_identifier_method.clone(),
        };
        let list = list.signed_by(&Issuer::new(issuer, &self.key)).map_err(Error::signing)?;
        Ok(list.der().to_vec())
    }

    fn issue(&self, parameters: &CertificateParams, issuer: Role) -> Result<String, Error> {
        let certificate =
            parameters.signed_by(&self.key, &Issuer::new(issuer.parameters(), &self.key));
        Ok(encode_pem("CERTIFICATE", certificate.map_err(Error::signing)?.der()))
    }
}

/// What Intel's PCK certificates say of a platform. Each field's OID extends that of its parent.
fn sgx_extension(cpusvn: [u8; 16]) -> Vec<u8> {
    fn field(writer: DERWriter, path: &[u64], value: impl FnOnce(DERWriter)) {
        let oid = oids::SGX_EXTENSION.arcs().map(u64::from).chain(path.iter().copied()).collect();
        writer.write_sequence(|pair| {
            pair.next().write_oid(&ObjectIdentifier::new(oid));
            value(pair.next());
        });
    }
    let tcb = |writer: DERWriter| {
        writer.write_sequence(|fields| {
            for (number, component) in (1..).zip(cpusvn) {
                field(fields.next(), &[2, number], |it| it.write_u8(component));
            }
            field(fields.next(), &[2, 17], |it| it.write_u16(PCE_SVN));
            field(fields.next(), &[2, 18], |it| it.write_bytes(&cpusvn));
        });
    };
    let (ppid, pce_id, standard_sgx) = ([0; 16], [0; 2], 0);
    yasna::construct_der(|writer| {
        writer.write_sequence(|fields| {
            field(fields.next(), &[1], |it| it.write_bytes(&ppid));
            field(fields.next(), &[2], tcb);
            field(fields.next(), &[3], |it| it.write_bytes(&pce_id));
            field(fields.next(), &[4], |it| it.write_bytes(&FMSPC));
            field(fields.next(), &[5], |it| it.write_enum(standard_sgx));
        });
    })
}
