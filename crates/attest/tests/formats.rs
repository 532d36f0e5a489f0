//! Policies and approvals as they are stored. The known answers were computed in Python from the
//! documented formats, and must hold in every later version.

use samovar_attest::{Approval, BUILT_IN_SIGNER, Check, Digest, Policy, Time, UpgradeKey};

const APPROVAL: &str = include_str!("data/approval-1.json");
const UPGRADE_KEY: &str = "ea4a6c63e29c520abef5507b132ec5f9954776aebebe7b92421eea691446d22c";

fn full_policy() -> String {
    let [a, b] = [0xaa, 0xbb].map(|byte| Digest([byte; 32]));
    format!(
        "upgrade-key = '{a}'\nmrenclave = ['{b}', '{a}']\nmrsigner = '{a}'\nproduct-id = 3\n\
         min-svn = 2\nsettings-hash = '{b}'\nallow-tcb = ['OutOfDate', 'SWHardeningNeeded']\n\
         min-tcb-evaluation = 17\nallow-debug = true\nallow-simulated = true\n"
    )
}

fn hash(policy: &str, manifest: &str) -> String {
    Policy::from_toml(policy).unwrap().settings_hash_with(manifest.as_bytes()).to_string()
}

#[test]
fn the_settings_hash_has_its_known_answers() {
    assert_eq!(hash("", ""), "c84ee591e2cb4453e567bccecd83c734c1bd119b082b47295e6aeb3bfbce52b8");
    assert_eq!(
        hash(&full_policy(), "manifest"),
        "462696e2f0854ecfc3d034b599f8dd6d5b0eb849b3efc2e3a3941d84c16f3088"
    );
}

#[test]
fn the_settings_hash_follows_meaning_and_not_spelling() {
    let (policy, expected) = (full_policy(), hash(&full_policy(), ""));
    let respelt = policy.replace("'aaaa", "'0xAA:AA").replace("OutOfDate", "out-of-date");
    assert_eq!(hash(&format!("# A comment\r\n{respelt}"), ""), expected);
    assert_eq!(
        hash("allow-tcb = 'OutOfDate'\nmin-svn = 0", ""),
        hash("allow-tcb = ['OutOfDate']", "")
    );
    for line in policy.lines() {
        assert_ne!(hash(&policy.replace(line, ""), ""), expected, "{line}");
    }
}

#[test]
fn a_slip_in_a_policy_is_an_error_with_its_line() {
    let built_in = format!("mrsigner = '{BUILT_IN_SIGNER}'");
    for (text, expected) in [
        ("min-svn = 1\nmrenclve = 'aa'", "line 2: unknown field `mrenclve`"),
        ("\n\nmrenclave = 'abc'", "line 3: write it as 64 hexadecimal digits"),
        ("allow-tcb = ['Revoked']", "use one of UpToDate"),
        ("min-svn = 1\nmrenclave = []", "line 2: mrenclave is empty"),
        ("min-svn = 70000", "line 1"),
        ("allow-debug = 'no'", "line 1"),
        (&built_in, "built-in key"),
    ] {
        let error = Policy::from_toml(text).unwrap_err().to_string();
        assert!(error.contains(expected) && !error.contains('\n'), "{error}");
    }
}

#[test]
fn an_approval_of_format_1_holds_for_its_key_its_releases_and_its_tcb_rules_alone() {
    let policy = Policy { upgrade_key: UPGRADE_KEY.parse().ok(), ..Policy::default() };
    let check = |json: &str, policy| Approval::from_json(json).unwrap().check(policy);
    assert_eq!(check(APPROVAL, &policy), Ok(()));
    assert_eq!(Approval::from_json(APPROVAL).unwrap().to_json(), APPROVAL.trim_end());
    for field in ["\"0101", "\"0202", "\"0303", "\"0404"] {
        let altered = APPROVAL.replace(field, "\"0505");
        assert_eq!(check(&altered, &policy).unwrap_err().check, Check::Approval);
    }
    for (rule, other) in [
        ("\"OutOfDate\"", "\"ConfigurationNeeded\""),
        ("\"SWHardeningNeeded\",", ""),
        (": 17,", ": 16,"),
    ] {
        let altered = APPROVAL.replace(rule, other);
        assert_eq!(check(&altered, &policy).unwrap_err().check, Check::Approval);
    }
    let other = Some(UpgradeKey::generate().unwrap().public());
    let others = [Policy { upgrade_key: other, ..Policy::default() }, Policy::default()];
    assert!(others.iter().all(|policy| check(APPROVAL, policy).is_err()));
    assert!(Approval::from_json(&APPROVAL.replace("\"format\": 1", "\"format\": 2")).is_err());
}

#[test]
fn an_approval_of_format_2_holds_for_its_generation_alone() {
    let json = include_str!("data/approval-2.json");
    let policy = Policy::from_toml(
        r#"upgrade-key = "46f3296495559bdf6470658496071b25a3e3a970dfa3f4151256b5d4ae1bc46c""#,
    )
    .unwrap();
    let check = |json: &str| Approval::from_json(json).unwrap().check(&policy);
    assert_eq!(check(json), Ok(()));
    assert!(check(&json.replace("\"generation\": 3", "\"generation\": 4")).is_err());
}

#[test]
fn a_time_takes_its_offset_into_account() {
    assert_eq!("2025-07-04T12:28:44.5+02:00".parse(), Ok(Time(1_751_624_924)));
    assert_eq!(Time(1_751_624_924).to_string(), "2025-07-04T10:28:44Z");
    assert!("2025-07-04T10:28:44".parse::<Time>().is_err());
}
