//! What describes a deployment: an application, a cluster, a policy, a credential, a cost model
//! and a size.
#![no_main]

use libfuzzer_sys::fuzz_target;
use samovar_attest::Policy;
use samovar_events_descriptor::{Descriptor, parse};
use samovar_host::cost::CostModel;
use samovar_messaging_protocol::Manifest;
use samovar_messaging_protocol::routing::Node;

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    if let Ok(application) =
        parse(&text, "app.yaml".as_ref()).and_then(|it| Descriptor::from_value(&it))
    {
        application.graph();
    }
    if let Ok(manifest) = Manifest::from_toml(&text) {
        assert_eq!(Manifest::from_toml(&manifest.to_toml()).as_ref(), Ok(&manifest));
        let shape = Manifest::from_bound(&manifest.bound()).unwrap().shape().unwrap();
        Node::memory(&shape, 0);
    }
    let _ = Policy::from_toml(&text).map(|it| it.settings_hash_with(b""));
    let _ = text.parse::<samovar_image::Size>().map(|it| it.to_string());
    let _ = samovar_aggregate_protocol::Credential::from_text(&text);
    // Any other text would be taken for a path.
    if text.starts_with('{') {
        let _ = text.parse::<CostModel>().map(|it| (it.round_trip(), it.summary()));
    }
});
