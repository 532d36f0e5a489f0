//! A module's state as it is handed over: its fields in postcard, and then a hash of their shape.
//!
//! Postcard has no names and no types, so it would read two swapped fields, or a `u32` as an `i32`,
//! without complaint. The shape is the set of paths from the state to each of its values, with the
//! names and places of fields and variants, and the type at the end. The names of types are no part
//! of it. A reader decodes the fields, and accepts them only if what it got has the same shape.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::hash::Hasher;

use fnv::FnvHasher;
use serde::de::DeserializeOwned;
use serde::{Serialize, ser};

use crate::{decode, encode};

/// Ends a state that has a shape, after the eight bytes of its hash.
const MARK: &[u8; 8] = b"\xffshape\xfe\x01";

/// Encodes a module's state, with its shape.
pub fn save_state(state: &impl Serialize) -> Vec<u8> {
    encode(state, &[shape_of(state), *MARK].concat())
}

/// The state of the instance that a module replaces.
#[derive(Clone, Copy)]
pub struct OldState<'a> {
    fields: &'a [u8],
    shape: Option<[u8; 8]>,
}

impl<'a> OldState<'a> {
    /// Takes what an instance has saved.
    pub fn new(saved: &'a [u8]) -> Self {
        match saved.strip_suffix(MARK).and_then(<[u8]>::split_last_chunk) {
            Some((fields, shape)) => Self { fields, shape: Some(*shape) },
            None => Self { fields: saved, shape: None },
        }
    }

    /// Reads the state as a `T`, if the names, the order and the types of its fields are those that
    /// were saved. The name of the type itself may differ.
    pub fn read<T: Serialize + DeserializeOwned>(&self) -> Option<T> {
        self.decode().filter(|state| Some(shape_of(state)) == self.shape)
    }

    /// Reads, by position alone, a state that came with no shape, as that of a module in C does.
    pub fn read_shapeless<T: DeserializeOwned>(&self) -> Option<T> {
        self.decode().filter(|_| self.shape.is_none())
    }

    /// Returns the fields, in postcard, or the bytes that a module in C has saved.
    pub fn bytes(&self) -> &'a [u8] {
        self.fields
    }

    fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        decode(self.fields).filter(|(_, rest)| rest.is_empty()).map(|(state, _)| state)
    }
}

/// The hash guards against mistakes and not against attacks, as only attested code writes states.
fn shape_of(state: &impl Serialize) -> [u8; 8] {
    let mut paths = BTreeSet::new();
    // A state that cannot be serialised cannot be saved either.
    let _ = state.serialize(Walk { paths: &mut paths, path: 1, place: 0 });
    paths.iter().fold(1, |hash, path| extended(hash, &path.to_le_bytes())).to_le_bytes()
}

fn extended(hash: u64, bytes: &[u8]) -> u64 {
    let mut hasher = FnvHasher::with_key(hash);
    hasher.write(bytes);
    hasher.write(&[0xff]);
    hasher.finish()
}

/// Collects the hash of each path below one value.
struct Walk<'a> {
    paths: &'a mut BTreeSet<u64>,
    path: u64,
    /// The number of fields that this value has had so far.
    place: u32,
}

type Step<T = ()> = Result<T, postcard::Error>;

impl Walk<'_> {
    fn enter(mut self, kind: &str) -> Self {
        self.path = extended(self.path, kind.as_bytes());
        self.paths.insert(self.path);
        self
    }

    fn end_in(self, kind: &str) -> Step {
        self.enter(kind);
        Ok(())
    }

    fn variant(mut self, place: u32, name: &str) -> Self {
        self.path = extended(self.path, &place.to_le_bytes());
        self.enter(name)
    }

    fn part(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Step {
        let path = extended(extended(self.path, &self.place.to_le_bytes()), name.as_bytes());
        value.serialize(Walk { paths: self.paths, path, place: 0 })
    }

    fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Step {
        self.place += 1;
        self.part(name, value)
    }
}

macro_rules! leaves {
    ($($method:ident: $type:ty,)*) => {
        $(fn $method(self, _: $type) -> Step {
            self.end_in(stringify!($method))
        })*
    };
}

impl ser::Serializer for Walk<'_> {
    type Ok = ();
    type Error = postcard::Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    leaves! {
        serialize_bool: bool, serialize_char: char, serialize_f32: f32, serialize_f64: f64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_i128: i128, serialize_u128: u128, serialize_str: &str, serialize_bytes: &[u8],
        serialize_unit_struct: &'static str,
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn serialize_unit(self) -> Step {
        self.end_in("unit")
    }

    fn serialize_none(self) -> Step {
        self.end_in("option")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Step {
        value.serialize(self.enter("option"))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Step {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, place: u32, name: &str) -> Step {
        self.variant(place, name).end_in("unit")
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        place: u32,
        name: &str,
        value: &T,
    ) -> Step {
        value.serialize(self.variant(place, name))
    }

    fn serialize_seq(self, _: Option<usize>) -> Step<Self> {
        Ok(self.enter("sequence"))
    }

    fn serialize_map(self, _: Option<usize>) -> Step<Self> {
        Ok(self.enter("map"))
    }

    fn serialize_tuple(self, _: usize) -> Step<Self> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Step<Self> {
        Ok(self)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Step<Self> {
        Ok(self)
    }

    fn serialize_tuple_variant(self, _: &str, place: u32, name: &str, _: usize) -> Step<Self> {
        Ok(self.variant(place, name))
    }

    fn serialize_struct_variant(self, _: &str, place: u32, name: &str, _: usize) -> Step<Self> {
        Ok(self.variant(place, name))
    }
}

/// Implements one of serde's traits for values with parts. Each `$method` passes its part to `$walk`.
macro_rules! parts {
    ($trait:ident: $($method:ident($($name:ident)?) => $walk:ident($label:expr)),*) => {
        impl ser::$trait for Walk<'_> {
            type Ok = ();
            type Error = postcard::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Step {
                self.$walk($label, value)
            })*

            fn end(self) -> Step {
                Ok(())
            }
        }
    };
}

parts!(SerializeSeq: serialize_element() => part(""));
parts!(SerializeMap: serialize_key() => part("key"), serialize_value() => part("value"));
parts!(SerializeTuple: serialize_element() => field(""));
parts!(SerializeTupleStruct: serialize_field() => field(""));
parts!(SerializeTupleVariant: serialize_field() => field(""));
parts!(SerializeStruct: serialize_field(name) => field(name));
parts!(SerializeStructVariant: serialize_field(name) => field(name));
