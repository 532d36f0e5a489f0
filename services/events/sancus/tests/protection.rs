//! Sancus's rules and keys, with programs in machine code.

use std::ops::Range;

use samovar_sancus::{Fault, LED, Layout, Machine, keys};
use samovar_spongent::Wrap128;

const OUTSIDE: u16 = 0xc000;
const TEXT: Range<u16> = 0x8000..0x8040;
const DATA: Range<u16> = LED..0x240;
const SECRET: u16 = 0x220;
const OTHER: Layout = Layout { text: 0x9000..0x9040, data: 0x300..0x340 };

const PROTECT: u16 = 0x1381;
const UNPROTECT: u16 = 0x1380;
const WRAP: u16 = 0x1384;

fn set(register: u16, value: u16) -> [u16; 2] {
    [0x4030 | register, value]
}

/// Into r5.
fn load(address: u16) -> Vec<u16> {
    vec![0x4215, address]
}

fn store(value: u16, address: u16) -> Vec<u16> {
    vec![0x40b2, value, address]
}

fn jump(address: u16) -> Vec<u16> {
    set(0, address).into()
}

fn bytes(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}

/// Runs unprotected code until it has come to its end.
fn run(machine: &mut Machine, code: &[u16]) -> Result<(), Fault> {
    let code = bytes(code);
    machine.program(OUTSIDE, &code);
    machine.registers[0] = OUTSIDE;
    for _ in 0..100 {
        machine.step()?;
        if usize::from(machine.registers[0]) == usize::from(OUTSIDE) + code.len() {
            return Ok(());
        }
    }
    panic!("it runs on, at {:#x}", machine.registers[0]);
}

fn protect(
    machine: &mut Machine,
    vendor: u16,
    Layout { text, data }: &Layout,
) -> Result<(), Fault> {
    let no_nonce = 0;
    let values = [no_nonce, vendor, text.start, text.end, data.start, data.end];
    let code = (10..).zip(values).flat_map(|(register, value)| set(register, value));
    run(machine, &Vec::from_iter(code.chain([PROTECT])))
}

/// A module that runs `code`, and comes back to just after a jump from outside.
fn add(machine: &mut Machine, vendor: u16, layout: &Layout, code: &[u16]) {
    machine.program(layout.text.start, &bytes(&[code, &jump(OUTSIDE + 4)].concat()));
    protect(machine, vendor, layout).unwrap();
    assert_ne!(machine.registers[15], 0, "it has no ID");
}

/// With a driver that has kept a secret and lit the LED.
fn with_driver() -> Machine {
    let mut machine = Machine::new(&[1; 16], || [0; 2]);
    let code = [
        store(0xbeef, SECRET),
        store(1, LED),
        load(SECRET),
        load(TEXT.start + 2),
        set(5, 0).into(),
    ];
    add(&mut machine, 7, &Layout { text: TEXT, data: DATA }, &code.concat());
    run(&mut machine, &jump(TEXT.start)).unwrap();
    assert!(machine.is_lit() && machine.memory()[usize::from(SECRET)] == 0xef);
    machine
}

#[test]
fn other_code_can_only_call_a_module() {
    let wrap = |key, output| {
        let registers = [
            (9, key),
            (10, 0x400),
            (11, 0x402),
            (12, 0x400),
            (13, 0x402),
            (14, output),
            (15, 0x420),
        ];
        Vec::from_iter(registers.into_iter().flat_map(|(it, value)| set(it, value)).chain([WRAP]))
    };
    let attempts = [
        (load(SECRET), "read", SECRET),
        (vec![0x4255, DATA.end - 1], "read", DATA.end - 1),
        (load(TEXT.start + 2), "read", TEXT.start + 2),
        (store(0, SECRET), "write", SECRET),
        (store(0, TEXT.start), "write", TEXT.start),
        (store(0, LED), "write", LED),
        (jump(TEXT.start + 6), "jump to", TEXT.start + 6),
        (jump(SECRET), "jump to", SECRET),
        // By way of the stack, and of the processor's own cipher.
        ([&set(1, SECRET + 2)[..], &[0x1205]].concat(), "write", SECRET),
        ([&set(1, SECRET)[..], &[0x4135]].concat(), "read", SECRET),
        (wrap(SECRET, 0x400), "read", SECRET),
        (wrap(0x400, LED), "write", LED),
    ];
    for (code, verb, address) in attempts {
        for is_module in [false, true] {
            let mut machine = with_driver();
            if is_module {
                add(&mut machine, 7, &OTHER, &code);
            }
            let entry = jump(OTHER.text.start);
            let fault =
                run(&mut machine, if is_module { &entry } else { &code }).unwrap_err().to_string();
            assert!(fault.contains(&format!("may not {verb} {address:#06x}")), "{fault}");
            assert!(
                machine.is_lit()
                    && machine.memory()[usize::from(SECRET)] == 0xef
                    && machine.registers[5] == 0
            );
        }
    }
    assert_eq!(run(&mut with_driver(), &[load(DATA.end), store(0, TEXT.end)].concat()), Ok(()));
}

