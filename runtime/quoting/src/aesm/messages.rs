//! The protocol buffers that a DCAP quote takes, declared in Rust so that nothing needs `protoc`.

use prost::{Message, Oneof};

#[derive(Oneof)]
pub enum Request {
    #[prost(message, tag = "15")]
    InitQuote(InitQuote),
    #[prost(message, tag = "16")]
    QuoteSize(QuoteSize),
    #[prost(message, tag = "17")]
    Quote(Quote),
    #[prost(message, tag = "21")]
    KeyCount(KeyCount),
    #[prost(message, tag = "22")]
    KeyIds(KeyIds),
}

#[derive(Message)]
pub struct InitQuote {
    #[prost(bytes = "vec", tag = "1")]
    pub att_key_id: Vec<u8>,
    #[prost(bool, required, tag = "3")]
    pub b_pub_key_id: bool,
    #[prost(uint64, optional, tag = "4")]
    pub buf_size: Option<u64>,
}

#[derive(Message)]
pub struct QuoteSize {
    #[prost(bytes = "vec", tag = "1")]
    pub att_key_id: Vec<u8>,
}

#[derive(Message)]
pub struct Quote {
    #[prost(bytes = "vec", required, tag = "1")]
    pub report: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub att_key_id: Vec<u8>,
    #[prost(uint32, required, tag = "4")]
    pub buf_size: u32,
}

#[derive(Message)]
pub struct KeyCount {}

#[derive(Message)]
pub struct KeyIds {
    #[prost(uint32, required, tag = "1")]
    pub buf_size: u32,
}

/// The field with the request's own number is set.
#[derive(Message)]
pub struct Response {
    #[prost(message, tag = "15")]
    pub init_quote: Option<Target>,
    #[prost(message, tag = "16")]
    pub quote_size: Option<Number>,
    #[prost(message, tag = "17")]
    pub quote: Option<Bytes>,
    #[prost(message, tag = "21")]
    pub key_count: Option<Number>,
    #[prost(message, tag = "22")]
    pub key_ids: Option<Bytes>,
}

/// Every answer starts with an error code, of which zero is success.
pub trait Answer {
    fn error_code(&self) -> u32;
}

macro_rules! answer {
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Message)]
        pub struct $name {
            #[prost(uint32, required, tag = "1", default = "1")]
            error_code: u32,
            $($fields)*
        }

        impl Answer for $name {
            fn error_code(&self) -> u32 {
                self.error_code
            }
        }
    };
}

answer!(Target {
    #[prost(bytes = "vec", tag = "2")]
    pub target_info: Vec<u8>,
    #[prost(uint64, tag = "3")]
    pub pub_key_id_size: u64,
});

answer!(Number {
    #[prost(uint32, tag = "2")]
    pub value: u32,
});

answer!(Bytes {
    #[prost(bytes = "vec", tag = "2")]
    pub value: Vec<u8>,
});
