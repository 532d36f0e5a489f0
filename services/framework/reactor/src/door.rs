//! Which accepted connections may stay.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};

use samovar_abi::batch::Kind;

use crate::shared::lock;

const MOST_PER_ADDRESS: usize = 1024;

/// One address gets one in this many of the places that a service has at a port.
const ADDRESSES_TO_FILL: u64 = 8;

/// The places that each port can count on, so that a crowd at one cannot shut the others.
const MOST_RESERVED: usize = 64;

pub(crate) struct Door {
    places: usize,
    per_address: Option<usize>,
    taken: Arc<Mutex<Taken>>,
}

#[derive(Default)]
struct Taken {
    by_kind: BTreeMap<Kind, usize>,
    by_address: HashMap<(Kind, IpAddr), usize>,
    /// What one address may have, at the ports where the service has few places.
    shares: BTreeMap<Kind, usize>,
}

/// One connection's place, which is given back when this is dropped.
pub(crate) struct Pass {
    taken: Arc<Mutex<Taken>>,
    kind: Kind,
    address: (Kind, IpAddr),
}

impl Door {
    pub fn new(places: usize, per_address: Option<usize>) -> Self {
        Self { places, per_address, taken: Arc::default() }
    }

    /// Reserves places for a port.
    pub fn expect(&self, kind: Kind) {
        lock(&self.taken).by_kind.entry(kind).or_default();
    }

    pub fn share_out(&self, kind: Kind, places: u64) {
        let share = usize::try_from(places.div_ceil(ADDRESSES_TO_FILL)).unwrap_or(usize::MAX);
        lock(&self.taken).shares.insert(kind, share);
    }

    pub fn admit(&self, kind: Kind, address: IpAddr) -> Option<Pass> {
        let (address, mut taken) = (address.to_canonical(), lock(&self.taken));
        let share = taken.shares.get(&kind).copied().unwrap_or(usize::MAX);
        let share = share.min(MOST_PER_ADDRESS).min(self.places.div_ceil(2));
        let most =
            self.per_address.unwrap_or(if address.is_loopback() { usize::MAX } else { share });
        let address = (kind, holder_of(address));
        let reserved = (self.places / 8).min(MOST_RESERVED);
        let claim =
            |(&it, &count): (&Kind, &usize)| count.max(if it == kind { 0 } else { reserved });
        let has_room = taken.by_kind.iter().map(claim).sum::<usize>() < self.places;
        if !has_room || taken.by_address.get(&address).is_some_and(|count| *count >= most) {
            return None;
        }
        *taken.by_kind.entry(kind).or_default() += 1;
        *taken.by_address.entry(address).or_default() += 1;
        Some(Pass { taken: Arc::clone(&self.taken), kind, address })
    }
}

/// Whoever has one IPv6 address usually has its whole /64.
fn holder_of(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(it) => Ipv6Addr::from_bits(it.to_bits() >> 64 << 64).into(),
        IpAddr::V4(_) => address,
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let mut taken = lock(&self.taken);
        taken.by_kind.entry(self.kind).and_modify(|count| *count -= 1);
        if *taken.by_address.entry(self.address).and_modify(|count| *count -= 1).or_default() == 0 {
            taken.by_address.remove(&self.address);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn crowd(door: &Door, kind: u8, address: impl Fn(usize) -> String) -> Vec<Pass> {
        (0..20_000).map_while(|it| door.admit(Kind(kind), address(it).parse().unwrap())).collect()
    }

    #[test]
    fn one_address_or_network_gets_a_share_and_this_machine_gets_all() {
        let door = Door::new(16_384, None);
        assert_eq!(crowd(&door, 0, |_| "192.0.2.1".into()).len(), 1024);
        assert_eq!(crowd(&door, 0, |it| format!("2001:db8::{it:x}")).len(), 1024);
        assert_eq!(crowd(&door, 0, |_| "::ffff:127.0.0.1".into()).len(), 16_384);
        door.share_out(Kind(1), 256);
        assert_eq!(crowd(&door, 1, |_| "192.0.2.1".into()).len(), 32);
        assert!(lock(&door.taken).by_address.is_empty());
        assert_eq!(crowd(&Door::new(700, None), 0, |_| "192.0.2.1".into()).len(), 350);
        assert_eq!(crowd(&Door::new(700, Some(3)), 0, |_| "127.0.0.1".into()).len(), 3);
    }

    #[test]
    fn crowds_at_two_ports_leave_places_at_the_third() {
        let door = Door::new(1000, None);
        (0..3).for_each(|kind| door.expect(Kind(kind)));
        let crowds = [0, 1, 2].map(|kind| crowd(&door, kind, |_| "127.0.0.1".into()));
        assert_eq!(crowds.each_ref().map(Vec::len), [872, 64, 64]);
    }
}