#[test]
fn unprotected_code_cannot_switch_a_free_led_or_take_one_from_its_driver() {
    let mut machine = Machine::new(&[1; 16], || [0; 2]);
    assert_eq!(run(&mut machine, &store(1, LED)), Err(Fault::Write { pc: OUTSIDE, address: LED }));
    assert!(!machine.is_lit());
    let thief = Layout { data: LED..LED + 2, ..OTHER };
    assert!(matches!(protect(&mut with_driver(), 7, &thief), Err(Fault::Overlap { .. })));
    let mut machine = with_driver();
    run(&mut machine, &[UNPROTECT]).unwrap();
    assert!(run(&mut machine, &load(SECRET)).is_err());
}

#[test]
fn a_module_that_ends_its_protection_leaves_nothing() {
    let mut machine = Machine::new(&[1; 16], || [0; 2]);
    let code = [store(0xbeef, SECRET), set(15, OUTSIDE + 4).into(), vec![UNPROTECT]];
    add(&mut machine, 7, &Layout { text: TEXT, data: DATA }, &code.concat());
    run(&mut machine, &jump(TEXT.start)).unwrap();
    for address in [SECRET, TEXT.start] {
        run(&mut machine, &[set(5, 1).into(), load(address)].concat()).unwrap();
        assert_eq!(machine.registers[5], 0);
    }
}

#[test]
fn a_modules_key_comes_from_the_published_vendor_key_its_text_and_its_layout() {
    let Some(path) = samovar_test_support::outside("spongewrap-vectors.json") else { return };
    let file = std::fs::read(path).unwrap();
    let vector = &serde_json::from_slice::<serde_json::Value>(&file).unwrap()["vendor_key"][0];
    let key = |field: &str| -> [u8; 16] {
        hex::decode(vector[field].as_str().unwrap()).unwrap().try_into().unwrap()
    };
    assert_eq!(*keys::vendor_key(&key("node_key"), 4660), key("vendor_key"));

    // The tag of two bytes under the module's own key.
    let registers = [(9, 0), (10, 0x400), (11, 0x402), (12, 0), (13, 0), (15, 0x420)];
    let code =
        Vec::from_iter(registers.into_iter().flat_map(|(it, value)| set(it, value)).chain([WRAP]));
    let mut machine = Machine::new(&key("node_key"), || [0; 2]);
    machine.program(0x400, b"hi");
    run(&mut machine, &code).unwrap();
    assert_eq!((machine.registers[15], &machine.memory()[0x420..0x430]), (0, &[0; 16][..]));

    add(&mut machine, 4660, &OTHER, &code);
    run(&mut machine, &jump(OTHER.text.start)).unwrap();
    let identity =
        [&machine.memory()[0x9000..0x9040], &[0, 0x90, 0x40, 0x90, 0, 3, 0x40, 3]].concat();
    let expected = Wrap128::new(&Wrap128::new(&key("vendor_key")).mac(&identity)).mac(b"hi");
    assert_eq!(machine.memory()[0x420..0x430], expected);
}

/// The programs that are checked against `mspdebug` add only words.
#[test]
fn decimal_addition_of_bytes_carries_out_of_two_digits() {
    let mut machine = Machine::new(&[1; 16], || [0; 2]);
    run(&mut machine, &[&set(4, 0x1258)[..], &set(5, 0x3467), &[0xa445]].concat()).unwrap();
    assert_eq!((machine.registers[5], machine.registers[2] & 1), (0x25, 1));
}
