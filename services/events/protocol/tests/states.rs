//! Shapes, sealed states and the handshake.

use std::collections::BTreeMap;

use samovar_events_protocol::handshake::{Offer, answer};
use samovar_events_protocol::{Key, OldState, encode, kept, save_state};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

macro_rules! states {
    ($($item:item)*) => { $(#[derive(Serialize, Deserialize)] $item)* };
}

states! {
    struct Old { low: u32, high: u32 }
    struct Renamed { low: u32, high: u32 }
    struct Swapped { high: u32, low: u32 }
    struct Signed { low: i32, high: u32 }
    struct Shorter { low: u32 }
    enum Mode { Off, On(u8) }
    enum Reordered { On(u8), Off }
    enum Longer { Off, On(u8), Auto }
}

fn reads<T: Serialize + DeserializeOwned>(old: &impl Serialize) -> bool {
    OldState::new(&save_state(old)).read::<T>().is_some()
}

#[test]
fn a_state_is_read_only_in_the_shape_in_which_it_was_saved() {
    let old = Old { low: 2, high: 4 };
    assert!(reads::<Old>(&old) && reads::<Renamed>(&old));
    assert!(
        !reads::<Swapped>(&old)
            && !reads::<Signed>(&old)
            && !reads::<Shorter>(&old)
            && !reads::<(u32, u32)>(&old)
    );

    let nested = BTreeMap::from([(1_u8, vec![None, Some(old)])]);
    assert!(reads::<BTreeMap<u8, Vec<Option<Renamed>>>>(&nested));
    assert!(!reads::<BTreeMap<u8, Vec<Option<Swapped>>>>(&nested));
    assert!(!reads::<BTreeMap<i8, Vec<Option<Old>>>>(&nested));

    assert!(reads::<Longer>(&Mode::On(0)) && reads::<Longer>(&Mode::Off));
    assert!(
        !reads::<(Reordered,)>(&(Mode::Off, 0_u8)) && !reads::<(Reordered, u8)>(&(Mode::On(0),))
    );
}

#[test]
fn a_state_with_no_shape_is_read_only_by_a_module_that_asks_for_that() {
    let (bare, shaped) = (encode(&7_u32, &[]), save_state(&7_u32));
    assert_eq!(
        [OldState::new(&bare).read(), OldState::new(&bare).read_shapeless()],
        [None, Some(7_u32)]
    );
    assert_eq!(
        [OldState::new(&shaped).read(), OldState::new(&shaped).read_shapeless()],
        [Some(7_u32), None]
    );
}

#[test]
fn a_sealed_state_of_the_first_format_opens_under_its_key_and_unchanged() {
    let (key, sealed) = (Key::from([7; 16]), include_bytes!("state-1.sealed"));
    let snapshot = kept::open(&key, sealed).unwrap();
    let Old { low, high } = OldState::new(&snapshot.state[0]).read().unwrap();
    assert_eq!((low, high, snapshot.ends[0].0), (2, 4, 9));
    assert_eq!(kept::locker(&key)[..4], [76, 78, 250, 207]);
    assert!(kept::open(&[8; 16].into(), sealed).is_none());
    for at in 0..sealed.len() {
        let mut altered = *sealed;
        altered[at] ^= 1;
        assert!(kept::open(&key, &altered).is_none() && kept::open(&key, &sealed[..at]).is_none());
    }
}

#[test]
fn both_sides_of_a_handshake_agree_and_a_recorded_offer_gives_other_keys() {
    for key in [None, Some(&Key::from([7; 16]))] {
        let (offer, message) = Offer::new(key, |it| it.fill(1));
        let (reply, instance) = answer(key, |it| it.fill(2), &message).unwrap();
        let deployer = offer.finish(&reply).unwrap();
        assert!(
            deployer.statement == instance.statement && deployer.keys[0].0 != deployer.keys[1].0
        );
        assert!((0..2).all(|side| deployer.keys[side].0 == instance.keys[side].0));
        let (_, other) = answer(key, |it| it.fill(3), &message).unwrap();
        assert!(other.statement != instance.statement && other.keys[0].0 != instance.keys[0].0);
    }
    let (_, message) = Offer::new(Some(&[7; 16].into()), |it| it.fill(1));
    assert!(answer(Some(&[8; 16].into()), |it| it.fill(2), &message).is_none());
}
