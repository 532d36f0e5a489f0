//! The manual's table of key dependencies, one input at a time.

use samovar_attest::{Digest, Identity};
use samovar_sim_cpu::{Error, KeyError, Machine, Secs, quoting_enclave};
use sgx_isa::{AttributesFlags, ErrorCode, Keyname, Keypolicy, Keyrequest, Targetinfo};

#[derive(Clone)]
struct Inputs {
    machine: Machine,
    secs: Secs,
    request: Keyrequest,
}

type Change = fn(&mut Inputs);

const CHANGES: [(&str, Change); 11] = [
    ("machine", |it| it.machine = Machine::new([2; 16], 2)),
    ("microcode", |it| it.machine = Machine::new([1; 16], 3)),
    ("mrenclave", |it| it.secs.mrenclave[31] ^= 1),
    ("mrsigner", |it| it.secs.mrsigner[31] ^= 1),
    ("product", |it| it.secs.isvprodid += 1),
    ("svn", |it| it.secs.isvsvn += 1),
    ("debug", |it| it.secs.attributes.flags |= AttributesFlags::DEBUG),
    ("xfrm", |it| it.secs.attributes.xfrm = 0xe7),
    ("asked-svn", |it| it.request.isvsvn += 1),
    ("asked-cpusvn", |it| it.request.cpusvn[0] += 1),
    ("keyid", |it| it.request.keyid[0] += 1),
];

impl Inputs {
    fn new(name: Keyname, keypolicy: Keypolicy) -> Self {
        let (mrenclave, mrsigner) = (Digest([3; 32]), Digest([4; 32]));
        let secs = Identity { mrenclave, mrsigner, product_id: 5, svn: 6, debug: false }.into();
        let request = Keyrequest { keyname: name as u16, keypolicy, ..Keyrequest::default() };
        Self { machine: Machine::new([1; 16], 2), secs, request }
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    fn key(&self) -> Result<[u8; 16], KeyError> {
        self.machine.egetkey(&self.secs, &self.request)
    }

    fn dependencies(&self) -> String {
        let matters = |change| self.with(change).key().unwrap() != self.key().unwrap();
        let names: Vec<_> = CHANGES.iter().filter(|it| matters(it.1)).map(|it| it.0).collect();
        names.join(" ")
    }
}

#[test]
fn each_key_depends_on_what_the_manual_says_and_on_nothing_else() {
    let seal = |policy| Inputs::new(Keyname::Seal, policy);
    let asked = "asked-svn asked-cpusvn keyid";
    for (inputs, expected) in [
        (seal(Keypolicy::MRENCLAVE), format!("machine mrenclave product debug {asked}")),
        (seal(Keypolicy::MRSIGNER), format!("machine mrsigner product debug {asked}")),
        (seal(Keypolicy::all()), format!("machine mrenclave mrsigner product debug {asked}")),
        (
            seal(Keypolicy::empty()).with(|it| it.request.attributemask[1] = u64::MAX),
            format!("machine product debug xfrm {asked}"),
        ),
        (
            Inputs::new(Keyname::Report, Keypolicy::all()),
            "machine microcode mrenclave debug xfrm keyid".into(),
        ),
        (
            Inputs::new(Keyname::Provision, Keypolicy::MRENCLAVE)
                .with(|it| it.secs.attributes.flags |= AttributesFlags::PROVISIONKEY),
            "machine mrsigner product debug asked-svn asked-cpusvn".into(),
        ),
    ] {
        assert_eq!(inputs.dependencies(), expected);
    }
}

#[test]
fn a_request_beyond_the_enclaves_rights_gets_the_manuals_error() {
    let code = KeyError::Code;
    let requests: [(Change, _); 8] = [
        (|it| it.request.isvsvn = 7, code(ErrorCode::InvalidIsvsvn)),
        (|it| it.request.cpusvn[0] = 3, code(ErrorCode::InvalidCpusvn)),
        (|it| it.request.cpusvn[15] = 1, code(ErrorCode::InvalidCpusvn)),
        (|it| it.request.keyname = 5, code(ErrorCode::InvalidKeyname)),
        (|it| it.request.keyname = Keyname::Einittoken as u16, code(ErrorCode::InvalidAttribute)),
        (
            |it| it.request.keyname = Keyname::ProvisionSeal as u16,
            code(ErrorCode::InvalidAttribute),
        ),
        (|it| it.request._reserved1 = 1, KeyError::Reserved),
        (|it| it.request._reserved2[435] = 1, KeyError::Reserved),
    ];
    for (change, error) in requests {
        assert_eq!(Inputs::new(Keyname::Seal, Keypolicy::all()).with(change).key(), Err(error));
    }
}

#[test]
fn only_an_unaltered_report_from_this_machine_for_its_quoting_enclave_is_quoted() {
    let Inputs { machine, secs, .. } = Inputs::new(Keyname::Seal, Keypolicy::all());
    let good = machine.ereport(&secs, &quoting_enclave(), &[9; 64]);
    assert_eq!(machine.quote(&good).unwrap()[48..432], good.mac_data()[..]);

    let mut altered = good.clone();
    altered.isvsvn += 1;
    let for_another = machine.ereport(&secs, &Targetinfo::from(good), &[9; 64]);
    let from_another = Machine::new([2; 16], 2).ereport(&secs, &quoting_enclave(), &[9; 64]);
    for report in [altered, for_another, from_another] {
        assert!(matches!(machine.quote(&report), Err(Error::ForeignReport)));
    }
}
